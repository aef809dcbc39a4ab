"""The history as the pane shows it."""

import copy

from msgspec import Struct

from supervisor.rules.state import Checkpoint
from supervisor.tree.types import Snapshot
from supervisor.workspace.workspace import Workspace


class Outline(Struct, frozen=True):
    checkpoints: list[Checkpoint]  # copies, since another thread will draw them
    current: str  # the snapshot of the files as they are


def outline(workspace: Workspace, current: Snapshot) -> Outline:
    return Outline(copy.deepcopy(list(workspace.state.checkpoints.values())), current.id)
