"""Unified diffs, parsed. Logs hold bare `@@` lines and hunks that are cut short, which other parsers refuse."""

import os
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Literal

from msgspec import Struct, field

from supervisor.lazy_regex import lazy

Versions = dict[str, tuple[bytes | None, bytes | None]]  # by path, before and after; None where there is no file

_RANGES = lazy(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@")
_ADDED, _REMOVED = lazy(r"\n\+(.*)"), lazy(r"\n-(.*)")
_OLD_NAME = ("--- a/", '--- "a/', "--- /dev/null")


class PatchHunk(Struct, dict=True):
    """Its lines must not change once `before` or `after` has been read."""

    header: str = ""  # its `@@` line; empty for lines that come before any
    old: range | None = None  # line numbers, from 1, where the header has them
    new: range | None = None
    lines: list[str] = field(default_factory=list)  # each after its mark; one with no mark is a remark

    @property
    def heading(self) -> str:
        """The function or section that it is in."""
        return self.header[2:].rpartition("@@")[2].removeprefix(" ").removesuffix("\r")

    @cached_property
    def before(self) -> str:
        """The text that it shows of the old file. The heading counts as its first line."""
        return self._side("+")

    @cached_property
    def after(self) -> str:
        return self._side("-")

    @property
    def text(self) -> str:
        return "".join(f"{line}\n" for line in ([self.header, *self.lines] if self.header else self.lines))

    def _side(self, other: str) -> str:
        lines = [line[1:] for line in self.lines if (mark := line[:1]) != other and mark != "\\"]
        text = "\n".join(lines) + "\n"
        text = text.replace("\r\n", "\n") if "\r" in text else text
        return f"{self.heading}\n{text if lines else ''}" if self.header else text


class FilePatch(Struct):
    path: str = ""  # empty for hunks that come before any file's header
    kind: Literal["add", "modify", "delete"] = "modify"
    remarks: list[str] = field(default_factory=list)  # such as a new mode, or that it is binary
    hunks: list[PatchHunk] = field(default_factory=list)

    @property
    def diff(self) -> str:
        """Its hunks, with no file header."""
        return "".join(hunk.text for hunk in self.hunks)


def parse(patch: str) -> list[FilePatch]:
    """Any text is accepted, and no line of a hunk is lost."""
    lines = patch.removesuffix("\n").split("\n") if patch else []
    if lines and "diff --git " not in patch and "--- " not in patch:  # one file's hunks, as in a log
        starts = [number for number, line in enumerate(lines) if line[:2] == "@@"]
        hunks = [PatchHunk(lines=lines[: starts[0] if starts else None])] if starts[:1] != [0] else []
        for start, end in zip(starts, [*starts[1:], None], strict=False):
            hunks.append(_hunk(lines[start]))
            hunks[-1].lines = lines[start + 1 : end]
        return [FilePatch(hunks=hunks)]
    files, in_header = [FilePatch()], False
    for number, line in enumerate(lines):
        file = files[-1]
        if line.startswith("diff --git "):
            files.append(FilePatch(_git_path(line.removeprefix("diff --git "))))
            in_header = True
        elif line.startswith("@@"):
            file.hunks.append(_hunk(line))
            in_header = False
        elif in_header:
            _header_line(file, line)
            in_header = not line.startswith("+++ ")
        elif line.startswith(_OLD_NAME) and _opens_file(file, lines[number + 1 : number + 3]):
            new = lines[number + 1]
            files.append(FilePatch(_unquoted((line if new == "+++ /dev/null" else new)[4:].rstrip("\t\r"))[2:]))
            _header_line(files[-1], line)
            in_header = True
        else:
            file.hunks = file.hunks or [PatchHunk()]
            file.hunks[-1].lines.append(line)
    return files if files[0].hunks else files[1:]


@lru_cache(maxsize=4)  # several analyses read each edit
def changing_hunks(diff: str) -> Sequence[PatchHunk]:
    """Of one file's diff."""
    return tuple(hunk for file in parse(diff) for hunk in file.hunks if hunk.before != hunk.after)


def added_lines(diff: str) -> list[str]:
    """Of hunks with no file header. It is far quicker than to parse them."""
    return _ADDED.findall(f"\n{diff}")


def removed_lines(diff: str) -> list[str]:
    return _REMOVED.findall(f"\n{diff}")


def _hunk(header: str) -> PatchHunk:
    found = _RANGES.match(header)
    return PatchHunk(header, _range(found[1], found[2]), _range(found[3], found[4])) if found else PatchHunk(header)


def _range(start: str, length: str | None) -> range:
    """A diff numbers an empty range by the line before it; here it starts at the line that would follow."""
    size = int(length or 1)
    first = int(start) if size else int(start) + 1
    return range(first, first + size)


def _header_line(file: FilePatch, line: str) -> None:
    if line.startswith(("new file", "--- /dev/null")):
        file.kind = "add"
    elif line.startswith(("deleted file", "+++ /dev/null")):
        file.kind = "delete"
    elif not line.startswith(("--- ", "+++ ", "index ")):
        file.remarks.append(line)


def _opens_file(file: FilePatch, following: list[str]) -> bool:
    """A removed `-- a/…` and an added `++ …` look like a file's header. A hunk that still lacks lines tells."""
    if not following or not following[0].startswith("+++ "):
        return False
    hunk = file.hunks[-1] if file.hunks else None
    if hunk is None or hunk.old is None or following[-1].startswith("@@"):
        return True
    return sum(not line.startswith(("+", "\\")) for line in hunk.lines) >= len(hunk.old)


def _git_path(names: str) -> str:
    """Unless the file was renamed, both halves name it."""
    old, new = _unquoted(names[: len(names) // 2]), _unquoted(names[len(names) // 2 + 1 :])
    return new[2:] if old[2:] == new[2:] else names.rpartition(" b/")[2]


def _unquoted(name: str) -> str:
    """Git writes a name with odd characters as a C string."""
    if len(name) < 2 or name[0] != '"' or name[-1] != '"':
        return name
    try:
        return os.fsdecode(os.fsencode(name[1:-1]).decode("unicode_escape").encode("latin-1"))
    except UnicodeError:
        return name[1:-1]
