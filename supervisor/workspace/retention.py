"""What the store gives up, and when: waste, then old steps, then old checkpoints. A live session's stay."""

import time
from bisect import bisect_left
from contextlib import suppress

from supervisor.errors import Refused
from supervisor.events import Noticed, Pruned
from supervisor.rules.state import Checkpoint, State
from supervisor.text import count
from supervisor.workspace import removed_worktrees
from supervisor.workspace.checkpointer import Checkpointer
from supervisor.workspace.lost_checkpoints import find_lost, mark_as_told
from supervisor.workspace.recorder import checkpoint_file
from supervisor.workspace.steps import drop_steps
from supervisor.workspace.workspace import Workspace

LIVE_FOR = 86400.0
MAX_AGE = 30 * 86400.0
MAX_BYTES = 2 * 1024**3
MAX_WASTE = 16 * 1024**2
LOOK_EVERY = 3600.0
WORTHWHILE = 0.01  # of the excess; checkpoints that would free less than this stay


class Retention:
    def __init__(self, workspace: Workspace, checkpointer: Checkpointer) -> None:
        self._workspace, self._checkpointer, self._store = workspace, checkpointer, workspace.store
        self._next_look = 0.0
        self._packed_size = 0
        self.announcement = ""  # of checkpoints that went early

    def tend(self) -> None:
        """For a running engine, whenever it is idle."""
        if time.monotonic() >= self._next_look:
            self._next_look = time.monotonic() + LOOK_EVERY
            self._store.drop_waste()  # also what an earlier run left
            self._prune(always_gc=False)
        elif self._store.waste > MAX_WASTE:
            self._store.drop_waste()

    def gc(self) -> tuple[int, int]:
        """Also reads the whole store, and mends it. Returns how many checkpoints went, and the bytes freed."""
        before = self._store.size()
        self._store.mend(read_again=True)
        lost = find_lost(self._workspace.places, self._workspace.state)
        gone = [checkpoint for checkpoint, paths in lost if not paths]
        self._drop(gone, "the store is damaged")
        steps = self._workspace.state.agent_steps.values()
        damage = self._store.damage(snapshot for step in steps for snapshot in (step.before, step.after))
        drop_steps(self._workspace, [step for step in steps if [] in (damage.get(step.before), damage.get(step.after))])
        mark_as_told(self._workspace.places, lost)
        return len(gone) + self._prune(always_gc=True), max(before - self._store.size(), 0)

    def _prune(self, *, always_gc: bool) -> int:
        now = time.time()
        old = _ended_sessions(self._workspace.state, now)
        expired = [checkpoint for at, group in old if now - at > MAX_AGE for checkpoint in group]
        self._drop(expired)
        stale = self._drop_steps(now, MAX_AGE)
        trees = removed_worktrees.expire(self._workspace, MAX_AGE)
        # A store that its live checkpoints keep over the limit is not packed again until it has grown.
        if always_gc or expired or stale or trees or self._store.size() > max(MAX_BYTES, 1.25 * self._packed_size):
            self._collect()
        elif self._packed_size:
            return 0  # what is over the limit may be waste
        if self._store.size() > MAX_BYTES and (dropped := self._drop_steps(now, LIVE_FOR, removed_too=True)):
            self._announce(f"Dropped {count(dropped, 'step')} early: {_too_large()}")
            self._collect()
        if self._store.size() > MAX_BYTES and (dropped := removed_worktrees.thin_out(self._workspace, LIVE_FOR)):
            self._announce(f"Dropped {count(dropped, 'checkpoint')} of removed worktrees early: {_too_large()}")
            self._collect()
        going = self._to_fit([group for at, group in old if now - at <= MAX_AGE])
        if going:
            self._drop(going, _too_large())
            self._collect()
        return len(expired) + len(going)

    def _drop_steps(self, now: float, age: float, *, removed_too: bool = False) -> int:
        """Those of the sessions that have not been active for this long."""
        state = self._workspace.state
        active = {name: session.at for name, session in state.sessions.items()}
        old = [step for step in state.agent_steps.values() if now - max(step.at, active.get(step.session, 0)) > age]
        drop_steps(self._workspace, old)
        return len(old) + (removed_worktrees.drop_steps(self._workspace, age) if removed_too else 0)

    def _to_fit(self, sessions: list[list[Checkpoint]]) -> list[Checkpoint]:
        """As few of the oldest sessions' as will do. One that a person named stays."""
        excess = self._store.size() - MAX_BYTES
        groups = [[checkpoint for checkpoint in group if not checkpoint.names] for group in sessions]

        def freed_by(number: int) -> int:
            return self._store.held_only_by(checkpoint.id for group in groups[:number] for checkpoint in group)

        if excess <= 0 or not any(groups) or (most := freed_by(len(groups))) < WORTHWHILE * excess:
            return []
        number = bisect_left(range(len(groups)), min(excess, most), key=freed_by)
        return [checkpoint for group in groups[:number] for checkpoint in group]

    def _drop(self, checkpoints: list[Checkpoint], why_early: str = "") -> None:
        if not checkpoints:
            return
        ids = tuple(checkpoint.id for checkpoint in checkpoints)
        # The journal first: a checkpoint that it still lists must be restorable.
        self._workspace.record(Pruned(ids=ids))
        self._store.drop(ids)
        for checkpoint in checkpoints:
            with suppress(Refused):
                self._workspace.recorder.files.remove(checkpoint_file(checkpoint))
        if why_early:
            span = ids[0] if len(ids) == 1 else f"{ids[0]} to {ids[-1]}"
            self._announce(f"Dropped {count(len(ids), 'checkpoint')} early ({span}): {why_early}")

    def _announce(self, text: str) -> None:
        self.announcement = text
        self._workspace.record(Noticed(rule="pruned", text=text))

    def _collect(self) -> None:
        self._store.gc()
        self._checkpointer.forget_unkept()
        self._packed_size = self._store.size()


def _too_large() -> str:
    return f"the store is over {MAX_BYTES / 1024**3:g} GB"


def _ended_sessions(state: State, now: float) -> list[tuple[float, list[Checkpoint]]]:
    """Oldest first, each with the time that it was last active. A checkpoint goes with its last user."""
    active = {name: session.at for name, session in state.sessions.items()}
    for checkpoint in state.checkpoints.values():
        active[checkpoint.session] = max(active.get(checkpoint.session, 0), checkpoint.created)
    groups: dict[float, list[Checkpoint]] = {}
    for checkpoint in state.checkpoints.values():
        if not (state.stabilization and state.stabilization.base == checkpoint.id):
            groups.setdefault(max(checkpoint.at, *(active.get(user, 0) for user in checkpoint.users)), []).append(
                checkpoint
            )
    return [(at, groups[at]) for at in sorted(groups) if now - at > LIVE_FOR]
