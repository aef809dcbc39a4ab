"""Keeps the tree's states: follows its changes, and turns snapshots into checkpoints."""

import re
import time
from collections.abc import Callable, Collection

from supervisor.errors import BadInput, Refused
from supervisor.events import Checkpointed, CheckpointFailed, Reason, TreeChanged
from supervisor.masking import mask
from supervisor.places import Places
from supervisor.rules.queries import checkpoint_at, focus
from supervisor.rules.state import Checkpoint
from supervisor.text import one_line
from supervisor.tree.store import Store
from supervisor.tree.types import Restore, Snapshot
from supervisor.workspace.recorder import Recorder
from supervisor.workspace.tree_timeline import TreeTimeline, changed_at

MAX_FILES_LISTED = 1000


class Checkpointer:
    def __init__(self, places: Places, recorder: Recorder) -> None:
        self.places, self.recorder = places, recorder
        self.store = Store(places)
        self.timeline = TreeTimeline()
        self.current: Snapshot | None = None
        self.interrupted: Restore | None = None
        self.own_session = time.strftime("refactor-%Y%m%d-%H%M%S", time.gmtime())  # until an agent shows up
        self._opened = False
        self._commit: tuple[str, Snapshot | None] | None = None

    @property
    def session(self) -> str:
        return focus(self.recorder.state).session or self.own_session

    def require_git(self) -> None:
        if not self.places.in_git:
            raise Refused("checkpoints need a git repository", "run `git init`")

    def open(self, progress: Callable[[int, int], None] | None = None) -> None:
        """The slow part of the first snapshot. It records nothing, so it may run on a thread of its own."""
        self.require_git()
        if not self._opened:
            self.interrupted = self.store.open()
            self._opened = True
        if progress:
            self.store.snapshot(progress=progress)

    def refresh(self, hints: Collection[str] = (), *, full: bool = True, ours: bool = False) -> Snapshot:
        """Look at the tree, and record how it changed. `ours` is for what a restore wrote."""
        self.open()
        now, before = time.time(), self.current
        snapshot = self.current = self.store.snapshot(hints, full=full or before is None)
        if before is None:
            touched = self._touched(self._last_known(), snapshot)
            self.timeline.start(snapshot, now)
        else:
            touched = self._touched(before, snapshot)
            self.timeline.add(snapshot, touched, now)
        if snapshot.tree != self.recorder.state.tree:
            self.recorder.add(
                TreeChanged(tree=snapshot.tree, touched={} if ours else touched, unwatched=before is None)
            )
        return snapshot

    def try_refresh(self, hints: Collection[str] = (), *, full: bool = True) -> Snapshot | None:
        """For when nobody asked: a failure shows on screen, and counting goes on."""
        if not self.places.in_git:
            return None
        try:
            return self.refresh(hints, full=full)
        except Refused as error:
            self.failed(error)
            return None

    def failed(self, error: Refused) -> None:
        if self.recorder.state.checkpoint_failure != error.cause:
            self.recorder.add(CheckpointFailed(cause=error.cause))

    def checkpoint(self, snapshot: Snapshot, reason: Reason, label: str = "", session: str = "") -> Checkpoint:
        """An unchanged tree adds a mark to the checkpoint that it has."""
        state = self.recorder.state
        name = one_line(mask(label), 80) if reason == "request" else ""
        slug = re.sub(r"[^a-z0-9]+", "-", mask(label).lower()).strip("-")[:40].strip("-") or reason
        known = checkpoint_at(state, snapshot.tree)
        checkpoint_id = known.id if known else f"checkpoint-{state.checkpoints_made:03}-{slug}"
        before = None if known else next(reversed(state.checkpoints.values()), None)
        changed = self.store.changed_paths(before.snapshot, snapshot.id) if before else []
        if known is None or known.snapshot != snapshot.id:
            self.store.keep(checkpoint_id, snapshot.id)
        self.recorder.add(
            Checkpointed(
                session=session or self.session,
                id=checkpoint_id,
                reason=reason,
                name=name,
                tree=snapshot.tree,
                snapshot=snapshot.id,
                branch=snapshot.head.branch,
                commit=snapshot.head.commit,
                files_changed=tuple(changed[:MAX_FILES_LISTED]),
                skipped=tuple(snapshot.skipped)[:MAX_FILES_LISTED],
            )
        )
        return self.recorder.state.checkpoints[checkpoint_id]

    def try_checkpoint(self, snapshot: Snapshot | None, reason: Reason, label: str = "", session: str = "") -> None:
        try:
            if snapshot:
                self.checkpoint(snapshot, reason, label, session)
        except Refused as error:
            self.failed(error)

    def last_commit(self) -> Snapshot | None:
        commit = self.current.head.commit if self.current else ""
        if commit and (self._commit is None or self._commit[0] != commit):
            self._commit = commit, self.store.from_commit()
        return self._commit[1] if commit and self._commit else None

    def forget_unkept(self) -> None:
        """After a `gc`, only checkpoints are sure to be in the store."""
        self._commit = None
        self.current = self.store.snapshot()
        self.timeline.start(self.current, time.time())

    def find(self, wanted: str) -> Checkpoint:
        """By id, with or without `checkpoint-`; by number; or by the name that a person gave it."""
        short = wanted.removeprefix("checkpoint-")
        for checkpoint in reversed(self.recorder.state.checkpoints.values()):
            number = checkpoint.id.split("-")[1]
            by_number = short.isascii() and short.isdigit() and short.zfill(len(number)) == number
            if checkpoint.id == f"checkpoint-{short}" or by_number or wanted in checkpoint.names:
                return checkpoint
        raise BadInput(f"there is no checkpoint {one_line(wanted, 80)}", "`supervisor checkpoints` lists them")

    def _last_known(self) -> Snapshot | None:
        """What to compare with after a time without watching."""
        newest = max(self.recorder.state.checkpoints.values(), key=lambda checkpoint: checkpoint.at, default=None)
        if newest:
            try:
                return self.store.load(newest.snapshot)
            except Refused:
                pass
        return self.last_commit()

    def _touched(self, before: Snapshot | None, after: Snapshot) -> dict[str, float]:
        if before is None or before.tree == after.tree:
            return {}
        return {path: changed_at(self.places.root, path) for path in self.store.changed_paths(before.id, after.id)}
