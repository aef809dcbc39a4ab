"""The hunks between two versions of a file, exact to the byte, and the file with some of them reversed. No I/O."""

import codecs
import hashlib
import os
import re
import stat
from collections.abc import Collection, Iterable
from typing import Literal, NamedTuple

from msgspec import Struct

from supervisor.tree import line_matching

ID_LENGTH = 8
HunkKind = Literal["lines", "added", "deleted", "binary", "symlink", "mode"]
_WIDE = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


class Content(NamedTuple):
    mode: int  # as `stat` gives it: the type and the permissions
    data: bytes  # of a symlink, where it points


class Hunk(Struct, frozen=True):
    """A run of changed lines with no context, or a change to a whole file."""

    id: str  # from the path, the place in the old file and the bytes, so other hunks do not bear on it
    path: str
    kind: HunkKind
    old: range = range(0)  # lines, from 0. An added or deleted text has all of its lines here
    new: range = range(0)

    @property
    def line(self) -> int:
        """In the newer file, from 1."""
        return self.new.start + 1

    @property
    def record(self) -> dict[str, str | int]:
        return {"id": self.id, "path": self.path, "line": self.line}


class FileHunks(Struct, frozen=True):
    path: str
    before: Content | None  # None where there is no file
    after: Content | None
    hunks: tuple[Hunk, ...]

    @property
    def fingerprint(self) -> str:
        """Of the newer file."""
        return hashlib.sha256(b"%o %b" % self.after).hexdigest()[:16] if self.after else "gone"

    def without(self, ids: Collection[str]) -> Content | None:
        """The newer file, with those of its hunks reversed whose id is among `ids`."""
        chosen = [hunk for hunk in self.hunks if hunk.id in ids]
        if not chosen:
            return self.after
        if len(chosen) == len(self.hunks) or not self.before or not self.after:
            return self.before
        kinds = {hunk.kind for hunk in chosen}
        data = self.before.data if "binary" in kinds else self.after.data
        if "lines" in kinds:
            old = lines_of(self.before.data)
            put_back = ((hunk.new, old[hunk.old.start : hunk.old.stop]) for hunk in chosen if hunk.kind == "lines")
            data = b"".join(spliced(lines_of(data), put_back))
        return Content(self.before.mode if "mode" in kinds else self.after.mode, data)


def is_hunk_id(word: str) -> bool:
    return bool(re.fullmatch(f"h[0-9a-f]{{{ID_LENGTH}}}", word))


def text_of(data: bytes) -> list[str]:
    """The lines of a text file for a person to read, each with its ending. What is not UTF-8 is read as Latin-1."""
    encoding = encoding_of(data) or "utf-8"

    def read(line: bytes) -> str:
        try:
            return line.decode(encoding)
        except UnicodeError:
            return line.decode("latin-1")

    return [read(line) for line in lines_of(data)]


def compare(path: str, before: Content | None, after: Content | None) -> FileHunks:
    return FileHunks(path, before, after, tuple(_hunks(path, before, after)) if before != after else ())


def without(files: Iterable[FileHunks], ids: Collection[str]) -> dict[str, Content | None]:
    """Each file that has one of these hunks, with them reversed. None means that the file goes."""
    chosen = set(ids)
    return {file.path: file.without(chosen) for file in files if any(hunk.id in chosen for hunk in file.hunks)}


def encoding_of(data: bytes) -> str | None:
    """What tells where its lines end: "utf-8" stands for every encoding that extends ASCII. None for a binary file."""
    if wide := _WIDE.get(data[:2]):
        try:
            return None if "\0" in data.decode(wide) else wide
        except UnicodeError:
            return None
    return None if b"\0" in data[:8000] else "utf-8"


def lines_of(data: bytes) -> list[bytes]:
    """Each with its ending, so that they join to the same bytes."""
    if data[:2] in _WIDE and (wide := encoding_of(data)):
        *ended, last = data.decode(wide).split("\n")
        return [line.encode(wide) for line in (*(f"{line}\n" for line in ended), last) if line]
    *whole, rest = data.split(b"\n")
    return [line + b"\n" for line in whole] + ([rest] if rest else [])


def spliced(lines: list[bytes], replacements: Iterable[tuple[range, list[bytes]]]) -> list[bytes]:
    """The replacements come in order, and do not overlap."""
    result, start = [], 0
    for place, others in replacements:
        result += lines[start : place.start] + others
        start = place.stop
    return result + lines[start:]


def _hunks(path: str, before: Content | None, after: Content | None) -> Iterable[Hunk]:
    def hunk(kind: HunkKind, *parts: bytes, old: range = range(0), new: range = range(0)) -> Hunk:
        digest = hashlib.sha256()
        for part in (os.fsencode(path), kind.encode(), *parts):
            digest.update(b"%d:%b" % (len(part), part))
        # A letter first, so that it is never taken for a checkpoint's number.
        return Hunk(f"h{digest.hexdigest()[:ID_LENGTH]}", path, kind, old, new)

    if not before or not after:
        mode, data = before or after or (0, b"")
        every = range(len(lines_of(data)) if encoding_of(data) else 0)
        yield hunk("deleted", b"%o" % mode, data, old=every) if before else hunk("added", b"%o" % mode, data, new=every)
        return
    modes = b"%o %o" % (before.mode, after.mode)
    if stat.S_ISLNK(before.mode) or stat.S_ISLNK(after.mode):
        yield hunk("symlink", modes, before.data, after.data)
        return
    if before.mode != after.mode:
        yield hunk("mode", modes)
    if before.data == after.data:
        return
    if not encoding_of(before.data) or encoding_of(before.data) != encoding_of(after.data):
        yield hunk("binary", before.data, after.data)
        return
    old, new = lines_of(before.data), lines_of(after.data)
    for gone, come in line_matching.changes(old, new):
        texts = b"".join(old[gone.start : gone.stop]), b"".join(new[come.start : come.stop])
        yield hunk("lines", b"%d" % gone.start, *texts, old=gone, new=come)
