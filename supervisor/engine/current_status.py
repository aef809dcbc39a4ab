"""The answer to `status`. It is apart from the other commands, so that a status line loads none of what they need."""

from typing import Any

from supervisor.engine.engine import Engine
from supervisor.engine.status_json import status_record, worktree_records
from supervisor.outgoing import shareable_json


def current_status(engine: Engine) -> dict[str, Any]:
    engine.catch_up(wait=False)
    if not engine.resident and engine.state.gates:
        engine.checkpointer.try_refresh()  # a gate is stale once the files differ
    interrupted = engine.workspace.store.interrupted() if engine.places.in_git else None
    extras = {
        "running": engine.resident,
        "checkpoints": engine.places.in_git,
        "interrupted": interrupted is not None,
        "worktrees": worktree_records(engine.follower.directory, engine.places),
    }
    # An agent can read it, over MCP or from the command line.
    return dict(shareable_json(status_record(engine.view()) | extras | {"warnings": engine.warnings()}))
