"""All that a search needs from the engine."""

from msgspec import Struct

from supervisor.rules.state import Task
from supervisor.workspace.checkpointer import Checkpointer
from supervisor.workspace.workspace import Workspace


class Case(Struct, frozen=True):
    pass


def case_of(workspace: Workspace, checkpointer: Checkpointer, task: Task) -> Case:
    raise NotImplementedError
