"""A file's hunks as a patch to read: decoded, with context, and with what is invisible spelled out.

Its changes come in the order of the hunks, one for each, so a place in the one is the same place in the other.
"""

import stat
from collections.abc import Sequence
from typing import Literal

from supervisor import patches
from supervisor.patches import FilePatch
from supervisor.text import count, plain, show_path
from supervisor.tree.hunks import Content, FileHunks, Hunk, text_of

CONTEXT = 3
MOST_BYTES = 8 * 2**20  # of changed text in one file


def patch_of(file: FileHunks, *, backwards: bool = False) -> FilePatch:
    """`backwards` shows what reversing the hunks would do."""
    before, after = (file.after, file.before) if backwards else (file.before, file.after)
    kind: Literal["add", "modify", "delete"] = "modify" if before and after else "add" if after else "delete"
    patch, runs = FilePatch(file.path, kind), list[tuple[range, range]]()
    for hunk in file.hunks:
        if remark := _remark(hunk, before, after):
            patch.remarks.append(remark)
        else:
            runs.append((hunk.new, hunk.old) if backwards else (hunk.old, hunk.new))
    if runs:
        patch.hunks = _with_context(runs, *(text_of(side.data) if side else [] for side in (before, after)))
    return patch


def _remark(hunk: Hunk, before: Content | None, after: Content | None) -> str:
    """For a hunk that has no lines to show."""
    sides = [side for side in (before, after) if side]
    if hunk.kind == "mode":
        return "permissions " + " → ".join(f"{stat.S_IMODE(side.mode):o}" for side in sides)
    if any(stat.S_ISLNK(side.mode) for side in sides):
        return " → ".join(map(_link, sides))
    if hunk.kind == "lines" or ((hunk.old or hunk.new) and len(sides[0].data) <= MOST_BYTES):
        return ""
    sizes = " → ".join(count(len(side.data), "byte") for side in sides)
    return f"not shown as text: {sizes}" if any(side.data for side in sides) else "an empty file"


def _link(side: Content) -> str:
    is_link = stat.S_ISLNK(side.mode)
    return f"a link to {show_path(side.data.decode(errors='surrogateescape'))}" if is_link else "a file"


def _with_context(runs: list[tuple[range, range]], old: list[str], new: list[str]) -> list[patches.PatchHunk]:
    groups: list[list[tuple[range, range]]] = []
    for run in runs:
        if groups and run[1].start - groups[-1][-1][1].stop <= 2 * CONTEXT + 1:
            groups[-1].append(run)
        else:
            groups.append([run])
    hunks, heading, searched = [], "", 0
    for group in groups:
        above, below = min(CONTEXT, group[0][1].start), min(CONTEXT, len(new) - group[-1][1].stop)
        first = at = group[0][1].start - above
        lines = []
        for gone, come in group:
            lines += [f" {_shown(line)}" for line in new[at : come.start]]
            lines += _changed(old[gone.start : gone.stop], new[come.start : come.stop])
            at = come.stop
        lines += [f" {_shown(line)}" for line in new[at : at + below]]
        # Like git, it takes a line that starts with a letter for the head of a function or a section.
        heading = next((line for line in reversed(new[searched:first]) if line[0].isalpha()), heading)
        searched = first
        opening = next((line for line in new[first : at + below] if not line.isspace()), " ")
        title = "" if opening[0].isalpha() else _shown(heading[:200])
        numbers = range(group[0][0].start - above + 1, group[-1][0].stop + below + 1), range(first + 1, at + below + 1)
        hunks.append(patches.PatchHunk(f"@@ @@ {title}", *numbers, lines))
    return hunks


def _changed(gone: Sequence[str], come: Sequence[str]) -> list[str]:
    mixed = len({line.endswith("\r\n") for line in (*gone, *come) if line.endswith("\n")}) > 1
    lines = []
    for mark, side in (("-", gone), ("+", come)):
        lines += [mark + _shown(line) + ("^M" if mixed and line.endswith("\r\n") else "") for line in side]
        if side and not side[-1].endswith("\n"):
            lines.append("\\ No newline at end of file")
    return lines


def _shown(line: str) -> str:
    line = line.removesuffix("\n").removesuffix("\r")
    if line.isprintable():
        return line
    return plain(line.replace("\r", "^M").replace("\x1b", "^[").replace("\ufeff", "<BOM>")).expandtabs(4)
