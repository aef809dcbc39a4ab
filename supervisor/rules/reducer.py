"""The one reducer. The live view, replay, hook replies, a restart and `report` all get their state from it."""

from collections.abc import Callable
from typing import Any

from supervisor import events
from supervisor.events import CallFinished, Check, Configured, Event
from supervisor.rules import (
    alerts,
    authorship,
    batch,
    budget,
    changes,
    checkpoints,
    counting,
    decisions,
    notices,
    phase,
    removed_tests,
    retry_cap,
    same_error,
    stabilization,
    tasks,
    three_strikes,
    tool_health,
)
from supervisor.rules.queries import task_of
from supervisor.rules.state import Emitted, State, Task

# Each judges a counted check. The highest alert of those returned is raised.
CHECK_RULES = (three_strikes.judge, batch.judge, same_error.judge)


def apply(state: State, event: Event) -> list[Emitted]:
    """Fold one event into the state, and return what it gave rise to."""
    state.step += 1
    state.now = max(state.now, event.at)
    state.emitted = []
    for handler in HANDLERS[type(event)]:
        handler(state, event)
    emitted, state.emitted = state.emitted, []
    return emitted


def _on_config(state: State, event: Configured) -> None:
    state.config = event.config


def _on_result(state: State, call: CallFinished) -> None:
    task, change_before = task_of(state, call.session), state.changes
    authorship.on_result(state, call)
    notices.on_result(state, task, call)
    removed_tests.on_findings(state, task, call.findings, call)
    for step in call.steps:
        if isinstance(step, Check):
            _on_check(state, task, call, step)
        else:
            changes.on_effect(state, task, call, step)
            notices.on_effect(state, task, call, step)
    retry_cap.on_result(state, task, call, change_before)
    tool_health.on_result(state, task, call)
    phase.on_result(state, task, call)


def _on_check(state: State, task: Task, call: CallFinished, check: Check) -> None:
    removed_tests.on_check(state, task, check, call)
    verdict = counting.count(state, task, call, check)
    state.emitted.append(verdict)
    checkpoints.on_check(state, task, verdict, call.tree_after)
    stabilization.on_check(state, task, verdict, call)
    raised = [alert for rule in CHECK_RULES if (alert := rule(state, task, verdict))]
    alert = min(raised, key=lambda alert: alert.rank, default=None)
    if alert is None:
        return
    if alert.rule == "three-strikes":
        alerts.propose(state, task, alerts.raise_alert(state, alert, call))
        three_strikes.halt(state, task, call)
    elif state.config.rollback_guard.enabled and not task.halted:
        alerts.propose(state, task, alerts.raise_alert(state, alert, call))


HANDLERS: dict[type[Event], tuple[Callable[[State, Any], None], ...]] = {
    events.SessionStarted: (tasks.on_session,),
    events.Prompted: (budget.on_activity, tasks.on_prompt, stabilization.on_prompt),
    events.Said: (budget.on_activity, tasks.on_activity, notices.on_said),
    events.CallStarted: (budget.on_activity, tasks.on_activity, budget.judge),
    events.CallFinished: (budget.on_activity, tasks.on_activity, _on_result, budget.judge),
    events.Used: (budget.on_activity, budget.judge),
    events.TurnEnded: (budget.on_activity, tasks.on_turn_ended, phase.on_turn_ended),
    events.Unread: (tasks.on_unread,),
    events.BatchMarked: (batch.on_marker,),
    events.TreeChanged: (authorship.on_tree,),
    events.Checkpointed: (checkpoints.on_checkpoint,),
    events.CheckpointFailed: (checkpoints.on_failed,),
    events.Pruned: (checkpoints.on_pruned,),
    events.Restored: (decisions.on_restored,),
    events.Inspected: (removed_tests.on_inspected, stabilization.on_inspected),
    events.Requested: (decisions.on_request,),
    events.Decided: (decisions.on_decision,),
    events.Stabilized: (stabilization.on_choice,),
    events.Configured: (_on_config, budget.judge),
    events.Proposed: (decisions.on_proposed,),
    events.Noticed: (notices.on_noticed,),
    events.Hooked: (decisions.on_hook,),
    events.Ticked: (budget.on_activity, budget.judge),
}
