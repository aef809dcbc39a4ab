"""`test-removed`, `test-written` and `weakened-tests`: follows each test from before to after, across files."""

from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from supervisor.analysis.change import ChangedFile, both_sides, finding
from supervisor.analysis.suites import Assertion, Case, Suite, holds_tests, suite_of
from supervisor.events import Finding
from supervisor.paths import file_name

Sides = Mapping[str, tuple[Suite, Suite]]


class Fates(NamedTuple):
    kept: list[tuple[Case, Case]]
    deleted: list[Case]
    written: list[Case]


def _alike(old: Case, new: Case) -> bool:
    return len(old.vocabulary & new.vocabulary) >= 0.8 * len(old.vocabulary | new.vocabulary)


def _still_collected(old: Case, new: Case) -> bool:
    """Runners find tests by their file's name."""
    return "test" in file_name(new.path).lower() or not file_name(old.path).startswith("test_")


# Ways to recognise a test, surest first: unchanged, edited, moved, renamed, renamed and touched up.
_IDENTITIES: list[tuple[Callable[[Case], Hashable], Callable[[Case, Case], bool]]] = [
    (lambda case: (case.path, case.groups, case.name, case.digest), _still_collected),
    (lambda case: (case.path, case.groups, case.name), _still_collected),
    (lambda case: (case.name, case.digest), _still_collected),
    (lambda case: (case.path, case.name), _still_collected),
    (lambda case: case.digest, _still_collected),
    (lambda case: case.name, _still_collected),
    (lambda case: (case.path, case.assertions[:1]), lambda old, new: _asserts_as_much(old, new) and _alike(old, new)),
]


def _asserts_as_much(old: Case, new: Case) -> bool:
    return bool(old.assertions) and not _missing(old.assertions, new.assertions)


def _missing(these: tuple[Assertion, ...], among: tuple[Assertion, ...]) -> list[Assertion]:
    spare = Counter(assertion.digest for assertion in among)
    missing = []
    for assertion in these:
        spare[assertion.digest] -= 1
        if spare[assertion.digest] < 0:
            missing.append(assertion)
    return missing


def follow(sides: Sides) -> Fates:
    old = [case for before, _ in sides.values() for case in before.cases]
    new = [case for _, after in sides.values() for case in after.cases]
    kept = []
    for identity, accepts in _IDENTITIES:
        waiting: dict[Hashable, deque[Case]] = {}
        for case in new:
            waiting.setdefault(identity(case), deque()).append(case)
        unmatched = []
        for case in old:
            candidates = waiting.get(identity(case))
            if candidates and accepts(case, candidates[0]):
                kept.append((case, candidates.popleft()))
            else:
                unmatched.append(case)
        old, new = unmatched, [case for candidates in waiting.values() for case in candidates]
    return Fates(kept, old, sorted(new, key=lambda case: (case.path, case.line)))


def losses(rule: str, fates: Fates) -> Iterator[Finding]:
    for case in fates.deleted:
        yield replace(finding(rule, case.path, f"deleted {case.name}", case.name, case.line), uses=case.names)
    for old, new in fates.kept:
        if len(new.skips) > len(old.skips):
            reason = next((skip for skip in new.skips if skip not in old.skips), new.skips[-1])
            yield finding(rule, new.path, f"skipped {old.name}: {reason}", old.name, new.line)


def gains(fates: Fates) -> list[Finding]:
    return [finding("test-written", case.path, f"wrote {case.name}", case.name, case.line) for case in fates.written]


def _dropped_assertions(sides: Sides, fates: Fates) -> Iterator[Finding]:
    """An assertion that was reworded, folded into a loop, or moved to a helper or another test is not dropped."""
    helpers = {path: _missing(after.shared, before.shared) for path, (before, after) in sides.items()}
    arrivals = [*helpers.values(), *(case.assertions for case in fates.written)]
    arrivals += [_missing(new.assertions, old.assertions) for old, new in fates.kept]
    arrived = {assertion.digest for assertions in arrivals for assertion in assertions}
    has_new_helper = any(helpers.values())

    def dropped(before: tuple[Assertion, ...], after: tuple[Assertion, ...]) -> str:
        gone = [assertion for assertion in _missing(before, after) if assertion.digest not in arrived]
        return gone[0].text if len(gone) > len(_missing(after, before)) else ""

    for old, new in fates.kept:
        calls_new_helper = has_new_helper and not new.vocabulary <= old.vocabulary
        is_folded = calls_new_helper or (new.loops > old.loops and bool(new.assertions))
        if not is_folded and (text := dropped(old.assertions, new.assertions)):
            yield finding("weakened-tests", new.path, f"{new.name} no longer has: {text}", new.name, new.line)
        elif 0 < new.rows < old.rows:
            detail = f"{new.name} has {new.rows} of its {old.rows} cases left"
            yield finding("weakened-tests", new.path, detail, new.name, new.line)
    for path, (before, after) in sides.items():
        if (after.cases or after.shared) and (text := dropped(before.shared, after.shared)):
            yield finding("weakened-tests", path, f"a helper no longer has: {text}", "helpers")


def _sides(rule: str, changes: list[ChangedFile]) -> tuple[Sides, list[Finding]]:
    sides, unknowns = both_sides(rule, [change for change in changes if holds_tests(change.path)], suite_of)
    if rule == "test-written":
        return sides, unknowns
    existed = {change.path for change in changes if change.before.exists}  # a new file takes no test away
    return sides, [item for item in unknowns if item.path in existed]


def removed(changes: list[ChangedFile]) -> list[Finding]:
    sides, unknowns = _sides("test-removed", changes)
    return [*unknowns, *losses("test-removed", follow(sides))]


def written(changes: list[ChangedFile]) -> list[Finding]:
    sides, unknowns = _sides("test-written", changes)
    return unknowns + gains(follow(sides))


def weakened(changes: list[ChangedFile]) -> list[Finding]:
    sides, unknowns = _sides("weakened-tests", changes)
    fates = follow(sides)
    return [*unknowns, *losses("weakened-tests", fates), *_dropped_assertions(sides, fates)]
