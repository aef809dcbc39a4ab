"""How two snapshots differ. The shadow store has no attributes, so no diff driver or filter can run."""

import os
from collections.abc import Collection
from functools import lru_cache
from typing import Literal

from supervisor.text import show_path
from supervisor.tree.disk import LINK, covering
from supervisor.tree.files import git_mode, usual_mode
from supervisor.tree.manifest import Manifest
from supervisor.tree.shadow import Shadow
from supervisor.tree.types import FileChange, FileSwap, SavedFile

PATCH_LIMIT = 2**20
_DIFF = ("diff-tree", "-r", "--no-renames", "--no-ext-diff", "--no-textconv")
Lines = tuple[int, int] | None  # added and removed; None for a binary file

_MOST_COUNTED = 20_000
_counted: dict[object, Lines] = {}
_MOST_PATHS = 500  # in one command line


def differences(shadow: Shadow, a: Manifest, b: Manifest) -> list[FileSwap]:
    """Every path whose saved bytes or permissions differ."""

    def entry(side: Manifest, path: str, mode: int, oid: str) -> SavedFile | None:
        return SavedFile(side.modes.get(path) or usual_mode(mode, shadow.umask), oid) if mode else None

    swaps = {}
    fields = _raw(shadow, a.files, b.files) if a.files != b.files else []
    for header, path in zip(fields[::2], fields[1::2], strict=True):
        old_mode, new_mode, old, new, _ = header[1:].split()
        swaps[path] = FileSwap(path, entry(a, path, int(old_mode, 8), old), entry(b, path, int(new_mode, 8), new))
    if a.modes != b.modes and (paths := {path for path, _ in a.modes.items() ^ b.modes.items()} - swaps.keys()):
        with shadow.git.reader() as reader:
            for path in paths:
                same = reader.find(a.files, path)
                swaps[path] = FileSwap(path, entry(a, path, *same), entry(b, path, *same))
    return sorted(swaps.values(), key=lambda swap: swap.path)


@lru_cache(maxsize=4)  # a restore asks again what its preview asked
def _raw(shadow: Shadow, a: str, b: str) -> list[str]:
    return shadow.git.fields(*_DIFF, "-z", a, b)


def known_differences(shadow: Shadow, a: Manifest, b: Manifest) -> list[FileSwap]:
    """Without the files that one side could not save: those were neither added nor deleted."""
    return [
        swap
        for swap in differences(shadow, a, b)
        if (swap.before or not covering(a.notes.skipped, swap.path))
        and (swap.after or not covering(b.notes.skipped, swap.path))
    ]


def describe(shadow: Shadow, a: Manifest, b: Manifest, swaps: Collection[FileSwap]) -> list[FileChange]:
    counts = _count_lines(shadow, a, b, swaps) if a.files != b.files else {}
    rewritten = [swap for swap in swaps if all(counts.get(swap.path) or [0])]
    but_for_endings = counts | _count_lines(shadow, a, b, rewritten, "--ignore-cr-at-eol")
    changes = []
    for path, before, after in swaps:
        status: Literal["A", "M", "D"] = "M" if before and after else "A" if after else "D"
        lines, note = counts.get(path, (0, 0)), ""
        if any(side and side.mode == LINK for side in (before, after)):
            note = "symlink"
        elif before and after and before.oid == after.oid:
            note = "mode"
        elif lines is None:
            note = "binary"
        elif lines != (rest := but_for_endings.get(path) or (0, 0)) and (lines[0] - rest[0] > 1 or not any(rest)):
            note = "line endings"  # more than the last line gaining its newline
        elif before and after and before.mode != after.mode:
            note = "mode"
        changes.append(FileChange(path, status, *(lines or (0, 0)), note))
    return changes


def _count_lines(
    shadow: Shadow, a: Manifest, b: Manifest, swaps: Collection[FileSwap], *flags: str
) -> dict[str, Lines]:
    """Git reads both versions whole, so a pair that it has counted is not asked about again."""
    keys = {path: (before and before.oid, after and after.oid, flags) for path, before, after in swaps}
    known = _counted.copy()  # other threads count too
    counts = {path: known[key] for path, key in keys.items() if key in known}
    if new := [path for path in keys if path not in counts]:
        only = ["--", *new] if len(new) <= _MOST_PATHS else []
        fields = shadow.git.fields("--literal-pathspecs", *_DIFF, "-z", "--numstat", *flags, a.files, b.files, *only)
        rows = {path: (added, removed) for added, removed, path in (row.split("\t", 2) for row in fields)}
        if len(_counted) > _MOST_COUNTED:
            _counted.clear()
        for path in new:
            added, removed = rows.get(path, ("0", "0"))
            counts[path] = _counted[keys[path]] = None if added == "-" else (int(added), int(removed))
    return counts


def patch(shadow: Shadow, a: Manifest, b: Manifest, paths: Collection[str]) -> str:
    limit = set(paths)
    swaps = [swap for swap in known_differences(shadow, a, b) if not limit or covering(limit, swap.path)]
    output = b""
    for start in range(0, len(swaps), _MOST_PATHS):
        names = [swap.path for swap in swaps[start : start + _MOST_PATHS]]
        words = ("--literal-pathspecs", "-c", "core.quotePath=false", *_DIFF, "-p", a.files, b.files, "--", *names)
        with shadow.git.start(*words) as process:
            assert process.stdout
            output += process.stdout.read(PATCH_LIMIT + 1 - len(output))
        if len(output) > PATCH_LIMIT:
            whole_lines = output[: output.rfind(b"\n", 0, PATCH_LIMIT) + 1]
            return f"{whole_lines.decode(errors='replace')}[… the diff is cut at {PATCH_LIMIT >> 20} MB …]\n"
    for path, before, after in swaps:
        if before and after and before.mode != after.mode and git_mode(before.mode) == git_mode(after.mode):
            name = show_path(path)
            note = f"diff --git a/{name} b/{name}\nold mode {before.mode:o}\nnew mode {after.mode:o}\n"
            output += os.fsencode(note) if len(output) < PATCH_LIMIT else b""
    return output.decode(errors="replace")
