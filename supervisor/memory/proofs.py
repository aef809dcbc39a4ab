"""Whether the check that proved a fix passes on the files as they are now."""

import os
from collections.abc import Iterable
from functools import cached_property

from supervisor.checks import plan
from supervisor.events import AnyEvent, CallFinished, Check, Failure, Marked, Restored, TreeChanged
from supervisor.memory.cases import without_case
from supervisor.memory.model import Pattern, Solution
from supervisor.paths import is_test
from supervisor.records.journal import Journal
from supervisor.rules import problems
from supervisor.rules.covers import covers
from supervisor.tree.disk import Unsaved, read_file

RECENT = 2000  # events


class Proofs:
    def __init__(self, journal: Journal, root: str) -> None:
        self._journal, self._root = journal, root

    def holds(self, pattern: Pattern, fix: Solution) -> bool:
        """The latest check that can tell decides. A pattern that failed since, and was not mended, is open."""
        failure, proof = _failure(pattern), _proof(fix)
        if pattern.status == "open" or not self._test_is_there(failure):
            return False
        for check in reversed(self._checks):
            if any(without_case(found.id) == without_case(failure.id) for found in check.failures):
                return False
            again = check.outcome == "pass" and check.command in fix.steps and failure.id not in check.skipped
            if again or (proof and covers(check, failure, proof.kind, proof)):
                return True
        return False

    @cached_property
    def _checks(self) -> list[Check]:
        return checks_on_present_files(self._journal.events(max(self._journal.last_seq() - RECENT, 0)))

    def _test_is_there(self, failure: Failure) -> bool:
        """A suite also passes once the test is deleted. Only some ids give both the test's file and its name."""
        name = without_case(failure.id).replace(" > ", "::").rpartition("::")[2]
        if not (is_test(failure.path) and failure.id.startswith((f"{failure.path}::", f"{failure.path} > "))):
            return True
        try:
            found = read_file(os.path.join(self._root, failure.path))
        except Unsaved:
            return False
        return found is not None and name.encode(errors="replace") in found[1]


def checks_on_present_files(events: Iterable[AnyEvent]) -> list[Check]:
    """Those with a verdict, oldest first."""
    present = ""
    ran: dict[str, list[Check]] = {}
    for event in events:
        if isinstance(event, TreeChanged | Restored):
            present = event.tree
        elif isinstance(event, Marked) and event.word == "works" and event.tree:
            ran.setdefault(event.tree, []).append(Check("person", "pass", command=problems.COMMAND))
        elif isinstance(event, CallFinished) and event.tree:
            checks = [deed for deed in event.deeds if isinstance(deed, Check) and deed.outcome in ("pass", "fail")]
            for tree in {event.tree, event.tree_after} - {""}:
                ran.setdefault(tree, []).extend(checks)
    return ran.get(present, [])


def _failure(pattern: Pattern) -> Failure:
    """A pattern's first file is its failure's own, unless the failure had none."""
    first = "".join(pattern.files[:1])
    is_own = pattern.failure.startswith(first) or is_test(first) or "." not in first
    return Failure(pattern.failure, pattern.how, path=first if is_own else "")


def _proof(fix: Solution) -> Check | None:
    deeds = (deed for command in fix.steps[:1] for deed in plan(command, "/", "/", {}))
    return next((deed for deed in deeds if isinstance(deed, Check)), None)
