"""Which checkpoints go, and when. Those of a live session never do."""

import time

from supervisor.events import Pruned
from supervisor.rules.state import Checkpoint, State
from supervisor.workspace.checkpointer import Checkpointer
from supervisor.workspace.recorder import checkpoint_file
from supervisor.workspace.workspace import Workspace

LIVE_FOR = 86400.0
MAX_AGE = 30 * 86400.0
MAX_BYTES = 2 * 1024**3


def prune(workspace: Workspace, checkpointer: Checkpointer, *, always_gc: bool) -> tuple[int, int]:
    """Returns how many checkpoints went, and the bytes freed."""
    now = time.time()
    old = _ended_sessions(workspace.state, now)
    going = [checkpoint for at, group in old if now - at > MAX_AGE for checkpoint in group]
    left = [group for at, group in old if now - at <= MAX_AGE]
    freed = _drop(workspace, checkpointer, going) if going or always_gc else 0
    while left and workspace.store.size() > MAX_BYTES:
        # Half at a time: what one session frees is only known after a gc.
        half = [checkpoint for group in left[: (len(left) + 1) // 2] for checkpoint in group]
        left, going = left[(len(left) + 1) // 2 :], going + half
        freed += _drop(workspace, checkpointer, half)
    return len(going), freed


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


def _drop(workspace: Workspace, checkpointer: Checkpointer, checkpoints: list[Checkpoint]) -> int:
    if checkpoints:
        # The journal first: a checkpoint that it still lists must be restorable.
        workspace.record(Pruned(ids=tuple(checkpoint.id for checkpoint in checkpoints)))
        workspace.store.drop([checkpoint.id for checkpoint in checkpoints])
        for checkpoint in checkpoints:
            workspace.recorder.files.remove(checkpoint_file(checkpoint))
    freed = workspace.store.gc()
    checkpointer.forget_unkept()
    return freed
