"""The client for when the engine is frozen or out of reach, or `.git` is read-only. It only reads."""

import os
from contextlib import suppress

from supervisor.agents.directory import LogDirectory
from supervisor.engine.status_json import status_record, worktree_records
from supervisor.engine.tests_item import tests_item
from supervisor.errors import Refused
from supervisor.events import TreeChanged
from supervisor.outgoing import shareable_json
from supervisor.places import Places
from supervisor.rules.reducer import apply
from supervisor.rules.view import view
from supervisor.service.client import Client
from supervisor.service.read_only_state import board_of, state_of
from supervisor.tree.store import Store
from supervisor.workspace.lock import is_held


class OnlookerClient(Client):
    def __init__(self, places: Places, why: str) -> None:
        super().__init__(places)
        self._why = why

    def _send(self, command: str, /, **arguments: object) -> object:
        if command not in ("status", "sessions", "tests_item"):
            raise Refused(self._why)
        places, directory = self.places, LogDirectory(os.environ, self.places.root)
        state = state_of(places, directory)
        if places.in_git and state.gates and state.tree:
            with suppress(Refused):
                apply(state, TreeChanged(tree=Store(places).tree_now()))  # a gate is stale once the files differ
        if command == "tests_item":
            return tests_item(state)
        if command == "sessions":
            return board_of(state, places)
        extras = {
            "worktrees": worktree_records(directory, places),
            "running": is_held(places.lock),
            "checkpoints": places.in_git,
            "interrupted": places.in_git and Store(places).interrupted() is not None,
            "warnings": [f"Read from the journal and the logs: {self._why}"],
        }
        return shareable_json(status_record(view(state)) | extras)
