"""The task's phase, and its status by the error protocols with the next action that each one asks for."""

from operator import attrgetter

from supervisor.events import CallFinished, Check, Event, TurnEnded
from supervisor.rules.queries import task_of
from supervisor.rules.rule import Rule
from supervisor.rules.state import State, Task, Trouble

_KIND = attrgetter("kind")
_BY_CAUSE = {
    "database": ("Database error", "Should I retry or rollback? If this is production, stop everything."),
    "service": ("Service error", "Should I restart service or rollback? Never restart production unasked."),
}


def on_result(state: State, task: Task, call: CallFinished) -> None:
    if call.status in ("denied", "interrupted"):
        return
    kinds, checks = set(map(_KIND, call.deeds)), call.checks()
    if "commit" in kinds and call.status == "ok":
        task.phase = "completion"
    elif checks:
        task.phase = "validation"
    elif "write" in kinds:
        task.phase = "execution"
    elif task.phase == "preparation" and (call.action == "read" or "read" in kinds):
        task.phase = "verification"
    if call.action == "edit":
        task.trouble = None
        if call.status == "error":
            task.trouble = Trouble("BLOCKED", f"Edit failed: {call.error}", "Re-read the file and ask. Do not guess.")
    elif checks:
        task.trouble = next(filter(None, map(_trouble, checks)), None)


def on_turn_ended(state: State, event: Event) -> None:
    task = task_of(state, event.session)
    if task.changed and trouble(state, task) is None:
        task.phase = "completion"


def trouble(state: State, task: Task) -> Trouble | None:
    if state.spending.halted:
        return Trouble("HALTED", "The budget is spent", "Extend it, or stop here.")
    if task.halted:
        return Trouble("HALTED", "The last attempt failed", "Escalate. A fresh session is recommended.")
    if broken := next((f for f in task.findings if f.rule == "syntax" and f.certain), None):
        return Trouble(
            "FAILED",
            f"Syntax error in {broken.path}:{broken.line}: {broken.detail.removeprefix(f'line {broken.line}: ')}",
            "Roll back and report.",
        )
    if task.trouble:
        return task.trouble
    if not state.reverted and (
        failed := next((track for track in task.tracks.values() if track.open and track.attempts), None)
    ):
        if failed.problem:
            return Trouble("FAILED", "It is still broken after a fix", "Have the agent reproduce it first.")
        return Trouble("FAILED", f"The {failed.kind} check fails after an edit", "Roll back and report.")
    return None


def _trouble(check: Check) -> Trouble | None:
    detail = check.failures[0].message if check.failures else check.summary
    if check.cause in _BY_CAUSE and check.outcome != "pass":
        name, question = _BY_CAUSE[check.cause]
        return Trouble("ERROR", f"{name}: {detail}", question)
    if check.outcome == "blocked":
        return Trouble(
            "BLOCKED", f"The {check.kind} check could not run: {detail}", "Halt and report. A rollback cannot help."
        )
    if check.kind == "run" and check.outcome == "fail":
        return Trouble("ERROR", f"The program crashed: {detail}", "Roll back and report.")
    return None


RULE = Rule({TurnEnded: on_turn_ended}, after_deeds=on_result)
