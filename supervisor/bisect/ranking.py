"""How suspect each hunk is. A rank only orders the search: the faulty file is seldom in the traceback."""

import re
from collections.abc import Iterable, Sequence

from supervisor.events import Failure
from supervisor.paths import is_product, is_prose, is_test
from supervisor.rules import aim
from supervisor.tree.hunks import FileHunks, Hunk, lines_of

_CODE, _OTHER, _PROSE = 1.0, 0.2, 0.01
_FILE_NAMED, _UNDER_TEST, _FUNCTION_NAMED, _ONLY_COMMENTS = 3.0, 2.0, 4.0, 0.05
_DEFINITION = re.compile(
    rb"\s*(?:\w+(?:\(\w+\))? +)*?(?:def|function|fn|func(?: \([^)]*\))?) +(\w+)"
    rb"|\s*(?:async |static )*(?!(?:if|for|while|switch|catch)\b)(\w+)\(.*\) \{\s*$"
)
_COMMENT = re.compile(rb"\s*(?:$|#(?![\[!\w])|//|/\*|\*[ /]|\*$)")
_FARTHEST = 200  # lines from a hunk up to its function's first


def weights(files: Iterable[FileHunks], failures: Sequence[Failure], output: str) -> dict[str, float]:
    """By hunk id. `output` is the failing run's."""
    named, found = set(re.findall(rb"\w+", output.encode(errors="replace"))), {}
    for file in files:
        weight = _CODE if is_product(file.path) else _PROSE if is_prose(file.path) else _OTHER
        if not is_test(file.path):
            weight *= _FILE_NAMED if any(aim.touches(failure, [file.path]) for failure in failures) else 1
            weight *= _UNDER_TEST if any(aim.is_under_test(failure, [file.path]) for failure in failures) else 1
        old, new = _sides(file)
        for hunk in file.hunks:
            changed = [line for _, line in _lines(hunk, old, new)]
            if changed and all(map(_COMMENT.match, changed)):
                found[hunk.id] = weight * _ONLY_COMMENTS
            else:
                found[hunk.id] = weight * (_FUNCTION_NAMED if _function_at(new, hunk.new.start) in named else 1)
    return found


def made_by(step: Iterable[FileHunks], files: Iterable[FileHunks]) -> set[str]:
    """The ids of the hunks in `files` that share a changed line with the step. Later edits move lines."""
    by_path, found = {file.path: file for file in step}, set()
    for file in files:
        if own := by_path.get(file.path):
            own_sides, sides = _sides(own), _sides(file)
            changed = {line for hunk in own.hunks for line in _lines(hunk, *own_sides) if len(line[1]) > 2}
            sharing = {hunk.id for hunk in file.hunks if not changed.isdisjoint(_lines(hunk, *sides))}
            found |= sharing or {hunk.id for hunk in file.hunks}
    return found


def _sides(file: FileHunks) -> tuple[list[bytes], list[bytes]]:
    return lines_of(file.before.data if file.before else b""), lines_of(file.after.data if file.after else b"")


def _lines(hunk: Hunk, old: list[bytes], new: list[bytes]) -> list[tuple[str, bytes]]:
    return [("-", old[n].strip()) for n in hunk.old] + [("+", new[n].strip()) for n in hunk.new]


def _function_at(lines: list[bytes], at: int) -> bytes:
    for line in reversed(lines[max(at - _FARTHEST, 0) : at + 1]):
        if found := _DEFINITION.match(line[:200]):
            return found[1] or found[2]
    return b""
