"""Runs the live view, with its engine in this process."""

from collections.abc import Callable
from pathlib import Path

from supervisor.places import Places
from supervisor.service.client import Client
from supervisor.service.host import Host
from supervisor.ui.launch import run_app
from supervisor.ui.live.app import LiveApp


def run_live(places: Places, log: Path | None, theme: str, attach: Callable[[Client], None] = lambda _: None) -> int:
    host = Host(places, log, role="a live view", attended=True)
    try:
        app = LiveApp(host.client, theme, host.start)
        attach(host.client)
        return run_app(app)
    finally:
        host.stop()
