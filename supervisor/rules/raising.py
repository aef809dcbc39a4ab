"""Raises an alert, and does what its row in the table of alerts says."""

from collections.abc import Iterable

from msgspec.structs import replace

from supervisor.events import Event
from supervisor.rules import alerts, stabilization
from supervisor.rules.state import Alert, Proposal, State, Task


def raise_alert(state: State, task: Task, alert: Alert, event: Event) -> None:
    alert = replace(alert, key=event.key, at=event.at or state.now, call_id=getattr(event, "call_id", ""))
    state.emitted.append(alert)
    state.log(f"Triggered: {alert.reason}", alert.at)
    if alert.kind.rings:
        state.rung = alert
    if alert.kind.halts == "tree":
        state.spending.halted, state.spending.proposal = True, Proposal(alert)
        state.log("HALT: until the budget is extended", alert.at)
    elif alert.kind.dialog:
        _propose(state, task, alert)
    if alert.kind.halts == "task":
        _halt(state, task, event)


def raise_highest(state: State, task: Task, raised: Iterable[Alert | None], event: Event) -> None:
    alert = min(filter(None, raised), key=lambda alert: alert.rank, default=None)
    if alert and (alert.kind.halts or (state.config.rollback_guard.enabled and not task.halted)):
        raise_alert(state, task, alert, event)


def _propose(state: State, task: Task, alert: Alert) -> None:
    """There is one dialog: it is updated in place, but a halt is never replaced by something less."""
    if state.unattended or (task.halted and task.proposal and task.proposal.alert.rank < alert.rank):
        return
    if state.config.rollback_guard.enabled or alert.rule == "manual":
        task.proposal = Proposal(alert)


def _halt(state: State, task: Task, event: Event) -> None:
    for track in task.tracks.values():
        track.quiet = False
        if track.problem:
            track.problem.halted = True
    if state.unattended:
        alerts.new_round(task)
        return
    task.halted = True
    state.log("HALT: the agent must not retry", event.at or state.now)
    stabilization.enter(state, "three failed attempts", event, provisional=task.id)
