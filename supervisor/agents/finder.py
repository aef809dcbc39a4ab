"""Finds the logs that belong to a working tree."""

import os
from collections.abc import Mapping
from pathlib import Path

from supervisor.agents.folders import ANYWHERE, nearest_existing
from supervisor.agents.log_index import LogIndex
from supervisor.agents.opening import describe
from supervisor.agents.source import Log
from supervisor.agents.table import AGENTS


class Finder:
    """Every variable, HOME included, comes from `env`."""

    def __init__(self, root: Path | None, env: Mapping[str, str], *, near: str = "", in_the_tree: bool = False) -> None:
        """With no root, it finds every tree's logs that lie in the agents' own folders. `near` then names the one
        repository that matters. With `in_the_tree`, it finds only the logs that lie in the tree."""
        real = os.path.realpath(root) if root else ANYWHERE
        self._indexes: dict[str, LogIndex] = {}
        for name, agent in AGENTS.items():
            if agent.logs and (agent.logs.in_the_tree == in_the_tree or (root and not in_the_tree)):
                index = agent.logs(real, env, describe)
                index.near = real or near
                if index.place:
                    self._indexes[name] = index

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
