"""A changed file as the rules see it, and the cache of what they found in it."""

from collections import Counter
from collections.abc import Callable, Hashable
from functools import cached_property, lru_cache, wraps
from hashlib import blake2b
from typing import Any, TypeVar

from supervisor.analysis.lexing import Code
from supervisor.events import Finding
from supervisor.outgoing import shareable
from supervisor.paths import language
from supervisor.progress import progress
from supervisor.text import head, one_line

MAX_BYTES = 1_000_000


class Unreadable(Exception):
    """The file cannot be understood, so the answer for it is `unknown`."""

    def __init__(self, reason: str, line: int = 0) -> None:
        super().__init__(reason)
        self.line = line


class Version:
    """One side of a change. An absent file reads as empty."""

    def __init__(self, path: str, data: bytes | None) -> None:
        self.path = path
        self.exists = data is not None
        self.data = data or b""

    @cached_property
    def key(self) -> Hashable:
        return self.path, self.exists, blake2b(self.data, digest_size=16).digest()

    @property
    def is_binary(self) -> bool:
        return b"\0" in self.data

    @cached_property
    def text(self) -> str:
        if self.is_binary:
            raise Unreadable("not read: it is binary")
        if len(self.data) > MAX_BYTES:
            raise Unreadable(f"not read: it is over {MAX_BYTES // 1_000_000} MB")
        return self.data.decode("utf-8-sig", "replace").replace("\r\n", "\n")

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def code(self) -> Code:
        if not language(self.path):
            raise Unreadable("not read: its language is not supported")
        return Code(self.text, language(self.path))


class ChangedFile:
    def __init__(self, path: str, before: bytes | None, after: bytes | None) -> None:
        self.path = path
        self.before = Version(path, before)
        self.after = Version(path, after)

    @property
    def key(self) -> Hashable:
        return self.before.key, self.after.key

    @cached_property
    def added(self) -> set[int]:
        """The numbers of the new lines. One that only moved or was indented is not new."""
        old = Counter(line.strip() for line in self.before.lines)
        added = set()
        for number, line in enumerate(map(str.strip, self.after.lines), 1):
            if old[line]:
                old[line] -= 1
            else:
                added.add(number)
        return added


Subject = TypeVar("Subject", Version, ChangedFile)
Result = TypeVar("Result")


@lru_cache(maxsize=4096)
def _results(key: Hashable) -> dict[object, Any]:
    return {}


def cached(function: Callable[[Subject], Result]) -> Callable[[Subject], Result]:
    """Remembers a result, or that there is none, by the content's hash. The content itself is not kept."""

    @wraps(function)
    def remembered(subject: Subject) -> Result:
        results = _results(subject.key)
        if function not in results:
            progress()
            try:
                results[function] = function(subject)
            except Unreadable as error:
                results[function] = type(error)(str(error), error.line)  # without the frames, which hold the content
        result: Result = results[function]
        if isinstance(result, Unreadable):
            raise type(result)(str(result), result.line)
        return result

    return remembered


def finding(rule: str, path: str, detail: str, subject: str = "", line: int = 0, certain: bool = True) -> Finding:
    return Finding(rule, path, one_line(_safe(detail), 200), one_line(_safe(subject)), line, certain)


def _safe(text: str) -> str:
    return shareable(head(text, 8000))


def unknown(rule: str, path: str, error: Unreadable) -> Finding:
    return finding(rule, path, str(error), line=error.line, certain=False)


def both_sides(
    rule: str, changes: list[ChangedFile], read: Callable[[Version], Result]
) -> tuple[dict[str, tuple[Result, Result]], list[Finding]]:
    """For a rule that compares across files: each path's before and after, and an `unknown` for the others."""
    sides, unknowns = {}, []
    for change in changes:
        try:
            sides[change.path] = read(change.before), read(change.after)
        except Unreadable as error:
            unknowns.append(unknown(rule, change.path, error))
    return sides, unknowns


def each_file(rule: str, judge: Callable[[ChangedFile], list[Finding]]) -> Callable[[list[ChangedFile]], list[Finding]]:
    """A rule that needs to see only one file at a time."""
    remembered = cached(judge)

    def judge_all(changes: list[ChangedFile]) -> list[Finding]:
        findings = []
        for change in changes:
            try:
                findings += remembered(change)
            except Unreadable as error:
                findings.append(unknown(rule, change.path, error))
        return findings

    return judge_all
