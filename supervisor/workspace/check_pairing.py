"""Pairs what a live log says with the tree: which files each check ran on, and the checkpoints that are due."""

import time
from collections.abc import Callable

from msgspec.structs import replace

from supervisor.bounded import remember
from supervisor.errors import Refused
from supervisor.events import AnyEvent, BatchMarked, Call, CallFinished, CallStarted, Check, Effect, Prompted
from supervisor.ingest.duplicates import is_recent
from supervisor.ingest.enrich import inside, writes
from supervisor.rules.agent_steps import reach_of
from supervisor.rules.bent import bent_by
from supervisor.rules.queries import task_of
from supervisor.rules.state import Task
from supervisor.tree.types import Snapshot
from supervisor.workspace.checkpointer import Checkpointer
from supervisor.workspace.step_maker import with_targets
from supervisor.workspace.workspace import Workspace

SAME_CLOCK = 10.0
MOST_COMPARED = 3
MOST_DIFFERING = 200


class CheckPairing:
    def __init__(self, workspace: Workspace, checkpointer: Checkpointer, inspect: Callable[[], None]) -> None:
        self._workspace, self._checkpointer, self._inspect = workspace, checkpointer, inspect
        self._started: dict[tuple[str, str], float] = {}
        self._last_write = 0.0

    def record_history(self, events: list[AnyEvent], positions: dict[str, bytes]) -> None:
        """What happened before we looked at the tree: no check is paired with it."""
        self._workspace.recorder.append([self._timed(event, event.at) for event in events], positions)
        self._checkpointer.steps.behind |= any(isinstance(event, CallFinished) and reach_of(event) for event in events)

    def record_live(
        self, events: list[AnyEvent], positions: dict[str, bytes], written_at: float, hints: set[str]
    ) -> None:
        """`written_at` stands in for the time of a record that has none, or none that this clock can use."""
        # A resumed session brings its past along.
        first = next((n for n, event in enumerate(events) if is_recent(event)), 0)
        if first:
            self.record_history(events[:first], {})
            events = events[first:]
        seen = self._look(events, hints)
        last_writer = max((n for n, e in enumerate(events) if isinstance(e, Call) and writes(e.deeds)), default=-1)
        batch: list[AnyEvent] = []
        latest = max((event.at for event in events), default=0.0)
        our_clock = min(abs(latest - written_at), abs(latest - time.time())) < SAME_CLOCK
        for index, event in enumerate(events):
            when = event.at if our_clock and event.at % 1 else written_at
            event = self._timed(event, when)
            later = index < last_writer
            if seen and isinstance(event, CallFinished) and self._checks_our_tree(event):
                self._workspace.recorder.append(batch)
                batch, event = [], self._paired(event, later)
            batch.append(event)
            if seen and isinstance(event, Prompted | BatchMarked):
                self._workspace.recorder.append(batch)
                batch = []
                self._mark(event, when, later)
        self._workspace.recorder.append(batch, positions)

    def _look(self, events: list[AnyEvent], hints: set[str]) -> Snapshot | None:
        calls = [e for e in events if isinstance(e, Call) and any(deed.kind != "read" for deed in e.deeds)]
        full = any(isinstance(e, Prompted | BatchMarked) for e in events) or any(c.action != "edit" for c in calls)
        full = full or any(isinstance(e, CallFinished) and e.action == "other" and reach_of(e) for e in events)
        edited = {path for call in calls if isinstance(call, CallFinished) for path in call.paths if path[:1] != "/"}
        if not (full or edited):
            return None
        hinted = hints.union(with_targets(self._workspace.places.root, edited))
        hints.clear()
        return self._checkpointer.try_refresh(hinted, full=full)

    def _checks_our_tree(self, call: CallFinished) -> bool:
        return inside(call.cwd, self._workspace.places.root) and any(isinstance(deed, Check) for deed in call.deeds)

    def _timed(self, event: AnyEvent, when: float) -> AnyEvent:
        if isinstance(event, CallStarted):
            remember(self._started, (event.session, event.call_id), when, 200)
        elif isinstance(event, CallFinished) and when:
            event = replace(event, window=(min(self._started.pop((event.session, event.call_id), when), when), when))
            if writes(event.deeds):
                self._last_write = when
        return event

    def _at(self, when: float, later: bool, own: str = "") -> Snapshot | None:
        running = (call for session in self._workspace.state.sessions.values() for call in session.running.values())
        editing = any(c.call_id != own and c.action == "edit" and is_recent(c) and writes(c.deeds) for c in running)
        return self._checkpointer.timeline.at(when, last_write=self._last_write, written_since=later or editing)

    def _paired(self, call: CallFinished, later: bool) -> CallFinished:
        start, end = call.window or (0.0, 0.0)
        first_check = next(n for n, deed in enumerate(call.deeds) if isinstance(deed, Check))
        after = self._at(end, later, call.call_id)
        if writes(call.deeds[first_check:]) or any(isinstance(d, Effect) and d.kind == "stash" for d in call.deeds):
            ran_on = None
        elif writes(call.deeds):
            ran_on = after
        else:
            ran_on = (
                None
                if self._checkpointer.timeline.edited_between(start, end)
                else self._at(start, later, call.call_id) or after
            )
        outcomes = {deed.outcome for deed in call.deeds if isinstance(deed, Check)}
        task = task_of(self._workspace.state, call.session)
        if "pass" in outcomes and task.tracks:
            self._inspect()  # a failing test that a command deleted must be known before the pass is believed
        if ran_on:
            differs = self._differs(task, ran_on)
            call = replace(call, tree=ran_on.tree, tree_after=(after or ran_on).tree, differs=differs)
        checks = [deed for deed in call.deeds if isinstance(deed, Check)]
        # Its own writes are not folded yet, so this goes by the files.
        earned = not task.removed and not any(bent_by(self._workspace.state, task, call, check) for check in checks)
        green = outcomes == {"pass"} and earned
        label = "check" if ran_on is None else "green" if green else "red" if "fail" in outcomes else "check"
        self._checkpointer.try_checkpoint(ran_on or self._workspace.current, "check", label, call.session)
        return call

    def _differs(self, task: Task, ran_on: Snapshot) -> dict[str, tuple[str, ...]]:
        """A log does not name every file that a command wrote, nor what the person edited. The snapshots do."""
        moments = sorted((track.seen for track in task.tracks.values()), key=lambda seen: -seen.serial)
        trees = {seen.tree_after or seen.tree: seen.tree for seen in moments}
        found = {}
        for tree, checked in list(trees.items())[:MOST_COMPARED]:
            if base := self._workspace.snapshot_of(tree) or self._workspace.snapshot_of(checked):
                try:
                    paths = self._workspace.changed_paths(base, ran_on.id)
                except Refused:
                    continue
                if len(paths) <= MOST_DIFFERING:
                    found[tree] = tuple(paths)
        return found

    def _mark(self, event: Prompted | BatchMarked, when: float, later: bool) -> None:
        if isinstance(event, BatchMarked):
            snapshot = self._at(when, later) or self._workspace.current
            self._checkpointer.try_checkpoint(snapshot, "batch", f"batch-{event.name}", event.session)
        else:
            self._checkpointer.try_checkpoint(self._at(when, later), "prompt", "prompt", event.session)
