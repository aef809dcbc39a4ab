"""How a check relates to the failing check of its kind before it."""

from supervisor.events import Check, Failure
from supervisor.lazy_regex import lazy
from supervisor.rules.covers import covers, is_unnamed, same_failure
from supervisor.rules.state import Relation

_COUNTED = lazy(r"(?<!\d)(\d{1,9}) (?:fail|error|issue|previous error)")


def relate(check: Check, before: Check | None, changed: bool) -> Relation:
    if before is None or check.outcome not in ("pass", "fail"):
        return "first"
    if check.outcome == "pass":
        return "fixed" if all(covers(check, old, before.kind, before) for old in before.failures) else "first"
    if not changed:
        return "rerun"
    if is_unnamed(check) != is_unnamed(before):
        return "first"
    new = _missing(check.failures, before.failures)
    # A failure that this run never reached is not known to be gone.
    gone = [old for old in _missing(before.failures, check.failures) if covers(check, old, before.kind, before)]
    if len(new) == len(check.failures):
        return "different"
    if new:
        return "mixed" if gone else "worse"
    return "progress" if gone or (shrank(check, before) and _counted(check) and _counted(before)) else "same"


def shrank(check: Check, before: Check) -> bool:
    """The same run has fewer failures. Where the output is cut, the tool's own count may still show it."""
    if (check.kind, check.scope) != (before.kind, before.scope) or is_unnamed(check):
        return False
    if not check.whole and (not check.command or check.command != before.command):
        return False
    now, then = _counted(check), _counted(before)
    return now < then if now and then else len(check.failures) < len(before.failures)


def moved_on(check: Check, before: Check) -> bool:
    """Much of the list is gone, though others took their place. A compiler that stops at ten errors never shrinks."""
    gone = len(_missing(before.failures, check.failures))
    cut = not check.whole and check.command == before.command
    return gone > (0 if cut else max(len(before.failures) / 2, 1))


def _counted(check: Check) -> int:
    return len(check.failures) if check.whole else sum(map(int, _COUNTED.findall(check.summary)))


def _missing(failures: tuple[Failure, ...], others: tuple[Failure, ...]) -> list[Failure]:
    by_id: dict[str, list[Failure]] = {}
    for other in others:
        by_id.setdefault(other.id, []).append(other)
    return [one for one in failures if not any(same_failure(one, other) for other in by_id.get(one.id, ()))]
