"""Questions about folders."""

import os
import unicodedata
from pathlib import Path


def modified(path: str) -> float | None:
    try:
        return os.stat(path).st_mtime
    except (OSError, ValueError):
        return None


def nearest_existing(folder: str) -> Path:
    path = Path(folder)
    return next((place for place in (path, *path.parents) if os.path.isdir(place)), path)


def composed(path: str) -> str:
    """macOS spells an accent either way."""
    return unicodedata.normalize("NFC", path)


def in_tree(cwd: str, root: str) -> bool:
    """Whether a session that started in `cwd` works on the tree at `root`."""
    if not os.path.isabs(cwd) or "\0" in cwd:
        return False
    folder, root = os.path.realpath(cwd), composed(root)
    if not composed(f"{folder}/").startswith(f"{root.rstrip('/')}/"):
        return False
    while composed(folder) != root:
        if _is_linked_worktree(folder):
            return False
        folder = os.path.dirname(folder)
    return True


def _is_linked_worktree(folder: str) -> bool:
    if not os.path.isfile(f"{folder}/.git"):
        # One that Claude Code made there stays another tree after it is removed.
        return os.path.dirname(folder).endswith("/.claude/worktrees")
    try:
        with open(f"{folder}/.git", "rb") as file:
            git_dir = os.fsdecode(file.readline(4096).strip().removeprefix(b"gitdir: "))
    except OSError:
        return False
    return os.path.basename(os.path.dirname(git_dir)) == "worktrees"
