"""How a check relates to the failing check of its kind before it."""

from supervisor.events import Check, Failure
from supervisor.rules.coverage import covers, same_failure
from supervisor.rules.state import Relation


def relate(check: Check, before: Check | None, changed: bool) -> Relation:
    if before is None or check.outcome not in ("pass", "fail"):
        return "first"
    if check.outcome == "pass":
        return "fixed" if all(covers(check, old, before.kind) for old in before.failures) else "first"
    if not changed:
        return "rerun"
    new = _missing(check.failures, before.failures)
    # A failure that this run never reached is not known to be gone.
    gone = [old for old in _missing(before.failures, check.failures) if covers(check, old, before.kind)]
    if len(new) == len(check.failures):
        return "different"
    if new:
        return "mixed" if gone else "worse"
    return "progress" if gone else "same"


def _missing(failures: tuple[Failure, ...], others: tuple[Failure, ...]) -> list[Failure]:
    by_id: dict[str, list[Failure]] = {}
    for other in others:
        by_id.setdefault(other.id, []).append(other)
    return [one for one in failures if not any(same_failure(one, other) for other in by_id.get(one.id, ()))]
