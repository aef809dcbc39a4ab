"""Keeps our files under `.kiro/refactor/` out of `git add -A`, whatever `.gitignore` the project has there."""

import os

from supervisor.errors import Refused
from supervisor.places import Places, git_folders
from supervisor.records import kiro
from supervisor.tree.disk import OURS, Unsaved, read_file
from supervisor.tree.git import Git

NAMES = (*kiro.LOGS.values(), "checkpoints/", "sessions/")
_HEADING = "# supervisor's own files"


def hide_from_git(places: Places, files: kiro.KiroFiles) -> None:
    """The project's own file is added to only if nothing else works, since git would show that as a change."""
    if not files.exists(".gitignore"):
        files.write(".gitignore", kiro.GITIGNORE)
    if _text(files.path(".gitignore")) == kiro.GITIGNORE or not places.in_git or not _showing(places):
        return
    _exclude(os.path.join(git_folders(places.root)[1], "info", "exclude"))
    if _showing(places):
        files.append(".gitignore", ["", _HEADING, *(f"/{name}" for name in NAMES)])


def _showing(places: Places) -> bool:
    paths = [f"{OURS}/{name}{'a/b' if name.endswith('/') else ''}" for name in NAMES]
    return len(Git(places.root).ignored(paths)) < len(paths)


def _exclude(path: str) -> None:
    lines = "".join(f"{line}\n" for line in (_HEADING, *(f"/{OURS}/{name}" for name in NAMES)))
    try:
        if lines not in _text(path):
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with open(path, "a") as file:
                file.write(f"\n{lines}")
    except OSError as error:
        raise Refused(f"cannot hide {OURS} from git: {path}: {error.strerror}", "it must be writable by you") from None


def _text(path: str) -> str:
    try:
        found = read_file(path)
    except Unsaved:
        return ""
    return found[1].decode(errors="replace") if found else ""
