"""Runs an app, and leaves the terminal as it found it after a signal or a crash."""

import asyncio
import gc
import signal
import sys

from supervisor.errors import DONE
from supervisor.ui.base import BaseApp


def run_app(app: BaseApp) -> int:
    async def run() -> None:
        for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, app.exit)
        await app.run_async(mouse=False)  # so that the terminal's own selection keeps working

    gc.freeze()
    gc.enable()
    sys.setswitchinterval(0.001)  # while the engine reads a long history, the screen still gets its turns
    asyncio.run(run())
    if app.crash:
        raise app.crash
    return DONE
