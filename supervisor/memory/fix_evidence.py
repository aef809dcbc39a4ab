"""From evidence: what an attempt changed, and why a failure went away."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from supervisor.checks import ci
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
from supervisor.memory.sightings import Point, Sighting
from supervisor.outgoing import shareable
from supervisor.patches import parse
from supervisor.paths import is_artefact, is_product, is_test, within
from supervisor.rules.covers import is_diagnostic, names_test
from supervisor.rules.endings import Signs, Why, why_it_ended
from supervisor.text import head, one_line, plain
from supervisor.workspace.workspace import Workspace

MAX_EVENTS, MAX_FILES, MAX_DIFF = 2000, 20, 20_000
OUTSIDE_FILES = ("install", "add-dependency", "migration", "data")
CHANGING = ("write", *OUTSIDE_FILES)


class Ending(Struct, frozen=True):
    why: Why
    change: FixDiff = FixDiff()  # of a fix
    words: str = ""


class FixEvidence:
    """For one call. What it works out is shared by the failures of that call."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._state = workspace, workspace.state
        self._events: dict[tuple[int, int], list[AnyEvent] | None] = {}
        self._changes: dict[tuple[str, str, tuple[str, ...]], FixDiff] = {}
        self._removals: dict[tuple[str, str], list[Finding]] = {}

    def change(self, before: str, after: str, keys: Iterable[str]) -> FixDiff:
        """Between two trees; where either is not kept, as the log has the calls with these keys."""
        wanted = before, after, tuple(keys)
        if wanted not in self._changes:
            edits = self._tree_edits(before, after)
            calls = [e for e in map(self._workspace.evidence, wanted[2]) if isinstance(e, CallFinished)]
            unseen = CHANGING if edits is None else OUTSIDE_FILES
            commands = [e.command or c.command for c in calls if not c.edits for e in _effects(c) if e.kind in unseen]
            if edits is None:
                edits = [edit for call in calls for edit in call.edits or _named_edits(call) if edit.path[:1] != "/"]
            named = tuple(one_line(mask(command)) for command in dict.fromkeys(commands) if command)
            self._changes[wanted] = FixDiff(_stored(edits), named[-MAX_FILES:])
        return self._changes[wanted]

    def ending(self, sighting: Sighting, check: Check, point: Point, tried: Sequence[FixDiff], known: Signs) -> Ending:
        """`check` is the covering check that passed, at `point`. `known` is what counting made of it."""
        signs, change, words = self._signs(sighting, check, point)
        if why_it_ended(signs) == "fixed" and sighting.gone:
            # What came after it had stopped failing was for the other failures.
            signs, change, words = self._signs(sighting, check, sighting.gone)
            signs = Signs() if signs.stashed else signs._replace(unchanged=False)
        # A rollback by hand, which without tree hashes only the diffs can show.
        taken_back = signs.changed and not change.commands and has_effect(*tried) and not has_effect(*tried, change)
        went_back = signs.went_back or known.went_back or (taken_back and not signs.removed)
        bent = known.bent or sighting.bent or _only_its_test(sighting, change)
        why = why_it_ended(signs._replace(went_back=went_back, bent=bent))
        return Ending(why, change, words) if why == "fixed" else Ending(why)

    def _signs(self, sighting: Sighting, check: Check, end: Point) -> tuple[Signs, FixDiff, str]:
        """With what changed, and the agent's words for it. It stops at the first sign that settles the matter."""
        events, start = self._between(sighting.last.seq, end.seq), sighting.last.tree
        if events is None:
            return Signs(), FixDiff(), ""
        stashes = [e.kind for event in events for e in _effects(event) if e.kind in ("stash", "unstash")]
        signs = Signs(stashed=stashes[-1:] == ["stash"], went_back=self._is_older(end.tree, sighting))
        if any(signs):
            return signs, FixDiff(), ""
        if (again := _back_at_first_failure(events, sighting)) is not None:
            events, start = events[again:], sighting.first.tree
        elif check.kind == "person" and (restores := [e for e in events if isinstance(e, Restored) and e.target]):
            # A problem's way back is before its first fix, and so before it was first seen.
            events, start = events[events.index(restores[-1]) + 1 :], restores[-1].tree
        calls = [e for e in events if isinstance(e, CallFinished) and any(s.kind in CHANGING for s in _effects(e))]
        change = self.change(start, end.tree, [call.key for call in calls[-50:]])
        signs = Signs(
            went_back=_rolled_back(events, change, bool(start and end.tree)),
            removed=sighting.failure.id not in check.passed and self._removed(sighting, start, end.tree, calls),
            changed=bool(change.edits or change.commands),
        )
        if any(signs):
            return signs, change, _words(events, calls)
        if start and end.tree:
            same_files = end.tree in (start, sighting.last.tree_after) or self._tree_edits(start, end.tree) == []
        else:
            touched = (path for event in events if isinstance(event, TreeChanged) for path in event.touched)
            same_files = all(map(is_artefact, touched)) and not any(map(_hands_over, events))
        same_run = not calls and not any(map(_builds, events[:-1])) and end.command == sighting.last.command
        # CI runs on what was pushed, so the working tree does not show whether its files were the same.
        return Signs(unchanged=same_files and same_run and check.tool != ci.TOOL and check.kind != "person"), change, ""

    def _between(self, start: int, end: int) -> list[AnyEvent] | None:
        """Up to the check at `end`, without what its call did afterwards. None where it is too much to be one fix."""
        if (start, end) not in self._events:
            events = list(islice(self._workspace.journal.events(after=start), min(end - start, MAX_EVENTS)))
            # Other worktrees take numbers in between.
            while events and self._workspace.journal.seq_of(events[-1].key) > end:
                events.pop()
            last = events[-1] if events and self._workspace.journal.seq_of(events[-1].key) == end else None
            if isinstance(last, CallFinished):
                checks = [number for number, deed in enumerate(last.deeds) if isinstance(deed, Check)]
                events[-1] = replace(last, deeds=last.deeds[: checks[-1]])
            self._events[start, end] = events if last or start == end else None
        return self._events[start, end]

    def _is_older(self, tree: str, sighting: Sighting) -> bool:
        passed, failed = (self._state.checkpoint_of.get(t) for t in (tree, sighting.first.tree))
        kept = self._state.checkpoints
        return bool(passed and failed and tree != sighting.last.tree and kept[passed].created < kept[failed].created)

    def _snapshots(self, *trees: str) -> list[str]:
        snapshots = [self._workspace.snapshot_of(tree) for tree in trees]
        return snapshots if all(snapshots) else []

    def _tree_edits(self, before: str, after: str) -> list[Edit] | None:
        if not (snapshots := self._snapshots(before, after)):
            return None
        old, new = snapshots
        try:
            paths = [path for path in self._workspace.changed_paths(old, new) if not is_artefact(path)]
            paths = sorted(paths, key=lambda path: not is_product(path))[:MAX_FILES]
            files = parse(self._workspace.patch(old, new, paths)) if paths else []
        except SupervisorError:
            return None
        edits = {file.path: Edit(file.path, file.kind, file.diff) for file in files}
        return [edits.get(path) or Edit(path) for path in paths]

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
        from supervisor.analysis.inspection import inspect

        if (before, after) not in self._removals:
            if not (snapshots := self._snapshots(before, after)):
                return None
            old, new = snapshots
            try:
                paths = sorted(
                    self._workspace.changed_paths(old, new), key=lambda path: (path != own, not is_test(path))
                )
                files = self._workspace.files_between(old, new, paths[: 5 * MAX_FILES])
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
    return [deed for deed in event.deeds if isinstance(deed, Effect)] if isinstance(event, CallFinished) else []


