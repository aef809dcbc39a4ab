"""Quiet notices: worth a line in the activity, never a dialog."""

import re

from supervisor.bounded import remember
from supervisor.events import CallFinished, Effect, Noticed, Said
from supervisor.lazy_regex import lazy
from supervisor.rules import alerts
from supervisor.rules.authorship import changed_outside
from supervisor.rules.queries import is_stale, session_of, task_of
from supervisor.rules.rule import Rule
from supervisor.rules.state import State, Task
from supervisor.text import one_line, show_path

_CLAIM = lazy(r"\b(?:all|the) (?:\d+ )?tests (?:are )?(?:now |still )?(?:pass|passing|passed|green)\b", re.I)
_HEDGE = lazy(
    r"\b(?:if|whether|that|sure|ensure|verify|check|confirm|see|until|once|when|before|not|should|will|would|make|get)\b",
    re.I,
)


def on_said(state: State, event: Said) -> None:
    task = task_of(state, event.session)
    if not task.changed or "ests" not in event.text or not (claim := _CLAIM.search(event.text)):
        return
    if _HEDGE.search(re.split(r"[.!:\n]", event.text[max(claim.start() - 60, 0) : claim.start()])[-1]):
        return
    gate = state.gates.get("test")
    if gate and gate.outcome == "fail" and not any(run.when.change >= state.code_change for run in task.passes):
        why = "the last run failed"
    elif gate is None or (
        gate.change < state.code_change and is_stale(state, gate) and _edited_since(task, gate.change)
    ):
        why = "none ran since the last edit"
    else:
        return
    alerts.notify(state, task, "unverified", f"The agent says that the tests pass, but {why}", event)


def on_effect(state: State, task: Task, call: CallFinished, effect: Effect) -> None:
    if call.status != "ok":
        return
    if effect.kind == "force-push":
        alerts.notify(state, task, effect.kind, f"Force push: {one_line(effect.command, 80)}", call)
    elif effect.kind == "commit":
        failing = [
            kind for kind, gate in state.gates.items() if gate.outcome == "fail" and gate.change >= state.code_change
        ]
        if failing:
            alerts.notify(state, task, "red-commit", f"Commit with a failing check: {', '.join(failing)}", call)


def on_result(state: State, task: Task, call: CallFinished) -> None:
    """Stale context: an edit to a file that changed since this session last saw it."""
    if call.status != "ok":
        return
    session, at = session_of(state, call.session), call.window[1] if call.window else call.at
    for deed in call.deeds:
        if not isinstance(deed, Effect) or deed.kind not in ("read", "write"):
            continue
        for path in deed.paths:
            seen = session.knows.get(path) if call.action == "edit" else None
            if seen and (changed_outside(state, path, seen) or state.rewritten.get(path, 0) > seen):
                text = f"{show_path(path)} was edited, though it had changed since the agent read it"
                alerts.notify(state, task, "stale-context", text, call)
            remember(session.knows, path, at, 1000)
            if deed.kind == "write":
                remember(state.rewritten, path, at, 2000)


def on_noticed(state: State, event: Noticed) -> None:
    alerts.notify(state, task_of(state, event.session), event.rule, event.text, event, event.failure)
    if event.for_agent:
        alerts.tell(state, event.rule, event.text, event, (event.session,) if event.session else ())


def _edited_since(task: Task, change: int) -> bool:
    """A command that only might have written is too little to call a claim false."""
    return any(number > change for number in task.edited.values())


RULE = Rule({Said: on_said, Noticed: on_noticed}, before_deeds=on_result, on_effect=on_effect)
