"""Seeking in a replay of 100,000 events against an ordinary redraw: `python -m benchmarks.seek`.

Both are the CPU time, in all threads, until the whole screen is drawn again. A seek includes fetching the scene's
output and diff. The bar holds for the slowest twentieth of the seeks, not for their median.
"""

import asyncio
import os
import random
import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.long_log import Session
from supervisor.agents.source import Log
from supervisor.config import Config
from supervisor.review.replay import LogPlayback
from supervisor.ui.replay.app import ReplayApp
from supervisor.ui.replay.screen import ReplayScreen

EVENTS, CALLS, SEEKS, BAR = 100_000, 28_500, 200, 3


async def timed(screen: ReplayScreen, action: Callable[[], object]) -> float:
    start = time.process_time()
    action()
    await screen.workers.wait_for_complete()
    screen.pane.refresh()
    for widget in screen.query("Block"):
        widget.refresh()
    drawn = asyncio.Event()
    screen.call_after_refresh(drawn.set)
    await drawn.wait()
    screen._compositor.render_full_update().render_segments(screen.app.console)
    return time.process_time() - start


async def measure(log: Path, size: tuple[int, int]) -> bool:
    playback, pick = LogPlayback(Log(log), Config()), random.Random(1)
    app, start = ReplayApp(playback), time.process_time()
    async with app.run_test(size=size):
        while not playback.loaded or len(app.workers):
            await asyncio.sleep(0.1)
        screen, loading = app.screen, time.process_time() - start
        assert isinstance(screen, ReplayScreen)
        assert playback.recording.state.serial >= EVENTS
        seeks, redraws = [], []
        for index in pick.sample(range(len(screen.scenes)), SEEKS):
            seeks.append(await timed(screen, lambda: screen.seek(index)))  # noqa: B023
            assert screen.pane.frame.view.calls == screen.scenes[index].view.calls
            redraws.append(await timed(screen, lambda: screen.pane.show(screen.pane.frame)))
    redraw, slow = statistics.median(redraws), statistics.quantiles(seeks, n=20)[-1]
    print(f"{size[0]}×{size[1]}: {playback.recording.state.serial:,} events loaded in {loading:.1f} s", end="; ")
    print(f"redraw {redraw * 1000:.1f} ms; seek {statistics.median(seeks) * 1000:.1f} ms", end=", ")
    print(f"95th percentile {slow * 1000:.1f} ms, slowest {max(seeks) * 1000:.1f} ms", end="; ")
    print(f"ratio {slow / redraw:.2f}, bar {BAR}: {'met' if slow <= BAR * redraw else 'MISSED'}", flush=True)
    return slow <= BAR * redraw


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(HOME=folder, XDG_CONFIG_HOME=folder)
        log = Path(folder, "session.jsonl")
        with log.open("w") as file:
            session = Session(file)
            while session.calls < CALLS:
                session.turn()
        results = [asyncio.run(measure(log, (50, 30)))]
        memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
        print(f"peak memory {memory:.0f} MB, for a log of {log.stat().st_size / 1e6:.0f} MB")
        results.append(asyncio.run(measure(log, (160, 45))))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
