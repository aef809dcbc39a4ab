"""Whether a change takes out the lines of a verified fix. Spacing, quotes and wrapping do not count."""

import os
import time
from collections import Counter
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import accumulate, groupby

from msgspec import Struct

from supervisor.lazy_regex import lazy
from supervisor.masking import MASK
from supervisor.memory.model import Pattern, Solution
from supervisor.memory.store import Memory
from supervisor.patches import Versions, changing_hunks
from supervisor.paths import is_foreign, is_lock_file, is_prose, is_test
from supervisor.text import plain
from supervisor.tree.disk import Unsaved, read_file
from supervisor.tree.repo import Repo

UNCOMMITTED_FOR = 30 * 86400.0
_LAYOUT = str.maketrans("'", '"', " \t,;")
_COMMENT = lazy(r"#(?![\[a-z])|//|/\*|\* |-- ")
_TRAILING_COMMENT = lazy(r"\s(?:#|//) ")
_TRAILING_HASH = lazy(r"\s# ")  # in Python, `//` divides
_WORD = lazy(r"\w")


class Undone(Struct, frozen=True):
    pattern: Pattern
    fix: Solution
    path: str


class Text:
    """A file, without its layout and comments."""

    def __init__(self, lines: list[str]) -> None:
        self.lines, self._joined = set(lines), "".join(lines)
        self._breaks = {0, *accumulate(map(len, lines))}

    def has(self, code: str) -> bool:
        """As one whole line, or as several in a row."""
        if code in self.lines:
            return True
        at = -1
        for _ in range(20):
            if (at := self._joined.find(code, at + 1)) < 0:
                break
            if at in self._breaks and at + len(code) in self._breaks:
                return True
        return False


class FileFix:
    """What a fix did to one file."""

    def __init__(self, path: str, diffs: list[str]) -> None:
        rows = [row for diff in diffs for row in diff.split("\n") if MASK not in row]
        runs = [(sign, _code(path, (row[1:] for row in run))) for sign, run in groupby(rows, key=lambda row: row[:1])]
        net = Counter(line for sign, run in runs if sign == "+" for line in run)
        net.subtract(line for sign, run in runs if sign == "-" for line in run)
        self._blocks = [run for sign, run in runs if sign == "+"]
        self._added = {line for line, times in net.items() if times > 0 and _WORD.search(line)}
        self._removed = {line for line, times in net.items() if times < 0 and _WORD.search(line)}
        self._broken = [_code(path, hunk.before.split("\n")[1:]) for hunk in changing_hunks(diffs[0])]

    def missing(self, text: Text) -> set[str]:
        whole = {line for block in self._blocks if text.has("".join(block)) for line in block}
        return {line for line in self._added - whole if not text.has(line)}

    def is_undone(self, before: Text | None, after: Text, elsewhere: Iterable[Text]) -> bool:
        """Half of its lines are gone, or what it took out is back. With no `before`, the fix was there."""
        back = {line for line in self._removed if line in after.lines and not (before and line in before.lines)}
        if not self._added:
            return bool(back) and self.is_broken(after)
        had_lost, lost = self.missing(before) if before else set(), self.missing(after)
        for other in elsewhere if lost else ():
            lost &= self.missing(other)
        if not lost - had_lost:
            return False
        return bool(back) or 2 * len(had_lost) < len(self._added) <= 2 * len(lost)

    def is_broken(self, text: Text) -> bool:
        """Whether the file reads, somewhere, as it did before the fix."""
        return any(lines and text.has("".join(lines)) for lines in self._broken)


def undone(memory: Memory, files: Versions) -> list[Undone]:
    """Lines that moved to another of these files are still there."""
    text = cache(_text)
    found = []
    for pattern, fix in memory.fixes_in(files):
        for path, own in _guarded(pattern, fix).items():
            if path in files and files[path][0] is not None:
                before, after = (text(path, version) for version in files[path])
                moved = (_gained(other, *versions) for other, versions in files.items() if other != path)
                if own.is_undone(before, after, moved):
                    found.append(Undone(pattern, fix, path))
                    break
    return found


def undone_before_commit(memory: Memory, repo: Repo, files: Versions, *, staged: bool) -> list[Undone]:
    """Fixes that were made on this branch and lost again, which a diff against the last commit cannot show."""
    head, found = repo.head(), []

    @cache
    def committed_at(path: str) -> int:
        log = ("--literal-pathspecs", "log", "-1", "--no-show-signature", "--format=%ct", head.commit, "--", path)
        return int(repo.git.text(*log) or 0) if head.commit else 0

    @cache
    def now(path: str) -> Text:
        return _text(path, files[path][1] if staged else _on_disk(memory.places.root, path))

    for pattern, fix in memory.fixes_made_here(time.time() - UNCOMMITTED_FOR):
        for path, own in _guarded(pattern, fix).items() if fix.branch == head.branch else ():
            if staged and path not in files:
                continue
            moved = (_gained(other, *versions) for other, versions in files.items() if other != path)
            # Work that was thrown away as a whole took the error with it.
            if (
                own.is_undone(None, now(path), moved)
                and (path in files or own.is_broken(now(path)))
                and committed_at(path) <= fix.at
            ):
                found.append(Undone(pattern, fix, path))
                break
    return found


def _guarded(pattern: Pattern, fix: Solution) -> dict[str, FileFix]:
    """Its code; its tests only if it changed nothing else. Putting the failing test itself back undoes no fix."""
    paths = [path for path in fix.change.paths if not (is_prose(path) or is_lock_file(path) or is_foreign(path))]
    paths = [path for path in paths if not is_test(path)] or [path for path in paths if path not in pattern.files[:1]]
    return {path: FileFix(path, [edit.diff for edit in fix.change.edits if edit.path == path]) for path in paths}


def _code(path: str, lines: Iterable[str]) -> list[str]:
    trailing = _TRAILING_HASH if path.endswith((".py", ".pyi")) else _TRAILING_COMMENT
    stripped = (line.strip() for line in lines)
    code = (trailing.split(line, 1)[0] for line in stripped if not _COMMENT.match(line))
    return [squeezed for line in code if (squeezed := line.translate(_LAYOUT))]


def _lines(path: str, data: bytes | None) -> list[str]:
    return _code(path, plain(data.decode(errors="replace")).split("\n")) if data else []


def _text(path: str, data: bytes | None) -> Text:
    return Text(_lines(path, data))


@lru_cache(maxsize=8)
def _gained(path: str, before: bytes | None, after: bytes | None) -> Text:
    old = set(_lines(path, before))
    return Text([line for line in _lines(path, after) if line not in old])


def _on_disk(root: str, path: str) -> bytes | None:
    try:
        found = read_file(os.path.join(root, path))
    except Unsaved:
        return None
    return found[1] if found else None
