"""Runs the analysis over the diff since the task, or stabilization, began."""

from collections.abc import Collection
from typing import Literal

from supervisor.analysis.inspection import inspect
from supervisor.events import Finding, Inspected
from supervisor.rules import stabilization
from supervisor.rules.queries import focus, open_tracks, snapshot_at
from supervisor.rules.state import State, Task
from supervisor.tree.store import Store
from supervisor.workspace.checkpointer import Checkpointer

TASK_RULES = ("syntax", "test-removed", "test-written")
MAX_FILES = 500
MAX_FINDINGS = 200
Files = dict[str, tuple[bytes | None, bytes | None]]


def files_between(store: Store, before: str, after: str, paths: Collection[str]) -> Files:
    old, new = (store.read(snapshot, paths) if paths else {} for snapshot in (before, after))
    return {path: (old.get(path), new.get(path)) for path in paths}


def task_base(checkpointer: Checkpointer, task: Task) -> tuple[str, str]:
    """The snapshot that the task's changes are measured from, and what to call it."""
    checkpoints = checkpointer.recorder.state.checkpoints
    if task.start and task.start.checkpoint in checkpoints:
        return checkpoints[task.start.checkpoint].snapshot, task.start.checkpoint
    if commit := checkpointer.last_commit():
        return commit.id, "the last commit"
    first = next((checkpoints[mark.checkpoint] for mark in task.marks if mark.checkpoint in checkpoints), None)
    return (first.snapshot, first.id) if first else ("", "")


class Inspector:
    def __init__(self, checkpointer: Checkpointer) -> None:
        self.checkpointer = checkpointer
        self._done: dict[str, object] = {}

    def run(self) -> None:
        state, current = self.checkpointer.recorder.state, self.checkpointer.current
        if current is None:
            return
        task, mode = focus(state), state.stabilization
        # A test written in this task and then deleted is in neither end of the task's diff.
        bases = {_where_it_failed(state, task): ("test-removed",), task_base(self.checkpointer, task)[0]: TASK_RULES}
        self._inspect("task", task.id, bases, task.findings, task.session)
        if mode and mode.base in state.checkpoints:
            bases = {state.checkpoints[mode.base].snapshot: stabilization.RULES}
            self._inspect("stabilization", mode.at, bases, mode.findings, task.session)

    def _inspect(
        self,
        since: Literal["task", "stabilization"],
        owner: float,
        bases: dict[str, tuple[str, ...]],
        known: tuple[Finding, ...],
        session: str,
    ) -> None:
        assert self.checkpointer.current
        store, current = self.checkpointer.store, self.checkpointer.current
        inputs = (owner, bases, current.tree)
        if self._done.get(since) == inputs:
            return
        self._done[since] = inputs
        found: dict[str, Finding] = {}
        for base, rules in bases.items():
            paths = store.changed_paths(base, current.id) if base and base != current.id else []
            for finding in inspect(files_between(store, base, current.id, paths[:MAX_FILES]), rules):
                found[finding.id] = finding
            if len(paths) > MAX_FILES:
                found[""] = Finding("unread", "", f"only {MAX_FILES} of {len(paths)} files were read", certain=False)
        findings = tuple(found.values())[:MAX_FINDINGS]
        if findings != known:
            self.checkpointer.recorder.add(Inspected(session=session, since=since, findings=findings))


def _where_it_failed(state: State, task: Task) -> str:
    tree = next((track.first_tree for track in open_tracks(task) if track.kind == "test"), "")
    return snapshot_at(state, tree)
