"""Whether a check ran a given test or file, and whether two reports are of one failure."""

from supervisor.events import Check, Failure, Kind
from supervisor.rules.changes import within


def same_failure(one: Failure, other: Failure) -> bool:
    """Where cut output shows only the id, the id matches."""
    return one.id == other.id and (one.how == other.how or not one.how or not other.how)


def names_test(failure: Failure, name: str) -> bool:
    """Whether the failure is that of the test with this bare name, or of one of its cases."""
    start = failure.id.find(name) if name else -1
    while start >= 0:
        before, after = failure.id[start - 1 : start], failure.id[start + len(name) : start + len(name) + 1]
        if not (before.isalnum() or before == "_") and after in ("", "[", "/", "(", ")"):
            return True
        start = failure.id.find(name, start + 1)
    return False


def covers(check: Check, failure: Failure, kind: Kind) -> bool:
    if failure.id in check.passed:
        return True
    if check.kind != kind or failure.id in check.skipped:
        return False
    if check.outcome != "pass" and not check.whole:
        return False
    if failure.path and not within(failure.path, check.scope.paths):
        return False
    return not check.scope.names or any(name in failure.id for name in check.scope.names)
