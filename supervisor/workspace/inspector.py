"""Runs the analysis over the diff since each active task, or stabilization, began."""

from collections.abc import Mapping

from supervisor.analysis.inspection import inspect
from supervisor.events import Finding, Inspected
from supervisor.rules import stabilization
from supervisor.rules.queries import active_tasks, focus, open_tracks
from supervisor.rules.removed_tests import TASK_FINDINGS
from supervisor.rules.state import Task
from supervisor.tree.types import Snapshot
from supervisor.workspace.workspace import Workspace

MAX_FILES = 500
MAX_FINDINGS = 200

Bases = Mapping[str, tuple[str, ...]]  # the snapshots to compare with, and the rules for each


class Inspector:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._done: dict[object, tuple[Bases, str]] = {}  # by what was inspected, the inputs

    def run(self) -> None:
        workspace, state, current = self._workspace, self._workspace.state, self._workspace.current
        if current is None:
            return
        done, self._done = self._done, {}
        for task in active_tasks(state):
            if (findings := self._if_due(task.id, self._bases(task), current, done)) not in (None, task.findings):
                workspace.record(Inspected(session=task.session, since="task", findings=findings or ()))
        if (mode := state.stabilization) and mode.base in state.checkpoints:
            bases = {state.checkpoints[mode.base].snapshot: stabilization.RULES}
            if (findings := self._if_due(("stabilization", mode.at), bases, current, done)) not in (
                None,
                mode.findings,
            ):
                workspace.record(
                    Inspected(session=focus(state).session, since="stabilization", findings=findings or ())
                )

    def _bases(self, task: Task) -> Bases:
        # A test written in this task and then deleted is in neither end of the task's diff.
        failed_on = next((track.first_tree for track in open_tracks(task) if track.kind == "test"), "")
        return {
            self._workspace.snapshot_of(failed_on): ("test-removed",),
            self._workspace.task_base(task)[0]: TASK_FINDINGS,
        }

    def _if_due(
        self, subject: object, bases: Bases, current: Snapshot, done: Mapping[object, tuple[Bases, str]]
    ) -> tuple[Finding, ...] | None:
        self._done[subject] = bases, current.tree
        if done.get(subject) == self._done[subject]:
            return None
        found: dict[str, Finding] = {}
        for base, rules in bases.items():
            paths = self._workspace.changed_paths(base, current.id) if base else []
            for finding in inspect(self._workspace.files_between(base, current.id, paths[:MAX_FILES]), rules):
                found[finding.id] = finding
            if len(paths) > MAX_FILES:
                found[""] = Finding("unread", "", f"only {MAX_FILES} of {len(paths)} files were read", certain=False)
        return tuple(found.values())[:MAX_FINDINGS]
