"""Follows the tree's changes, and turns snapshots into checkpoints."""

import errno
import re
import time
from collections.abc import Callable, Collection
from contextlib import suppress

from supervisor.errors import Refused
from supervisor.events import Checkpointed, CheckpointFailed, CheckpointReason, TreeChanged
from supervisor.masking import mask
from supervisor.rules.queries import checkpoint_at, focus
from supervisor.rules.state import Checkpoint
from supervisor.text import one_line
from supervisor.tree.types import Snapshot
from supervisor.workspace.step_maker import StepMaker
from supervisor.workspace.throttle import Throttle
from supervisor.workspace.tree_timeline import TreeTimeline, changed_at
from supervisor.workspace.workspace import Workspace

MAX_FILES_LISTED = 1000


class Checkpointer:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.timeline = TreeTimeline()
        self.throttle = Throttle(workspace.places.root)
        self.steps = StepMaker(workspace)
        self.scanned_at = 0.0  # when the last look at every file began
        self._opened = False

    def open(self, on_count: Callable[[int, int], None] | None = None) -> None:
        """The slow part of the first snapshot. It records nothing, so it may run on a thread of its own."""
        self._workspace.require_git()
        if not self._opened:
            self._workspace.interrupted = self._workspace.store.open()
            self._opened = True
        if on_count:
            self._workspace.store.snapshot(on_count=on_count)

    def refresh(self, hints: Collection[str] = (), *, full: bool = True, ours: bool = False) -> Snapshot:
        """Look at the tree, and record how it changed. `ours` is for what a restore wrote."""
        self.open()
        now, before = time.time(), self._workspace.current
        full = full or before is None
        snapshot = self._workspace.current = self._snapshot(hints, full)
        self.throttle.waiting = set() if full else self.throttle.waiting.difference(hints)
        if full:
            self.scanned_at, self.steps.behind = now, False
        if before is None:
            known, since = self._last_known()
            touched = self._touched(known, snapshot)
            self.steps.begin(known, since, snapshot, touched)
            self.timeline.start(snapshot, now)
        else:
            touched = self._touched(before, snapshot)
            self.steps.saw(before, snapshot, touched, ours=ours)
            self.timeline.add(snapshot, touched, now, whole=not self.throttle.waiting)
            self.timeline.keep_only(self._workspace.store.is_lent)
        if snapshot.tree != self._workspace.state.tree:
            self._workspace.record(
                TreeChanged(tree=snapshot.tree, touched={} if ours else touched, unwatched=before is None)
            )
        if before is None:
            self.steps.settle(wait=False)
        return snapshot

    def try_refresh(self, hints: Collection[str] = (), *, full: bool = True) -> Snapshot | None:
        """For when nobody asked: a failure shows on screen, and counting goes on."""
        if not self._workspace.places.in_git:
            return None
        try:
            return self.refresh(hints, full=full)
        except Refused as error:
            self.failed(error)
            return None

    def failed(self, error: Refused) -> None:
        if self._workspace.state.checkpoint_failure != error.cause:
            self._workspace.record(CheckpointFailed(cause=error.cause))

    def checkpoint(
        self, snapshot: Snapshot, reason: CheckpointReason, label: str = "", session: str = ""
    ) -> Checkpoint:
        """An unchanged tree adds a mark to the checkpoint that it has."""
        state = self._workspace.state
        name = one_line(mask(label), 80) if reason == "request" else ""
        slug = re.sub(r"[^a-z0-9]+", "-", mask(label).lower()).strip("-")[:40].strip("-") or reason
        known = checkpoint_at(state, snapshot.tree)
        checkpoint_id = known.id if known else f"checkpoint-{state.checkpoints_made:03}-{slug}"
        before = None if known else next(reversed(state.checkpoints.values()), None)
        kept = self._workspace.store.keep(checkpoint_id, snapshot.id, sync=reason == "request")
        changed = self._changed(before.snapshot, snapshot.id) if before else []
        self._workspace.record(
            Checkpointed(
                session=session or self._workspace.session_of(focus(state)),
                id=checkpoint_id,
                reason=reason,
                name=name,
                tree=snapshot.tree,
                snapshot=kept,
                branch=snapshot.head.branch,
                commit=snapshot.head.commit,
                files_changed=tuple(changed[:MAX_FILES_LISTED]),
                skipped=tuple(snapshot.skipped)[:MAX_FILES_LISTED],
            )
        )
        return self._workspace.state.checkpoints[checkpoint_id]

    def try_checkpoint(
        self, snapshot: Snapshot | None, reason: CheckpointReason, label: str = "", session: str = ""
    ) -> None:
        try:
            if snapshot:
                self.checkpoint(snapshot, reason, label, session)
        except Refused as error:
            self.failed(error)

    def forget_unkept(self) -> None:
        """After a `gc`, only checkpoints are sure to be in the store."""
        self._workspace.forget_last_commit()
        self.refresh()

    def _last_known(self) -> tuple[Snapshot | None, float]:
        """What to compare with after a time without watching, and when the files were like that."""
        state, store = self._workspace.state, self._workspace.store
        saved = [(one.at, one.snapshot) for one in state.checkpoints.values() if one.marks != ["discard"]]
        saved += [(step.at, step.after) for step in state.agent_steps.values()]
        if saved:
            at, newest = max(saved, key=lambda pair: pair[0])
            with suppress(Refused):
                return store.load(newest), at
        try:
            commit = self._workspace.last_commit()
            return commit, store.commit_time() if commit and state.writing_calls else 0.0
        except Refused:
            return None, 0.0  # as in a partial clone, which lacks the commit's files

    def _changed(self, before: str, after: str) -> list[str]:
        """That an older snapshot is damaged must not keep a new one from being saved."""
        try:
            return self._workspace.changed_paths(before, after)
        except Refused:
            return []

    def _snapshot(self, hints: Collection[str], full: bool) -> Snapshot:
        store = self._workspace.store
        try:
            return store.snapshot(hints, full=full)
        except Refused as error:
            if getattr(error.__cause__, "errno", None) not in (errno.ENOSPC, errno.EDQUOT):
                raise
        store.drop_waste(lent_too=True)
        return store.snapshot(hints, full=full)

    def _touched(self, before: Snapshot | None, after: Snapshot) -> dict[str, float]:
        if before is None or before.tree == after.tree:
            return {}
        return {path: changed_at(self._workspace.places.root, path) for path in self._changed(before.id, after.id)}
