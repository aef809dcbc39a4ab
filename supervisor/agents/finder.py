"""Finds the logs that belong to a working tree."""

import os
from collections.abc import Mapping
from pathlib import Path

from supervisor.agents.folders import nearest_existing
from supervisor.agents.opening import describe
from supervisor.agents.source import Log
from supervisor.agents.table import AGENTS


class Finder:
    """Every variable, HOME included, comes from `env`."""

    def __init__(self, root: Path, env: Mapping[str, str]) -> None:
        real = os.path.realpath(root)
        indexes = {name: agent.logs(real, env, describe) for name, agent in AGENTS.items() if agent.logs}
        self._indexes = {name: index for name, index in indexes.items() if index.place}

    def find(self, since: float = 0) -> list[Log]:
        """The logs modified since then, sub-agents' included, oldest first. Cheap enough to call every second."""
        return sorted(
            (log for index in self._indexes.values() for log in index.find(since)), key=lambda log: log.modified
        )

    def places(self) -> list[tuple[str, Path]]:
        """Each agent, and where its logs are looked for."""
        return [(name, Path(index.place)) for name, index in self._indexes.items()]

    def folders(self) -> list[Path]:
        """The folders whose time changes when a new session's log appears."""
        return list(
            dict.fromkeys(nearest_existing(folder) for index in self._indexes.values() for folder in index.folders())
        )
