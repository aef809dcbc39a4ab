"""Where OpenCode keeps its logs."""

import os
from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from supervisor.agents.folders import in_tree
from supervisor.agents.log_index import Describe, LogIndex
from supervisor.agents.opencode import store
from supervisor.agents.source import Log
from supervisor.errors import BadInput


class OpenCodeLogs(LogIndex):
    agent = "opencode"  # names its folder, its store and the variable that moves that

    def __init__(self, root: str, env: Mapping[str, str], describe: Describe) -> None:
        super().__init__(root, env, describe)
        self._stored: dict[str, tuple[object, list[Log]]] = {}

    def locate(self) -> str:
        return self.home("XDG_DATA_HOME", ".local/share", self.agent)

    def candidates(self) -> list[str]:
        if named := self.env.get(f"{self.agent.upper()}_DB"):
            return [os.path.join(self.place, named)]
        try:
            names = os.listdir(self.place)
        except OSError:
            return []
        return [f"{self.place}/{name}" for name in names if name.startswith(self.agent) and name.endswith(".db")]

    def find(self, since: float) -> list[Log]:
        return [log for path in self.candidates() for log in self._sessions(path) if log.modified >= since]

    def folders(self) -> list[str]:
        return [os.path.dirname(path) for path in self.candidates()] or [self.place]

    def _sessions(self, path: str) -> list[Log]:
        seen, logs = self._stored.get(path, (None, []))
        try:
            now = store.stamp(Path(path))
            if now != seen:
                sessions = store.sessions(Path(path))
                ours = {cwd for cwd in {session.cwd for session in sessions} if in_tree(cwd, self.root)}
                logs = [replace(session.log, folders=(session.cwd,)) for session in sessions if session.cwd in ours]
                self._stored[path] = (now, logs)
        except (BadInput, store.StoreBusy):
            pass  # not made yet, or being written: the next call tries again
        return logs
