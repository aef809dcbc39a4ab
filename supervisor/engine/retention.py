"""Which checkpoints go, and when. Those of a live session never do."""

import time

from supervisor.engine.keeper import Keeper
from supervisor.engine.recorder import checkpoint_file
from supervisor.events import Pruned
from supervisor.rules.state import Checkpoint, State

LIVE_FOR = 86400.0
MAX_AGE = 30 * 86400.0
MAX_BYTES = 2 * 1024**3


def prune(keeper: Keeper, *, always_gc: bool) -> tuple[int, int]:
    """Returns how many checkpoints went, and the bytes freed."""
    now = time.time()
    old = _ended_sessions(keeper.recorder.state, now)
    going = [checkpoint for at, group in old if now - at > MAX_AGE for checkpoint in group]
    left = [group for at, group in old if now - at <= MAX_AGE]
    freed = _drop(keeper, going) if going or always_gc else 0
    while left and keeper.store.size() > MAX_BYTES:
        # Half at a time: what one session frees is only known after a gc.
        half = [checkpoint for group in left[: (len(left) + 1) // 2] for checkpoint in group]
        left, going = left[(len(left) + 1) // 2 :], going + half
        freed += _drop(keeper, half)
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


def _drop(keeper: Keeper, checkpoints: list[Checkpoint]) -> int:
    if checkpoints:
        # The journal first: a checkpoint that it still lists must be restorable.
        keeper.recorder.add(Pruned(ids=tuple(checkpoint.id for checkpoint in checkpoints)))
        keeper.store.drop([checkpoint.id for checkpoint in checkpoints])
        for checkpoint in checkpoints:
            keeper.recorder.files.remove(checkpoint_file(checkpoint))
    freed = keeper.store.gc()
    keeper.forget_unkept()
    return freed
