"""Which recent logs belong to which tree. All the engines of a process share one, so each log is looked at once."""

import os
import threading
import time
from collections.abc import Mapping
from pathlib import Path

from supervisor.agents.finder import Finder
from supervisor.agents.folders import composed, folders_around
from supervisor.agents.source import Log
from supervisor.places import Places, find_root, is_too_wide, same_repository, worktrees_of

ACTIVE_FOR = 86400.0
SEARCH_EVERY = 1.0
_LATELY = 3600.0
_FOLDERS_HOLD = 30.0  # seconds for which it is taken as known what tree a folder is in


class LogDirectory:
    """For the repository around `near`, or else for every one. Any thread may use it."""

    def __init__(self, env: Mapping[str, str], near: str = "") -> None:
        self._env, self._near = env, near
        self._shared = Finder(None, env, near=near)
        self._own: dict[str, Finder] = {}  # by root, for the logs that lie in the tree
        self._visits: dict[str, set[str]] = {}  # by log, the worktrees that one of its calls went to
        self._around: dict[str, tuple[str, list[str]]] = {}  # by folder, its tree and all that it is in
        self._by_tree: dict[str, list[Log]] = {}
        self._by_folder: dict[str, list[Log]] = {}
        self._searched = self._forgotten = -_FOLDERS_HOLD
        self._worktrees: list[str] = []
        self._lock = threading.RLock()

    def search(self, *, now: bool = False) -> None:
        asked = time.monotonic()
        with self._lock:
            # A search that began while this thread waited is as good as its own.
            if self._searched < asked - (0 if now else SEARCH_EVERY):
                self._searched = time.monotonic()
                self._search()

    def logs_of(self, places: Places) -> list[Log]:
        """Oldest first. A repository inside a tree is part of that tree."""
        with self._lock:
            shared = self.shared_logs_of(places)
            own = self._finder_in(places.root).find(time.time() - ACTIVE_FOR)
            return sorted({log.id: log for log in (*shared, *own)}.values(), key=lambda log: log.modified)

    def shared_logs_of(self, places: Places) -> list[Log]:
        """Those of them that lie in the agents' own folders."""
        with self._lock:
            found = self._by_tree.get(places.root) if places.only_read else self._by_folder.get(composed(places.root))
            return found or []

    def trees(self) -> dict[str, list[Log]]:
        """By root, those that have a session. Outside git, a session's folder stands for a root."""
        with self._lock:
            return {root: logs for root, logs in self._by_tree.items() if not self._near or root in self._worktrees}

    def agents_beside(self, root: str) -> dict[str, list[str]]:
        """By root, the agent of each session that has lately worked in another tree of this repository."""
        found, since = {}, time.time() - _LATELY
        for other, logs in sorted(self.trees().items()):
            agents = {log.session: log.agent for log in logs if log.modified > since}
            if agents and other != root and same_repository(other, root):
                found[other] = sorted(agents.values())
        return found

    def visited(self, log: Log, root: str) -> None:
        with self._lock:
            if root not in self._visits.setdefault(log.id, set()):
                self._visits[log.id].add(root)
                self.search(now=True)

    def places(self, root: str) -> list[tuple[str, Path]]:
        with self._lock:
            return [*self._shared.places(), *self._finder_in(root).places()]

    def folders(self) -> list[Path]:
        """Those whose time changes when a new session's log appears."""
        with self._lock:
            return self._shared.folders()

    def folders_in(self, root: str) -> list[Path]:
        """The same, for the logs that lie in the tree."""
        with self._lock:
            return self._finder_in(root).folders()

    def _search(self) -> None:
        since = time.time() - ACTIVE_FOR
        logs = self._shared.find(since)
        known = {folder for log in logs for folder in log.folders} <= self._around.keys()
        if self._searched - self._forgotten > _FOLDERS_HOLD:
            self._around, self._forgotten = {}, self._searched
        if self._near and (not known or self._forgotten == self._searched):
            self._worktrees = worktrees_of(self._near)
        self._visits = {log.id: self._visits[log.id] for log in logs if log.id in self._visits}
        self._by_tree, self._by_folder = {}, {}
        for log in logs:
            placed = [self._place(folder) for folder in (*log.folders, *self._visits.get(log.id, ()))]
            for root in {root for root, _ in placed if root}:
                self._by_tree.setdefault(root, []).append(log)
            for folder in {folder for _, around in placed for folder in around}:
                self._by_folder.setdefault(folder, []).append(log)
        for root in self._worktrees:
            if root not in self._by_tree and (own := self._finder_in(root).find(since)):
                self._by_tree[root] = own

    def _place(self, folder: str) -> tuple[str, list[str]]:
        if folder not in self._around:
            around = folders_around(folder)
            root = find_root(os.path.realpath(folder)) if around else ""
            if not root or is_too_wide(root) or composed(root) not in around:
                root = os.path.realpath(folder) if around and os.path.isdir(folder) else ""
            self._around[folder] = root, around
        return self._around[folder]

    def _finder_in(self, root: str) -> Finder:
        if root not in self._own:
            self._own[root] = Finder(Path(root), self._env, in_the_tree=True)
        return self._own[root]
