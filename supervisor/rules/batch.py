"""`batch-failed`: the first check to fail after the agent says that a refactoring batch is complete."""

from supervisor.events import BatchMarked
from supervisor.rules.queries import short_name, task_of
from supervisor.rules.rule import Rule
from supervisor.rules.state import Alert, State, Task, Verdict


def on_marker(state: State, event: BatchMarked) -> None:
    task = task_of(state, event.session)
    task.batch, task.batch_passed = event.name, set()


def judge(state: State, task: Task, verdict: Verdict) -> Alert | None:
    check = verdict.check
    if not task.batch or verdict.back or check.kind in task.batch_passed:
        return None
    if check.outcome == "pass":
        task.batch_passed.add(check.kind)
    failures = tuple(failure for failure in check.failures if failure.id not in task.muted)
    if check.outcome != "fail" or not failures:
        return None
    name, task.batch = task.batch, ""
    reason = f"{check.kind.capitalize()} failure after batch {name}: {short_name(failures[0])}"
    return Alert("batch-failed", reason, 1, failures)


RULE = Rule({BatchMarked: on_marker}, judge=judge)