def _hands_over(event: AnyEvent) -> bool:
    """To a person or a sub-agent, who may change what this log does not show."""
    return isinstance(event, Prompted) or (isinstance(event, CallFinished) and event.action == "delegate")


def _builds(event: AnyEvent) -> bool:
    """A build changes files that no tree holds."""
    return isinstance(event, CallFinished) and any(deed.kind == "build" for deed in event.deeds)


def _only_its_test(sighting: Sighting, change: FixDiff) -> bool:
    """Counting knows only its own task's failures, and the memory also those of earlier ones."""
    failure = sighting.failure
    if sighting.check.kind != "test" or is_diagnostic(failure) or change.commands or not change.edits:
        return False
    own = (failure.path,) if failure.path else ()
    return all(is_test(path) and within(path, own) for path in change.paths)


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
    return next((one_line(shareable(head(e.text, 5000)), 600) for e in reversed(before) if isinstance(e, Said)), "")


def _stored(edits: list[Edit]) -> tuple[Edit, ...]:
    """Masked, and cut at the end of a line."""
    stored, room = [], MAX_DIFF
    for edit in edits[-MAX_FILES:]:
        diff = shareable(head(edit.diff, room + 5000)) if room else ""
        if len(diff) > room or len(edit.diff) > room:
            diff, room = diff[: diff.rfind("\n", 0, room) + 1] + "\\ the rest is cut", 0
        room = max(room - len(diff), 0)
        stored.append(Edit(plain(edit.path), edit.kind, diff))
    return tuple(stored)
