"""The agent's steps."""

from typing import Any

from supervisor.workspace.workspace import Workspace


def step_records(workspace: Workspace) -> list[dict[str, Any]]:
    raise NotImplementedError


def around_step(workspace: Workspace, wanted: str) -> tuple[str, str] | None:
    """The snapshots just before and just after the step with this id. None if `wanted` names no step."""
    raise NotImplementedError
