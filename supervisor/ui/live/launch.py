"""Runs the live view, with the engines that no other process runs."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path

from supervisor.places import Places
from supervisor.service.client import Client
from supervisor.service.trees import Trees
from supervisor.ui.launch import run_app
from supervisor.ui.live.app import LiveApp


def run_live(
    places: Places | None,
    log: Path | None,
    theme: str,
    attach: Callable[[Client], None] = lambda _: None,
    *,
    everywhere: bool = False,
    env: Mapping[str, str] = os.environ,
) -> int:
    trees = Trees(places, "a live view", log, everywhere=everywhere, env=env)
    try:
        app = LiveApp(trees, theme)
        if trees.home:
            attach(trees.home)
        return run_app(app)
    finally:
        trees.stop()
