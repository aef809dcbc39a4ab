"""Finds the logs that belong to a working tree."""

import os
from collections.abc import Mapping
from pathlib import Path

from supervisor.agents.folders import nearest_existing
from supervisor.agents.locations import SEARCHES
from supervisor.agents.source import Log


class Finder:
    """Every variable, HOME included, comes from `env`."""

    def __init__(self, root: Path, env: Mapping[str, str]) -> None:
        self._searches = [search for kind in SEARCHES if (search := kind(os.path.realpath(root), env)).place]

    def find(self, since: float = 0) -> list[Log]:
        """The logs modified since then, sub-agents' included, oldest first. Cheap enough to call every second."""
        return sorted((log for search in self._searches for log in search.find(since)), key=lambda log: log.modified)

    def places(self) -> list[tuple[str, Path]]:
        """Each agent, and where its logs are looked for."""
        return [(search.agent, Path(search.place)) for search in self._searches]

    def folders(self) -> list[Path]:
        """The folders whose time changes when a new session's log appears."""
        return list(dict.fromkeys(nearest_existing(folder) for search in self._searches for folder in search.folders()))
