"""What the searches for logs share: cached listings, and the test of whether a folder is in this tree."""

import os
import time
from collections.abc import Iterable, Mapping
from pathlib import Path

_SETTLED = 2.0  # seconds; on a coarse clock, a folder can change again without its time changing


class Listings:
    """A folder is listed again only when its time has changed."""

    def __init__(self) -> None:
        self._known: dict[str, tuple[float, list[str]]] = {}

    def __call__(self, folder: str) -> list[str]:
        """The paths in it. The same list comes back for as long as nothing has changed."""
        changed = modified(folder)
        if changed is None:
            return []
        known = self._known.get(folder)
        if known and known[0] == changed:
            return known[1]
        try:
            paths = [f"{folder}/{name}" for name in sorted(os.listdir(folder))]
        except OSError:
            paths = []
        self._known[folder] = (changed if abs(time.time() - changed) > _SETTLED else -1.0, paths)
        return paths


def modified(path: str) -> float | None:
    try:
        return os.stat(path).st_mtime
    except (OSError, ValueError):
        return None


def nearest_existing(folder: str) -> Path:
    path = Path(folder)
    return next((place for place in (path, *path.parents) if os.path.isdir(place)), path)


def in_tree(cwd: str, root: str) -> bool:
    if not os.path.isabs(cwd) or "\0" in cwd:
        return False
    folder = os.path.realpath(cwd)
    if not f"{folder}/".startswith(f"{root.rstrip('/')}/"):
        return False
    while folder != root:
        if _is_linked_worktree(folder):
            return False
        folder = os.path.dirname(folder)
    return True


def _is_linked_worktree(folder: str) -> bool:
    try:
        with open(f"{folder}/.git", "rb") as file:
            git_dir = os.fsdecode(file.readline(4096).strip().removeprefix(b"gitdir: "))
    except OSError:
        return False
    return os.path.basename(os.path.dirname(git_dir)) == "worktrees"


class Search:
    """Where one agent keeps its logs."""

    agent = ""

    def __init__(self, root: str, env: Mapping[str, str]) -> None:
        self.root = root
        self.env = env
        self.listing = Listings()
        self.place = self.locate()

    def locate(self) -> str:
        """The folder or file to look in; empty when the environment gives none."""
        raise NotImplementedError

    def candidates(self, since: float) -> Iterable[str]:
        """Files that may be logs of this tree."""
        raise NotImplementedError

    def started_in(self, path: str) -> str | None:
        """The folder that a session started in, for an agent whose log does not say."""
        return None

    def folders(self) -> list[str]:
        return [self.place]

    def home(self, variable: str, default: str) -> str:
        home = self.env.get("HOME", "")
        folder = self.env.get(variable) or (home and f"{home}/{default}")
        if home and folder.startswith("~/"):
            folder = home + folder[1:]
        return folder and os.path.normpath(os.path.join(self.root, folder))
