"""The checkpoints that a damaged store can no longer restore whole, and which of them the person knows of."""

import os
from contextlib import suppress
from pathlib import Path

from supervisor.places import Places
from supervisor.rules.state import Checkpoint, State
from supervisor.tree.store import Store

Lost = list[tuple[Checkpoint, list[str]]]  # each with its lost files; none where all of it is lost


def find_lost(places: Places, state: State) -> Lost:
    damage = Store(places).damage(checkpoint.snapshot for checkpoint in state.checkpoints.values())
    return [(one, damage[one.snapshot]) for one in state.checkpoints.values() if one.snapshot in damage]


def mark_as_told(places: Places, lost: Lost) -> None:
    """They are kept for their other files, and are no longer a problem that anyone can do something about."""
    with suppress(OSError):
        _file(places).write_text("".join(f"{_line(*pair)}\n" for pair in lost if pair[1]))


def untold(places: Places, lost: Lost) -> Lost:
    told = _file(places).read_text(errors="replace").splitlines() if os.path.isfile(_file(places)) else []
    return [pair for pair in lost if _line(*pair) not in told]


def _line(checkpoint: Checkpoint, paths: list[str]) -> str:
    return f"{checkpoint.snapshot} {len(paths)}"


def _file(places: Places) -> Path:
    return Path(places.own, "known-damage")
