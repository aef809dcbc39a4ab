"""The cases of one parametrized test, and the repeats of one finding in a file, are one error to remember."""

from collections.abc import Iterable

from supervisor.events import Failure
from supervisor.lazy_regex import lazy

_CASE = lazy(
    r"(?P<name>[^\s\[]*\w)\[.*\]"  # pytest, and unittest's subtests
    r"|(?P<route>\S+\.py::[^\s\[]+)\[.*\]"  # the same, with a bracket in the file's name
    r"|(?P<table>(?:Test\w*/)*Test\w*)/(?!Test).*"  # Go; a suite's `TestX/TestY` is a test of its own
    r"|(?P<rust>\S+)::case_\d+\w*"  # rstest
    r"|(?P<php>\S+) with data set .*"
    r"|(?P<finding>.* .*) #\d+"
)


def without_case(failure_id: str) -> str:
    found = _CASE.fullmatch(failure_id) if len(failure_id) < 700 and " > " not in failure_id else None
    return found[found.lastgroup] if found and found.lastgroup else failure_id


def by_error(failures: Iterable[Failure]) -> list[list[Failure]]:
    """Cases that fail in different ways are different errors. One whose way was cut off joins the first."""
    tests: dict[str, dict[str, list[Failure]]] = {}
    for failure in sorted(failures, key=lambda failure: not failure.how):
        ways = tests.setdefault(without_case(failure.id), {})
        ways.setdefault(failure.how or next(iter(ways), ""), []).append(failure)
    return [cases for ways in tests.values() for cases in ways.values()]
