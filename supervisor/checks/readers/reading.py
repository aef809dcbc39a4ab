"""What a reader makes of one tool's output."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from re import Match, Pattern

from msgspec import Struct, field

from supervisor.checks.folder import Folder
from supervisor.checks.signatures import symbol
from supervisor.events import Failure, Outcome
from supervisor.lazy_regex import pattern
from supervisor.text import head_and_tail, one_line

MAX_FAILURES = 200
MAX_NAMES = 2000
MAX_BLOCK = 20_000
MAX_POINTERS = 8
MAX_ID = 300

# What stands where a name was: a log's recorder hid it, or the runner had none.
_NO_NAME = pattern(r"(?:^|::| > |/)(?:\W?REDACTED\W?|\[masked\]|\(unnamed\)|<anonymous>|\*{3,})$")


class Reading(Struct):
    folder: Folder
    reader: str = ""
    failures: dict[str, Failure] = field(default_factory=dict)
    passed: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    verdict: Outcome = "unknown"  # from the tool's own closing words
    summary: str = ""
    counted: int | None = None  # how many failures those words count
    partial: bool = False  # it stopped early, or there is more than we keep
    warnings: list[tuple[str, str, str]] = field(default_factory=list)  # they fail a check only by its exit status
    _repeats: Counter[str] = field(default_factory=Counter)
    _places: set[tuple[str, str]] = field(default_factory=set)

    @property
    def outcome(self) -> Outcome:
        return "fail" if self.failures else self.verdict

    @property
    def full(self) -> bool:
        self.partial |= len(self.failures) >= MAX_FAILURES
        return len(self.failures) >= MAX_FAILURES

    def conclude(self, summary: str, failed: int, *, counts: bool = True) -> None:
        """A closing line. One call can print several, and any that failed decides."""
        if self.verdict != "fail" or failed:
            self.verdict, self.summary = "fail" if failed else "pass", one_line(summary, 120)
        if counts:
            self.counted = (self.counted or 0) + failed

    def nothing_ran(self, summary: str) -> None:
        if self.verdict == "unknown":
            self.verdict, self.summary = "blocked", one_line(summary, 120)

    def test(self, name: str, how: str = "", message: str = "", path: str = "", trace: Iterable[str] = ()) -> None:
        """A failed test. Tools name one several times, and the first account that says how it failed is kept."""
        name = shortened(name)
        if _NO_NAME.search(name):
            self.partial, self.verdict = True, "fail"
            return
        known = self.failures.get(name)
        if (known and (known.how or not how)) or (not known and self.full):
            return
        own = (self.folder.own(file) for file in dict.fromkeys(trace))
        points_to = tuple(dict.fromkeys(file for file in own if file and file != path))[-MAX_POINTERS:]
        self.failures[name] = Failure(name, how, one_line(message), path, points_to)

    def diagnostic(self, file: str, code: str, message: str, place: str = "", subject: str | None = None) -> None:
        """Two that differ only in their place get an ordinal, so that fixing one of them shows as progress."""
        if self.full:
            return
        path = self.folder.relative(file) if file else ""
        name = shortened(" ".join(filter(None, (path, code, symbol(message) if subject is None else subject))))
        if (name, place) in self._places:
            return
        self._places.add((name, place))
        self._repeats[name] += 1
        if self._repeats[name] > 1:
            name = f"{name} #{self._repeats[name]}"
        self.failures[name] = Failure(name, "", one_line(message), path)

    def promote_warnings(self) -> None:
        """For a tool that was told to fail on them."""
        for n, (file, code, message) in enumerate(self.warnings):
            self.diagnostic(file, code, message, f"warning {n}")


def unnamed_failure(command: str, how: str = "", message: str = "") -> Failure:
    """A failure that the output does not name goes by its command. It is never taken for a repeat."""
    return Failure(command, how, one_line(message) or "the output does not show what failed")


def shortened(name: str) -> str:
    """Long names of tests differ at the end, so that is kept."""
    name = one_line(name, 4 * MAX_ID)
    return name if len(name) <= MAX_ID else one_line(head_and_tail(name, MAX_ID), 2 * MAX_ID)


def blocks(header: Pattern[str], text: str) -> Iterator[tuple[Match[str], str]]:
    """Each match, with the text between it and the next."""
    last = None
    for n, found in enumerate(header.finditer(text)):
        if last:
            yield last, text[last.end() : min(found.start(), last.end() + MAX_BLOCK)]
        last = found
        if n > MAX_NAMES:
            break
    if last:
        yield last, text[last.end() : last.end() + MAX_BLOCK]


def first_line(text: str) -> str:
    return text.lstrip().partition("\n")[0]


def tally(summary: str, *labels: str) -> int:
    """The sum of the numbers before these labels, as in `2 failed, 1 error`."""
    parts = summary.replace(",", " ").split()
    pairs = pairwise(parts)
    return sum(int(number) for number, label in pairs if number.isdecimal() and label.startswith(labels))
