"""Questions about folders."""

import os
import unicodedata
from pathlib import Path

from supervisor.places import is_linked_worktree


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
        if _is_another_tree(folder):
            return False
        folder = os.path.dirname(folder)
    return True


def _is_another_tree(folder: str) -> bool:
    # One that Claude Code made there stays another tree after it is removed.
    return is_linked_worktree(folder) or os.path.dirname(folder).endswith("/.claude/worktrees")
