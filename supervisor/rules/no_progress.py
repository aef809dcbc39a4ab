"""`no-progress`: the agent spins, though no check fails. `spinning` finds the evidence."""

from supervisor.events import CallFinished, Event, Prompted, Said, TreeChanged, TurnEnded
from supervisor.rules import agent_messages, alerts, spinning
from supervisor.rules.queries import session_of, task_of
from supervisor.rules.raising import raise_alert
from supervisor.rules.rule import Rule
from supervisor.rules.state import Alert, State, Task

RULE_NAME = "no-progress"


def on_prompt(state: State, event: Prompted) -> None:
    task = task_of(state, event.session)
    if task.spin.reported and len(session_of(state, event.session).turns) == 1:
        task.spin = spinning.Spin()  # a fresh session may spin afresh
    _speak(state, task, spinning.on_prompt(task.spin, event), event)


def on_said(state: State, event: Said) -> None:
    spinning.on_said(task_of(state, event.session).spin, event)


def on_turn_ended(state: State, event: TurnEnded) -> None:
    task = task_of(state, event.session)
    _speak(state, task, spinning.on_turn_ended(task.spin), event)


def on_tree(state: State, event: TreeChanged) -> None:
    for task in state.tasks.values():
        _speak(state, task, spinning.on_tree(task.spin, event.tree), event)


def on_result(state: State, task: Task, call: CallFinished) -> None:
    if not call.by_person and (why := spinning.on_call(task.spin, call)):
        _speak(state, task, why, call)


def _speak(state: State, task: Task, why: str, event: Event) -> None:
    # An open dialog or a halt has said more already.
    if not why or task.halted or task.proposal:
        return
    reason = f"No progress: {why}"
    raise_alert(state, task, Alert(RULE_NAME, reason, 1), event)
    task.notices = [notice for notice in task.notices if notice.rule != RULE_NAME]
    alerts.notify(state, task, RULE_NAME, reason, event)
    if session_of(state, task.session).hooked:
        alerts.tell(state, f"{RULE_NAME}:{task.session}", agent_messages.no_progress(why), event, (task.session,))


RULE = Rule({Prompted: on_prompt, Said: on_said, TurnEnded: on_turn_ended, TreeChanged: on_tree}, after_deeds=on_result)
