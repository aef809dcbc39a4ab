"""Turns what a restore should bring about into the swaps that are safe to take."""

import os
from collections.abc import Collection, Iterable

from msgspec import Struct

from supervisor.errors import BadInput
from supervisor.text import show_path
from supervisor.tree.disk import GONE, Unsaved, covering, mode_of, parents, read_file
from supervisor.tree.files import Edits, SavedFiles
from supervisor.tree.manifest import Notes
from supervisor.tree.objects import Writer
from supervisor.tree.types import FileSwap, SavedFile


class Draft(Struct, frozen=True):
    files: SavedFiles  # as they are now, with the ignored files that the swaps overwrite
    swaps: list[FileSwap]
    untouched: dict[str, str]


def scope(root: str, paths: Iterable[str]) -> tuple[str, ...]:
    """The paths as the store spells them. Empty for the whole tree."""
    found = []
    for path in paths:
        name = os.path.relpath(os.path.join(root, path), root)
        if not path or name.partition("/")[0] == "..":
            raise BadInput(f"'{show_path(path)}' is not a path in the working tree", f"name one under {root}")
        found.append(name)
    return () if "." in found else tuple(dict.fromkeys(found))


def wanted_from(differences: list[FileSwap], target: Notes, paths: Collection[str]) -> tuple[Edits, dict[str, str]]:
    """A file is deleted only if the target is known to have lacked it."""
    wanted, untouched, limit = {}, {}, set(paths)
    for path, _, after in differences:
        if limit and not covering(limit, path):
            continue
        if not after and (cover := covering(target.skipped, path)):
            untouched[cover] = f"not saved at the checkpoint: {target.skipped[cover]}"
        elif not after and (cover := covering(target.ignored, path)):
            untouched[cover] = "ignored at the checkpoint"
        else:
            wanted[path] = after
    return wanted, untouched


def unsaved(root: str, now: Notes, target: Notes, paths: Collection[str]) -> dict[str, str]:
    """The files that a restore cannot vouch for, whether or not they differ."""
    found = {path: f"not saved: {why}" for path, why in now.skipped.items()}
    for path, why in target.skipped.items():
        if not os.path.lexists(f"{root}/{path}"):
            found[path] = f"gone, and not saved at the checkpoint: {why}"
    return {path: why for path, why in found.items() if not paths or covering(paths, path)}


def draft(root: str, files: SavedFiles, notes: Notes, wanted: Edits, writer: Writer) -> Draft:
    swaps, untouched, extra = [], {}, {}
    for path, after in sorted(wanted.items()):
        before = files.get(path)
        try:
            if cover := covering(notes.skipped, path):
                raise Unsaved(notes.skipped[cover])
            hidden = not before and covering(notes.ignored, path) and not _file_above(root, path)
            if hidden and (found := read_file(f"{root}/{path}")):
                before = extra[path] = SavedFile(mode_of(found[0]), writer.add("blob", found[1]))
        except Unsaved as why:
            untouched[path] = f"cannot be saved first: {why}"
            continue
        if before != after:
            swaps.append(FileSwap(path, before, after))
    swaps, blocked = possible(root, swaps)
    return Draft(files.edited(extra), swaps, untouched | blocked)


def possible(root: str, swaps: list[FileSwap]) -> tuple[list[FileSwap], dict[str, str]]:
    """The swaps that harm nothing but their own paths, and for each of the others the reason."""
    blocked = {swap.path: "its folder is read-only" for swap in swaps if not _writable(root, swap.path)}
    deleted = {swap.path for swap in swaps if not swap.after and swap.path not in blocked}
    for path, before, _ in swaps:
        if not before:
            above = _file_above(root, path)
            obstacle = (above not in deleted and above) if above else _file_below(root, path, deleted)
            if obstacle:
                blocked[path] = f"{show_path(obstacle)} is in the way, and stays"
    return [swap for swap in swaps if swap.path not in blocked], blocked


def _is_folder(path: str) -> bool:
    return not os.path.islink(path) and os.path.isdir(path)


def _file_above(root: str, path: str) -> str | None:
    for folder in reversed(list(parents(path))):
        if not _is_folder(f"{root}/{folder}"):
            return folder if os.path.lexists(f"{root}/{folder}") else None
    return None


def _file_below(root: str, path: str, deleted: set[str]) -> str | None:
    folders = [path] if _is_folder(f"{root}/{path}") else []
    for folder in folders:
        try:
            names = sorted(os.listdir(f"{root}/{folder}"))
        except GONE:
            continue
        except OSError:
            return folder
        for inner in (f"{folder}/{name}" for name in names):
            if _is_folder(f"{root}/{inner}") and not inner.endswith("/.git"):
                folders.append(inner)
            elif inner not in deleted:
                return inner
    return None


def _writable(root: str, path: str) -> bool:
    nearest = root
    for name in path.split("/")[:-1]:
        if not _is_folder(f"{nearest}/{name}"):
            break
        nearest = f"{nearest}/{name}"
    return os.access(nearest, os.W_OK | os.X_OK, effective_ids=True)
