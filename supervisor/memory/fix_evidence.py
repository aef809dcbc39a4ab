"""From evidence: what an attempt changed, and why a failure went away."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from supervisor.analysis.inspection import inspect
from supervisor.errors import SupervisorError
from supervisor.events import (
    AnyEvent,
    CallFinished,
    Check,
    Edit,
    Effect,
    Finding,
    Prompted,
    Restored,
    Said,
    TreeChanged,
)
from supervisor.masking import mask
from supervisor.memory.model import FixDiff
from supervisor.memory.sightings import Point, Sighting, Sightings
from supervisor.paths import is_product, is_test
from supervisor.rules.authorship import is_artefact
from supervisor.rules.changes import within
from supervisor.rules.covers import names_test
from supervisor.text import one_line, plain
from supervisor.workspace.checkpointer import Checkpointer
from supervisor.workspace.inspector import files_between

MAX_EVENTS, MAX_FILES, MAX_DIFF = 2000, 20, 20_000
OUTSIDE_FILES = ("install", "add-dependency", "migration", "data")
CHANGING = ("write", *OUTSIDE_FILES)


class Ending(Struct, frozen=True):
    """`back` is a rollback, `stashed` one that will be undone, and `removed` a test deleted or skipped."""

    why: Literal["fixed", "flaky", "back", "stashed", "removed", "unknown"]
    change: FixDiff = FixDiff()
    words: str = ""


class FixEvidence:
    """For one call. What it works out is shared by the failures of that call."""

    def __init__(self, checkpointer: Checkpointer, sightings: Sightings) -> None:
        self._checkpointer, self._sightings, self._state = checkpointer, sightings, checkpointer.recorder.state
        self._events: dict[tuple[int, int], list[AnyEvent] | None] = {}
        self._changes: dict[tuple[str, str, tuple[str, ...]], FixDiff] = {}
        self._removals: dict[tuple[str, str], list[Finding]] = {}

    def change(self, before: str, after: str, keys: Iterable[str]) -> FixDiff:
        """Between two trees; where either is not kept, as the log has the calls with these keys."""
        wanted = before, after, tuple(keys)
        if wanted not in self._changes:
            edits = self._tree_edits(before, after)
            calls = [
                e for e in map(self._checkpointer.recorder.journal.evidence, wanted[2]) if isinstance(e, CallFinished)
            ]
            unseen = CHANGING if edits is None else OUTSIDE_FILES
            commands = [e.command or c.command for c in calls if not c.edits for e in _effects(c) if e.kind in unseen]
            if edits is None:
                edits = [edit for call in calls for edit in call.edits or _named_edits(call) if edit.path[:1] != "/"]
            named = tuple(one_line(mask(command)) for command in dict.fromkeys(commands) if command)
            self._changes[wanted] = FixDiff(_stored(edits), named[-MAX_FILES:])
        return self._changes[wanted]

    def ending(self, sighting: Sighting, check: Check, point: Point) -> Ending:
        """`check` is the covering check that passed, at `point`."""
        whole = self._ending(sighting, check, point)
        if whole.why == "fixed" and sighting.gone:
            # What came after it had stopped failing was for the other failures.
            own = self._ending(sighting, check, sighting.gone)
            return own if own.why == "fixed" else Ending("unknown" if own.why in ("flaky", "stashed") else own.why)
        return whole

    def _ending(self, sighting: Sighting, check: Check, end: Point) -> Ending:
        events, start = self._between(sighting.last.seq, end.seq), sighting.last.tree
        if events is None:
            return Ending("unknown")
        stashes = [e.kind for event in events for e in _effects(event) if e.kind in ("stash", "unstash")]
        if stashes[-1:] == ["stash"]:
            return Ending("stashed")
        if self._is_older(end.tree, sighting):
            return Ending("back")
        if (again := _back_at_first_failure(events, sighting)) is not None:
            events, start = events[again:], sighting.first.tree
        calls = [e for e in events if isinstance(e, CallFinished) and any(s.kind in CHANGING for s in _effects(e))]
        change = self.change(start, end.tree, [call.key for call in calls[-50:]])
        if _rolled_back(events, change, bool(start and end.tree)):
            return Ending("back")
        if sighting.failure.id not in check.passed and self._removed(sighting, start, end.tree, calls):
            return Ending("removed")
        if change.edits or change.commands:
            return Ending("fixed", change, _words(events, calls))
        if start and end.tree:
            unchanged = end.tree in (start, sighting.last.tree_after) or self._tree_edits(start, end.tree) == []
        else:
            touched = (path for event in events if isinstance(event, TreeChanged) for path in event.touched)
            unchanged = all(map(is_artefact, touched)) and not any(map(_hands_over, events))
        flaky = unchanged and not calls and not any(map(_builds, events[:-1])) and end.command == sighting.last.command
        return Ending("flaky" if flaky else "unknown")

    def _between(self, start: int, end: int) -> list[AnyEvent] | None:
        """Up to the check at `end`, without what its call did afterwards. None where it is too much to be one fix."""
        if (start, end) not in self._events:
            events = list(islice(self._checkpointer.recorder.journal.events(after=start), min(end - start, MAX_EVENTS)))
            # Other worktrees take numbers in between.
            while events and self._checkpointer.recorder.journal.seq_of(events[-1].key) > end:
                events.pop()
            last = events[-1] if events and self._checkpointer.recorder.journal.seq_of(events[-1].key) == end else None
            if isinstance(last, CallFinished):
                checks = [number for number, step in enumerate(last.steps) if isinstance(step, Check)]
                events[-1] = replace(last, steps=last.steps[: checks[-1]])
            self._events[start, end] = events if last or start == end else None
        return self._events[start, end]

    def _is_older(self, tree: str, sighting: Sighting) -> bool:
        passed, failed = (self._state.checkpoint_of.get(t) for t in (tree, sighting.first.tree))
        kept = self._state.checkpoints
        return bool(passed and failed and tree != sighting.last.tree and kept[passed].created < kept[failed].created)

    def _snapshots(self, *trees: str) -> list[str]:
        ids = [self._state.checkpoint_of.get(tree) for tree in trees]
        return [self._state.checkpoints[name].snapshot for name in ids if name] if all(ids) else []

    def _tree_edits(self, before: str, after: str) -> list[Edit] | None:
        if not (snapshots := self._snapshots(before, after)):
            return None
        store, (old, new) = self._checkpointer.store, snapshots
        try:
            paths = [path for path in store.changed_paths(old, new) if not is_artefact(path)]
            paths = sorted(paths, key=lambda path: not is_product(path))[:MAX_FILES]
            parts = f"\n{store.patch(old, new, paths)}".split("\ndiff --git ") if paths else []
        except SupervisorError:
            return None
        by_header = {part.partition("\n")[0]: part for part in parts}
        return [_edit(path, by_header.get(f"a/{path} b/{path}", "")) for path in paths]

    def _removed(self, sighting: Sighting, before: str, after: str, calls: list[CallFinished]) -> bool:
        failure = sighting.failure
        if sighting.check.kind != "test":
            return False
        findings = self._tree_removals(before, after, failure.path)
        if findings is None:
            findings = [finding for call in calls for finding in call.findings]
            # Where no diff shows what happened to the test's file, it may be gone.
            blind = [e for call in calls if not call.edits for e in _effects(call) if e.kind == "write" and e.paths]
            deleted = [
                edit.path for edit in self.change("", "", [c.key for c in calls[-50:]]).edits if edit.kind == "delete"
            ]
            if failure.path in deleted or (is_test(failure.path) and any(within(failure.path, e.paths) for e in blind)):
                return True
        about = [f for f in findings if f.rule in ("test-removed", "test-written") and _is_about(f, sighting)]
        return bool(about) and about[-1].rule == "test-removed"

    def _tree_removals(self, before: str, after: str, own: str) -> list[Finding] | None:
        if (before, after) not in self._removals:
            if not (snapshots := self._snapshots(before, after)):
                return None
            store, (old, new) = self._checkpointer.store, snapshots
            try:
                paths = sorted(store.changed_paths(old, new), key=lambda path: (path != own, not is_test(path)))
                files = files_between(store, old, new, paths[: 5 * MAX_FILES])
            except SupervisorError:
                return None
            self._removals[before, after] = list(inspect(files, ("test-removed",)))
        return self._removals[before, after]


@lru_cache(maxsize=8)  # the failures of one check share their attempts
def has_effect(*changes: FixDiff) -> bool:
    """Whether, taken together, they add or remove any line."""
    net: Counter[tuple[str, str]] = Counter()
    for edit in (edit for change in changes for edit in change.edits):
        for line in edit.diff.split("\n"):
            net[edit.path, line[1:]] += {"+": 1, "-": -1}.get(line[:1], 0)
    return any(net.values())


def _effects(event: AnyEvent) -> list[Effect]:
    return [step for step in event.steps if isinstance(step, Effect)] if isinstance(event, CallFinished) else []


def _hands_over(event: AnyEvent) -> bool:
    """To a person or a sub-agent, who may change what this log does not show."""
    return isinstance(event, Prompted) or (isinstance(event, CallFinished) and event.action == "delegate")


def _builds(event: AnyEvent) -> bool:
    """A build changes files that no tree holds."""
    return isinstance(event, CallFinished) and any(step.kind == "build" for step in event.steps)


def _is_about(finding: Finding, sighting: Sighting) -> bool:
    """A file that could not be loaded fails as a whole, and so names no test."""
    failure = sighting.failure
    return names_test(failure, finding.subject) or finding.path == failure.id


def _named_edits(call: CallFinished) -> list[Edit]:
    """Of an edit whose diff the log lacks."""
    return [Edit(path) for path in call.paths] if call.action == "edit" else []


def _back_at_first_failure(events: Sequence[AnyEvent], sighting: Sighting) -> int | None:
    """A rollback to where it first failed takes only the failed attempts away, so what follows can be a fix."""
    tree = sighting.first.tree
    ways_back = [n for n, event in enumerate(events) if _reverted(event)]
    if not tree or not ways_back:
        return None
    last = events[ways_back[-1]]
    trees = [e.tree for e in events[: ways_back[-1]] if isinstance(e, TreeChanged)]
    now = last.tree if isinstance(last, Restored) else trees[-1] if trees else ""
    return ways_back[-1] + 1 if now == tree else None


def _reverted(event: AnyEvent) -> list[tuple[str, ...]]:
    if isinstance(event, Restored):
        return [event.paths] if event.paths else []
    return [effect.paths for effect in _effects(event) if effect.kind == "revert"]


def _rolled_back(events: Sequence[AnyEvent], change: FixDiff, exact: bool) -> bool:
    """With the exact diff, files that went back and are no part of it do not matter."""
    reverts = [paths for event in events for paths in _reverted(event)]
    return any(within(path, paths) for paths in reverts for path in change.paths) if exact else bool(reverts)


def _words(events: Sequence[AnyEvent], calls: list[CallFinished]) -> str:
    """What the agent said last before its first edit is its reasoning."""
    before = events[: events.index(calls[0])] if calls else ()
    return next((one_line(mask(e.text[:5000]), 600) for e in reversed(before) if isinstance(e, Said)), "")


def _edit(path: str, patch: str) -> Edit:
    header, marker, hunks = patch.partition("\n@@")
    kind: Literal["add", "modify", "delete"]
    kind = "add" if "\nnew file" in header else "delete" if "\ndeleted file" in header else "modify"
    return Edit(path, kind, marker[1:] + hunks)


def _stored(edits: list[Edit]) -> tuple[Edit, ...]:
    """Masked, and cut at the end of a line."""
    stored, room = [], MAX_DIFF
    for edit in edits[-MAX_FILES:]:
        diff = mask(plain(edit.diff[: room + 5000])) if room else ""
        if len(diff) > room or len(edit.diff) > room:
            diff, room = diff[: diff.rfind("\n", 0, room) + 1] + "\\ the rest is cut", 0
        room = max(room - len(diff), 0)
        stored.append(Edit(plain(edit.path), edit.kind, diff))
    return tuple(stored)
