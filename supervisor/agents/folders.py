"""Questions about folders."""

import os
import re
import unicodedata
from pathlib import Path

from supervisor.places import is_linked_worktree

ANYWHERE = ""  # in place of a tree's root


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


def dashed(path: str) -> str:
    """As Claude Code and Qwen Code name a project: a dash for each UTF-16 unit that is no letter or digit."""
    return re.sub("[^A-Za-z0-9]", lambda found: "--" if ord(found[0]) > 0xFFFF else "-", path)


def in_tree(cwd: str, root: str) -> bool:
    """Whether a session in `cwd` works on the tree at `root`."""
    around = folders_around(cwd)
    return bool(around) and (root == ANYWHERE or composed(root) in around)


def folders_around(cwd: str) -> list[str]:
    """Each folder that a session in `cwd` works on, from the inside out. A linked worktree ends the list."""
    if not os.path.isabs(cwd) or "\0" in cwd:
        return []
    around = [os.path.realpath(cwd)]
    while around[-1] != "/" and not _is_another_tree(around[-1]):
        around.append(os.path.dirname(around[-1]))
    return list(map(composed, around))


def _is_another_tree(folder: str) -> bool:
    # One that Claude Code made there stays another tree after it is removed.
    return is_linked_worktree(folder) or os.path.dirname(folder).endswith("/.claude/worktrees")
