"""Keeps one agent's logs for a tree in view, at a cost that does not grow with the number of old sessions.

Each call looks at what is recent and at a slice of the rest, in turn. Folders are listed only when they change.
"""

import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from supervisor.agents.folders import in_tree, modified
from supervisor.agents.latest_folder import LatestFolder, latest_folder
from supervisor.agents.reader import Reader
from supervisor.agents.source import Described, Log
from supervisor.places import git_folders, worktrees_of

Describe = Callable[[Path], Described | None]

_SLICE = 400
_RECENT = 86400.0
_SETTLED = 2.0  # seconds; on a coarse clock, a folder can change again without its time changing
_UNSETTLED = -1.0
_WORKTREES_HOLD = 5.0  # seconds; one that is moved, unlike one that is added, changes the time of no folder


class LogIndex:
    """With ANYWHERE as its root, it has every tree's logs, or at least those of the repository around `near`."""

    history = ""  # a file, relative to `place`, that the agent appends each prompt to
    in_the_tree = False  # the logs lie in the tree that they are for
    reader: type[Reader] | None = None  # for an agent whose sessions can move to another folder

    def __init__(self, root: str, env: Mapping[str, str], describe: Describe) -> None:
        self.root = self.near = root
        self.env = env
        self._describe = describe
        self.place = self.locate()
        self._listings: dict[str, tuple[float | None, list[str]]] = {}
        self._files: dict[str, float | None] = {}
        self._ours: dict[str, Log] = {}
        self._latest: dict[str, LatestFolder] = {}
        self._foreign: set[str] = set()
        self._unsure: set[str] = set()  # too little was written to tell
        self._hot: set[str] = set()
        self._cold: deque[str] = deque()
        self._walked: set[str] = set()
        self._since = float("inf")  # every file since then has been examined
        self._prompted: float | None = _UNSETTLED
        self._worktrees: tuple[object, list[str]] = None, []

    def locate(self) -> str:
        """The folder or file to look in; empty when the environment gives none."""
        raise NotImplementedError

    def candidates(self) -> Iterable[str]:
        """Files that may be logs of this tree, reached through `listing`."""
        raise NotImplementedError

    def owns(self, cwd: str) -> bool | None:
        return in_tree(cwd, self.root) if cwd else None

    def started_in(self, found: Described) -> str:
        return found.cwd

    def has_moved(self, path: str, first: str, latest: str) -> bool:
        """Whether a session in `latest` has left `first`, rather than only looked round."""
        return True

    def folders(self) -> list[str]:
        return [self.place]

    def worktrees(self) -> list[str]:
        """Those of the repository around `near`. They are kept, since finding many takes long."""
        stamp = modified(f"{git_folders(self.near)[1]}/worktrees"), time.monotonic() // _WORKTREES_HOLD
        if stamp != self._worktrees[0]:
            unsettled = stamp[0] is not None and abs(time.time() - stamp[0]) < _SETTLED
            self._worktrees = None if unsettled else stamp, worktrees_of(self.near)
        return self._worktrees[1]

    def home(self, variable: str, default: str, inside: str) -> str:
        home = self.env.get("HOME", "")
        folder = self.env.get(variable) or (home and f"{home}/{default}")
        if home and folder.startswith("~/"):
            folder = home + folder[1:]
        return folder and os.path.normpath(os.path.join(self.near, folder, inside))

    def listing(self, folder: str, one_of_many: bool = False) -> list[str]:
        """The paths in it. An old folder that is one of many is looked at only in its turn."""
        if folder not in self._listings:
            changed = modified(folder)
            try:
                paths = [f"{folder}/{name}" for name in sorted(os.listdir(folder))]
            except (OSError, ValueError):
                paths = []
            fresh = changed is not None and abs(time.time() - changed) < _SETTLED
            self._listings[folder] = (_UNSETTLED if fresh else changed, paths)
        changed, paths = self._listings[folder]
        self._walked.add(folder)
        if not one_of_many or changed == _UNSETTLED or _is_recent(changed):
            self._hot.add(folder)
        return paths

    def find(self, since: float) -> list[Log]:
        prompted = modified(os.path.join(self.place, self.history)) if self.history else None
        walk = self._prompted == _UNSETTLED
        # A prompt may have resumed any old session.
        turn = len(self._cold) if prompted != self._prompted else min(_SLICE, len(self._cold))
        self._prompted = prompted
        due, changed = [*self._hot, *islice(self._cold, turn)], set()
        self._cold.rotate(-turn)
        for path in due:
            now = modified(path)
            if path in self._listings:
                if now != self._listings[path][0]:
                    del self._listings[path]
                    walk = True
            elif path in self._files and now != self._files[path]:
                self._files[path] = now
                self._hot.add(path)
                changed.add(path)
        if walk:
            changed |= self._walk()
        if since < self._since:
            self._since, changed = since, set(self._files)
        for path in changed | {path for path in self._unsure if _is_recent(self._files.get(path), 60)}:
            self._examine(path)
        return [log for log in self._ours.values() if log.modified >= since]

    def _walk(self) -> set[str]:
        self._hot, self._walked, known = set(), set(), self._files
        paths = [path for path in self.candidates() if path not in self._foreign]
        self._files = {path: known[path] if path in known else modified(path) for path in paths}
        self._listings = {folder: self._listings[folder] for folder in self._walked}
        self._ours = {path: log for path, log in self._ours.items() if path in self._files}
        self._latest = {path: latest for path, latest in self._latest.items() if path in self._files}
        self._unsure &= self._files.keys()
        self._hot.update(path for path, changed in self._files.items() if changed is None or _is_recent(changed))
        # The turn goes on from where it was.
        cold = (self._walked | self._files.keys()) - self._hot
        self._cold = deque(dict.fromkeys([*(path for path in self._cold if path in cold), *cold]))
        return self._files.keys() - known.keys()

    def _examine(self, path: str) -> None:
        changed = self._files.get(path)
        if changed is None:
            self._ours.pop(path, None)
        elif known := self._ours.get(path):
            self._ours[path] = replace(known, modified=changed, folders=self._folders_of(path, *known.folders[:1]))
        elif changed >= self._since:
            found = self._describe(Path(path))
            first = self.started_in(found) if found else ""
            folders = self._folders_of(path, first)
            verdict = (self.owns(first) or (self.owns(folders[-1]) if folders else None)) if found else None
            self._unsure.discard(path)
            if found and verdict:
                self._ours[path] = replace(found.log, modified=changed, folders=folders)
            elif verdict is None:
                self._unsure.add(path)
            elif not self.reader:
                self._foreign.add(path)
                self._hot.discard(path)
                del self._files[path]

    def _folders_of(self, path: str, first: str = "") -> tuple[str, ...]:
        if self.in_the_tree or not first:
            return ()
        if not self.reader:
            return (first,)
        self._latest[path] = latest = latest_folder(path, self.reader, self._latest.get(path, LatestFolder()))
        return (
            (first, latest.cwd)
            if latest.cwd not in ("", first) and self.has_moved(path, first, latest.cwd)
            else (first,)
        )


def _is_recent(changed: float | None, span: float = _RECENT) -> bool:
    return changed is not None and time.time() - changed < span


def ending(paths: Iterable[str], *suffixes: str) -> list[str]:
    return [path for path in paths if path.endswith(suffixes)]
