"""What the gatekeeper needs to know about a call, and cannot find out without the disk."""

import os
from fnmatch import fnmatchcase
from pathlib import Path

from supervisor import checks
from supervisor.analysis.change import MAX_BYTES
from supervisor.checks.discarding import discarding
from supervisor.checks.folder import Folder
from supervisor.checks.programs import programs
from supervisor.config import config_files
from supervisor.events import CallStarted, Edit, Effect
from supervisor.patches import changing_hunks
from supervisor.places import git_folders

_VITAL = ("objects/pack", "refs/heads", "HEAD", "supervisor")  # in a git folder


def added_dependencies(edits: tuple[Edit, ...], cwd: str, root: str) -> tuple[str, ...]:
    from supervisor.analysis import dependencies
    from supervisor.analysis.edits import adds_dependency, inspect_edit

    names: list[str] = []
    for edit in edits:
        path = Folder(cwd or root, root).relative(edit.path)
        if edit.kind == "delete" or path.startswith("/") or not dependencies.applies(path):
            continue
        before = _read(os.path.join(root, path))
        after = _applied(edit, (before or b"").decode(errors="replace").replace("\r\n", "\n"))
        if after is None:
            names += [found.subject for found in inspect_edit(Edit(path, edit.kind, edit.diff))]
        else:
            names += adds_dependency(path, before, after.encode())
    return tuple(names)


def changes_config(call: CallStarted, root: str) -> bool:
    """For a call whose deeds are filled in."""
    files = [str(path) for path in config_files(Path(root))]
    guarded = {*files, *map(os.path.dirname, files), os.path.join(root, ".kiro")}
    if call.action == "edit":
        return any(os.path.realpath(os.path.join(root, path)) in map(os.path.realpath, files) for path in call.paths)
    if not any(word in call.command + call.cwd for word in (".kiro", "supervisor")):
        return False
    for program in programs(call.command, Folder(call.cwd or root, root)):
        if program.name in ("rm", "mv") and any(".git/supervisor" in word for word in program.args):
            return True  # the store, with every checkpoint
    # Planned from the top, because a plan leaves out what happens outside its root.
    for deed in checks.plan(call.command, call.cwd, "/", {}):
        if isinstance(deed, Effect) and deed.kind in ("write", "revert"):
            if guarded & {os.path.expanduser(path) if path[:2] == "~/" else f"/{path}" for path in deed.paths}:
                return True
            if not deed.paths and ".kiro/refactor/config.json" in deed.command:
                return True
    return False


def removes_git(call: CallStarted, root: str) -> bool:
    """This tree's own git folder, a part that it cannot do without, or a folder that holds it. Moving counts too."""
    how = discarding(call.command, call.cwd, root) if call.action == "shell" else None
    if not (how and (how.removed or how.moved) and os.path.lexists(f"{root}/.git")):
        return False
    vital = [f"{root}/.git", *(f"{folder}/{name}" for folder in git_folders(root) if folder for name in _VITAL)]
    for path in (os.path.expanduser(path) for path in (*how.removed, *how.moved) if "\0" not in path):
        # A link is removed itself, but the folders on the way to it are followed.
        folder, name = os.path.split(os.path.normpath(path))
        if any(_takes_with_it(os.path.join(os.path.realpath(folder), name), one) for one in vital):
            return True
    return False


def _takes_with_it(pattern: str, path: str) -> bool:
    wanted, names = pattern.rstrip("/").split("/"), path.split("/")
    return len(wanted) <= len(names) and all(
        # As in a shell, a wildcard does not match the dot that hides a name.
        part == name or (fnmatchcase(name, part.replace("[^", "[!")) and (name[:1] != "." or part[:1] == "."))
        for part, name in zip(wanted, names, strict=False)
    )


def _applied(edit: Edit, text: str) -> str | None:
    """The file after the edit; None if the edit does not fit it."""
    pieces = changing_hunks(edit.diff)
    if edit.kind == "add":
        return "".join(piece.after for piece in pieces)
    for piece in pieces:
        old, new = piece.before.strip("\n"), piece.after.strip("\n")
        if not old or old not in text:
            return None
        text = text.replace(old, new, 1)
    return text


def _read(path: str) -> bytes | None:
    try:
        return Path(path).read_bytes() if os.path.isfile(path) and os.path.getsize(path) <= MAX_BYTES else None
    except OSError:
        return None
