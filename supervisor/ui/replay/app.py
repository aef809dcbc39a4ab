"""Replay: one session, or the list to choose one from."""

from collections.abc import Mapping
from typing import Any

from textual.screen import Screen

from supervisor.review.replay import Playback
from supervisor.review.sessions import Catalogue
from supervisor.ui.base import BaseApp
from supervisor.ui.messages import act
from supervisor.ui.replay.restore import restore
from supervisor.ui.replay.screen import ReplayScreen
from supervisor.ui.replay.sessions import SessionsScreen


class ReplayApp(BaseApp):
    def __init__(self, shown: Catalogue | Playback, theme: str = "", keys: Mapping[str, str] = {}) -> None:
        super().__init__(theme, keys)
        self._first = SessionsScreen(shown) if isinstance(shown, Catalogue) else ReplayScreen(shown)

    def get_default_screen(self) -> Screen[Any]:
        return self._first

    def on_replay_screen_restore_wanted(self, wanted: ReplayScreen.RestoreWanted) -> None:
        act(self, restore(self, wanted.places, wanted.checkpoint))
