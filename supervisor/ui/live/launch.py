"""Runs the live view, with the engines that no other process runs."""

import os
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from supervisor.places import Places
from supervisor.service.client import Client
from supervisor.ui.launch import run_app
from supervisor.ui.live.app import LiveApp, Start
from supervisor.workspace.frame import Frame

if TYPE_CHECKING:
    from supervisor.service.trees import Trees


def run_live(
    places: Places | None,
    log: Path | None,
    theme: str,
    attach: Callable[[Client], None] = lambda _: None,
    *,
    everywhere: bool = False,
    env: Mapping[str, str] = os.environ,
    frames: Mapping[str, Frame] = {},
) -> int:
    with ExitStack() as opened:

        def open_trees() -> "Trees":
            from supervisor.service.trees import Trees

            trees = Trees(places, "a live view", log, everywhere=everywhere, env=env)
            opened.callback(trees.stop)
            if trees.home:
                attach(trees.home)
            return trees

        return run_app(LiveApp(Start(places, open_trees, everywhere, frames), theme))
