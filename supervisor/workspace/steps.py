"""The agent's steps: what each of its calls did to the files."""

from collections.abc import Collection
from typing import Any

from supervisor.events import Pruned
from supervisor.outgoing import shareable
from supervisor.records import kiro
from supervisor.rules.state import AgentStep
from supervisor.workspace.workspace import Workspace


def agent_steps(workspace: Workspace) -> list[AgentStep]:
    """Oldest first."""
    return list(workspace.state.agent_steps.values())


def step_records(workspace: Workspace) -> list[dict[str, Any]]:
    return [
        {
            "id": step.id,
            "at": kiro.iso(step.at),
            "call_id": step.call_ids[0],
            "paths": [*step.paths, *step.copied],
            "call_ids": list(step.call_ids),
            "exact": step.exact,
            "words": shareable(step.words),
        }
        for step in agent_steps(workspace)
    ]


def drop_steps(workspace: Workspace, steps: Collection[AgentStep]) -> None:
    if steps:
        # The journal first: a step that it still lists must be restorable.
        workspace.record(Pruned(ids=tuple(step.id for step in steps)))
        for step in steps:
            workspace.store.drop_step(step.id, step.size)
