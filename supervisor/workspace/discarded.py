"""Work that a command of the agent discarded."""

from supervisor.rules.state import Task
from supervisor.workspace.workspace import Workspace


def what_went(workspace: Workspace, task: Task) -> tuple[str, tuple[str, ...]]:
    """The id of the checkpoint or step that still has it, and its paths."""
    raise NotImplementedError
