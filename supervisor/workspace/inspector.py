"""Runs the analysis over the diff since each active task, or stabilization, began."""

from concurrent import futures
from typing import Literal, NamedTuple

from supervisor.events import Inspected
from supervisor.progress import progress
from supervisor.rules import stabilization
from supervisor.rules.queries import active_tasks, focus, open_tracks
from supervisor.rules.removed_tests import TASK_FINDINGS
from supervisor.workspace.inspection_job import Findings, InspectionProcess, plan_job
from supervisor.workspace.workspace import Workspace

SMALL_JOB = 200_000  # bytes; a larger one goes to a process of its own
LONGEST_WAIT = 120  # seconds


class Subject(NamedTuple):
    since: Literal["task", "stabilization"]
    owner: float  # the task's id, or when stabilization began
    bases: tuple[tuple[str, tuple[str, ...]], ...]  # the snapshots to compare with, and the rules for each


class Inspector:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._process = InspectionProcess(workspace.places)
        self._done: dict[Subject, str] = {}  # to the tree that it was inspected on
        self._running: tuple[Subject, futures.Future[Findings]] | None = None

    def close(self) -> None:
        self._process.close()

    def run(self, *, wait: bool, small_only: bool = False) -> None:
        """Without `wait`, a later call records what a large job finds."""
        current = self._workspace.current
        if current is None:
            return
        self._take_result(wait)
        subjects = self._subjects()
        self._done = {subject: tree for subject, tree in self._done.items() if subject in subjects}
        for subject in subjects:
            if self._running or self._done.get(subject) == current.tree:
                continue
            self._done[subject] = current.tree
            job = plan_job(self._workspace.store, dict(subject.bases), current.id)
            if job.size <= SMALL_JOB:
                self._record(subject, job.run(self._workspace.store))
            elif not small_only:
                self._running = subject, self._process.start(job)
                self._take_result(wait)

    def _subjects(self) -> dict[Subject, tuple[str, Findings]]:
        """Each with its session, and what was last found."""
        workspace, state, found = self._workspace, self._workspace.state, {}
        for task in active_tasks(state):
            # A test written in this task and then deleted is in neither end of the task's diff.
            failed_on = next((track.first_tree for track in open_tracks(task) if track.kind == "test"), "")
            bases = {workspace.snapshot_of(failed_on): ("test-removed",), workspace.task_base(task)[0]: TASK_FINDINGS}
            found[Subject("task", task.id, tuple(bases.items()))] = task.session, task.findings
        if (mode := state.stabilization) and mode.base in state.checkpoints:
            base = state.checkpoints[mode.base].snapshot, stabilization.RULES
            found[Subject("stabilization", mode.at, (base,))] = focus(state).session, mode.findings
        return found

    def _take_result(self, wait: bool) -> None:
        if self._running is None:
            return
        subject, future = self._running
        for _ in range(LONGEST_WAIT if wait else 0):
            progress()
            if futures.wait([future], 1).done:
                break
        if future.done():
            self._running = None
            self._record(subject, future.result())

    def _record(self, subject: Subject, findings: Findings) -> None:
        session, known = self._subjects().get(subject, ("", findings))
        if findings != known:
            self._workspace.record(Inspected(session=session, since=subject.since, findings=findings))
