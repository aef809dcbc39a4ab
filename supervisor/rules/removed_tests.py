"""`test-removed`: a failing test that was deleted or skipped is not fixed."""

from supervisor.events import CallFinished, Check, Event, Failure, Finding, Inspected
from supervisor.rules.counting import is_probe
from supervisor.rules.covers import names_test
from supervisor.rules.queries import short_name, task_of
from supervisor.rules.raising import raise_alert
from supervisor.rules.rule import Rule
from supervisor.rules.state import Alert, State, Task

# What the analysis looks for in all that a task has changed.
TASK_FINDINGS = ("syntax", "test-removed", "test-written")


def on_result(state: State, task: Task, call: CallFinished) -> None:
    on_findings(state, task, call.findings, call)


def on_findings(state: State, task: Task, findings: tuple[Finding, ...], event: Event) -> None:
    for finding in findings:
        if finding.rule == "test-written":
            for failure_id, removal in list(task.removed.items()):
                if removal.subject == finding.subject:
                    del task.removed[failure_id]
        elif finding.rule == "test-removed" and finding.certain:
            for failure in _failing(state, task):
                if names_test(failure, finding.subject) and _same_place(failure, finding):
                    _removed(state, task, failure, finding, event)


def on_inspected(state: State, event: Inspected) -> None:
    if event.since != "task":
        return
    task = task_of(state, event.session)
    # A removal that the tree showed and no longer shows has been put back.
    known = {f.id for f in task.findings}
    back = known - {f.id for f in event.findings}
    task.removed = {key: finding for key, finding in task.removed.items() if finding.id not in back}
    task.findings = event.findings
    for finding in event.findings:
        if finding.rule == "test-written":
            task.written.setdefault(finding.subject, state.step)
    on_findings(state, task, tuple(f for f in event.findings if f.rule == "test-removed" and f.id not in known), event)


def on_check(state: State, task: Task, call: CallFinished, check: Check) -> None:
    for failure_id in (*check.passed, *(failure.id for failure in check.failures)) if task.removed else ():
        task.removed.pop(failure_id, None)
    for failure in _failing(state, task) if check.skipped else ():
        if failure.id in check.skipped:
            _removed(state, task, failure, Finding("test-removed", failure.path, "skipped", failure.id), call)


def _failing(state: State, task: Task) -> list[Failure]:
    here = [track.failure for track in task.tracks.values() if track.open and track.kind == "test"]
    known = {track.failure.id for track in task.tracks.values()}
    return here + [o.failure for o in state.occurrences.values() if o.kind == "test" and o.failure.id not in known]


def _same_place(failure: Failure, finding: Finding) -> bool:
    """Two files may each have a test of that name. Some runners name only a package, or nothing."""
    name = failure.path.rpartition("/")[2]
    return "." not in name or name == finding.path.rpartition("/")[2]


def _removed(state: State, task: Task, failure: Failure, finding: Finding, event: Event) -> None:
    if state.reverted or state.stashed or is_probe(task, failure):
        return
    # The tasks share one tree, so each of them may see the same removal.
    removals = [pair for other in state.tasks.values() for pair in other.removed.items()]
    known = any(failure.id == failure_id or finding.id == removal.id for failure_id, removal in removals)
    task.removed.setdefault(failure.id, finding)
    if not known:
        how = "skipped" if finding.detail.startswith("skipped") else "deleted"
        reason = f"A failing test was {how}: {short_name(failure)}"
        raise_alert(state, task, Alert("test-removed", reason, 1, (failure,)), event)


RULE = Rule({Inspected: on_inspected}, before_steps=on_result, before_count=on_check)
