"""Finds the logs that belong to a working tree."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from supervisor.agents.folders import in_tree, modified, nearest_existing
from supervisor.agents.opening import describe
from supervisor.agents.searches import SEARCHES
from supervisor.agents.source import Log


class Finder:
    def __init__(self, root: Path, env: Mapping[str, str]) -> None:
        self._root = os.path.realpath(root)
        self._searches = [search for kind in SEARCHES if (search := kind(self._root, env)).place]
        self._known: dict[str, Log | None] = {}

    def find(self, since: float = 0) -> list[Log]:
        logs = []
        for search in self._searches:
            for path in search.candidates(since):
                if self._known.get(path, True) is None or (changed := modified(path)) is None or changed < since:
                    continue
                if path not in self._known and (found := describe(Path(path))):
                    self._known[path] = found[0] if in_tree(found[1], self._root) else None
                if log := self._known.get(path):
                    logs.append(replace(log, modified=changed))
        return sorted(logs, key=lambda log: log.modified)

    def places(self) -> list[tuple[str, Path]]:
        return [(search.agent, Path(search.place)) for search in self._searches]

    def folders(self) -> list[Path]:
        return list(dict.fromkeys(nearest_existing(folder) for search in self._searches for folder in search.folders()))
