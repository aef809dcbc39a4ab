"""`test-removed`: a failing test that was deleted or skipped is not fixed."""

from supervisor.events import CallFinished, Check, Event, Failure, Finding, Inspected
from supervisor.rules import alerts
from supervisor.rules.changes import note_written
from supervisor.rules.covers import names_test
from supervisor.rules.queries import short_name, task_of, written_at
from supervisor.rules.raising import raise_alert
from supervisor.rules.rule import Rule
from supervisor.rules.state import Alert, State, Task

# What the analysis looks for in all that a task has changed.
TASK_FINDINGS = ("syntax", "test-removed", "test-written", "code-removed")

Removal = tuple[Failure, Finding]


def on_result(state: State, task: Task, call: CallFinished) -> None:
    if not call.findings:
        return
    written = [finding for finding in call.findings if finding.rule == "test-written"]
    for failure_id, removal in list(task.removed.items()):
        if any(removal.subject == finding.subject for finding in written):
            del task.removed[failure_id]
    _note_code(task, call.findings)
    _removed(state, task, _removals(state, task, call.findings), written, call)


def on_inspected(state: State, event: Inspected) -> None:
    if event.since != "task":
        return
    task = task_of(state, event.session)
    # A removal that the tree showed and no longer shows has been put back.
    known = {f.id for f in task.findings}
    back = known - {f.id for f in event.findings}
    task.removed = {key: finding for key, finding in task.removed.items() if finding.id not in back}
    task.findings = event.findings
    fresh = tuple(finding for finding in event.findings if finding.id not in known)
    written = [finding for finding in fresh if finding.rule == "test-written"]
    for finding in written:
        note_written(state, task, finding.subject)
    _note_code(task, fresh)
    _removed(state, task, _removals(state, task, fresh), written, event)


def on_check(state: State, task: Task, call: CallFinished, check: Check) -> None:
    for failure_id in (*check.passed, *(failure.id for failure in check.failures)) if task.removed else ():
        task.removed.pop(failure_id, None)
    skipped = [failure for failure in _failing(state, task) if failure.id in check.skipped] if check.skipped else []
    _removed(state, task, [(f, Finding("test-removed", f.path, "skipped", f.id)) for f in skipped], [], call)


def _note_code(task: Task, findings: tuple[Finding, ...]) -> None:
    task.code_removed.update(finding.subject for finding in findings if finding.rule == "code-removed")


def _removals(state: State, task: Task, findings: tuple[Finding, ...]) -> list[Removal]:
    lost = [finding for finding in findings if finding.rule == "test-removed" and finding.certain]
    failing = _failing(state, task) if lost else []
    return [
        (f, finding) for finding in lost for f in failing if names_test(f, finding.subject) and _same_place(f, finding)
    ]


def _failing(state: State, task: Task) -> list[Failure]:
    here = [track.failure for track in task.tracks.values() if track.open and track.kind == "test"]
    known = {track.failure.id for track in task.tracks.values()}
    return here + [o.failure for o in state.occurrences.values() if o.kind == "test" and o.failure.id not in known]


def _same_place(failure: Failure, finding: Finding) -> bool:
    """Two files may each have a test of that name. Some runners name only a package, or nothing."""
    name = failure.path.rpartition("/")[2]
    return "." not in name or name == finding.path.rpartition("/")[2]


def _removed(state: State, task: Task, removals: list[Removal], written: list[Finding], event: Event) -> None:
    """All that one call removed is one alert, or one notice where it has an innocent cause."""
    if not removals or state.reverted or state.stashed:
        return
    # The tasks share one tree, so each of them may see the same removal.
    before = [pair for other in state.tasks.values() for pair in other.removed.items()]
    alarming: list[Removal] = []
    excused: dict[str, list[Failure]] = {}
    for failure, finding in removals:
        if _is_rewritten(task, finding, removals, written):
            continue
        if excuse := _excuse(task, failure, finding):
            excused.setdefault(excuse, []).append(failure)
            _forget(state, task, failure)
            continue
        task.removed.setdefault(failure.id, finding)
        if not any(failure.id == failure_id or finding.id == removal.id for failure_id, removal in before):
            alarming.append((failure, finding))
    for excuse, failures in excused.items():
        alerts.notify(state, task, "test-removed", f"{_lead(failures, 'deleted')} {excuse}: {_names(failures)}", event)
    if alarming:
        failures = [failure for failure, _ in alarming]
        how = "skipped" if all(_is_skip(finding) for _, finding in alarming) else "deleted"
        alert = Alert("test-removed", f"{_lead(failures, how)}: {_names(failures)}", len(failures), tuple(failures))
        raise_alert(state, task, alert, event)


def _is_rewritten(task: Task, finding: Finding, removals: list[Removal], written: list[Finding]) -> bool:
    """A test under a new name took its place. That is a change to its body, and the next pass is judged as one."""
    gone = {other.id for _, other in removals if other.path == finding.path}
    if not _is_skip(finding) and len({new.id for new in written if new.path == finding.path}) >= len(gone):
        task.rewritten.add(finding.id)
    return finding.id in task.rewritten and not _is_skip(finding)


def _excuse(task: Task, failure: Failure, finding: Finding) -> str:
    if _is_skip(finding):
        return ""
    if not task.code_removed.isdisjoint(finding.uses):
        return "with the code under test"
    tried = any(track.history for track in task.tracks.values() if track.failure.id == failure.id)
    return "before any fix, by the task that wrote it" if written_at(task, failure) and not tried else ""


def _forget(state: State, task: Task, failure: Failure) -> None:
    task.tracks.pop(failure.signature, None)
    state.occurrences.pop(failure.signature, None)


def _is_skip(finding: Finding) -> bool:
    return finding.detail.startswith("skipped")


def _lead(failures: list[Failure], how: str) -> str:
    return f"A failing test was {how}" if len(failures) == 1 else f"{len(failures)} failing tests were {how}"


def _names(failures: list[Failure]) -> str:
    return short_name(failures[0]) + (f" and {len(failures) - 1} more" if len(failures) > 1 else "")


RULE = Rule({Inspected: on_inspected}, before_deeds=on_result, before_count=on_check)
