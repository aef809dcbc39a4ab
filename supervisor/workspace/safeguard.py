"""Saves what a call can overwrite, while its hook holds it."""

from supervisor.events import CallStarted
from supervisor.rules.agent_steps import reach_of
from supervisor.workspace.checkpointer import Checkpointer
from supervisor.workspace.step_maker import with_targets
from supervisor.workspace.workspace import Workspace


class Safeguard:
    def __init__(self, workspace: Workspace, checkpointer: Checkpointer) -> None:
        self._workspace, self._checkpointer = workspace, checkpointer

    def has_work_before(self, call: CallStarted) -> bool:
        """From any thread. An edit seldom has to wait: the watcher has mostly seen its file already."""
        reach, workspace = reach_of(call), self._workspace
        if reach is None or workspace.current is None:
            return False
        if call.action == "edit" and not reach.anywhere:
            return not workspace.store.has_saved(with_targets(workspace.places.root, reach.named))
        return reach.anywhere or bool(reach.named)

    def before(self, call: CallStarted, since: float) -> None:
        """`since` is when the call was ready to run."""
        reach, checkpointer = reach_of(call), self._checkpointer
        if reach is None or self._workspace.current is None:
            return
        if self.has_work_before(call):
            named = with_targets(self._workspace.places.root, reach.named)
            if call.action == "edit" and not reach.anywhere:
                checkpointer.try_refresh(named, full=False)
            elif checkpointer.scanned_at < since:
                checkpointer.try_refresh()
        checkpointer.steps.about_to_run(call)
