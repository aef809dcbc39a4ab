"""The one reducer. The live view, replay, hook replies, a restart and `report` all get their state from it."""

from typing import get_args

from supervisor.events import AnyEvent, CallFinished, Check, Configured, Event
from supervisor.rules import counting
from supervisor.rules.queries import task_of
from supervisor.rules.raising import raise_highest
from supervisor.rules.state import Emitted, State, Task
from supervisor.rules.table import RULES

_HANDLERS = {kind: [rule.events[kind] for rule in RULES if kind in rule.events] for kind in get_args(AnyEvent)}
_BEFORE_DEEDS = [rule.before_deeds for rule in RULES if rule.before_deeds]
_ON_EFFECT = [rule.on_effect for rule in RULES if rule.on_effect]
_BEFORE_COUNT = [rule.before_count for rule in RULES if rule.before_count]
_ON_VERDICT = [rule.on_verdict for rule in RULES if rule.on_verdict]
_JUDGES = [rule.judge for rule in RULES if rule.judge]
_AFTER_DEEDS = [rule.after_deeds for rule in RULES if rule.after_deeds]


def apply(state: State, event: Event) -> list[Emitted]:
    """Fold one event into the state, and return what it gave rise to."""
    state.serial += 1
    if event.at > state.now:
        state.now = event.at
    if state.emitted:
        state.emitted = []
    if type(event) is Configured:
        state.config = event.config
    for handler in _HANDLERS[type(event)]:
        handler(state, event)
    if type(event) is CallFinished:
        _go_through(state, task_of(state, event.session), event)
    if not state.emitted:
        return []
    emitted, state.emitted = state.emitted, []
    return emitted


def _go_through(state: State, task: Task, call: CallFinished) -> None:
    for before_deeds in _BEFORE_DEEDS:
        before_deeds(state, task, call)
    for deed in call.deeds:
        if isinstance(deed, Check):
            _judge(state, task, call, deed)
        else:
            for on_effect in _ON_EFFECT:
                on_effect(state, task, call, deed)
    for after_deeds in _AFTER_DEEDS:
        after_deeds(state, task, call)


def _judge(state: State, task: Task, call: CallFinished, check: Check) -> None:
    for before_count in _BEFORE_COUNT:
        before_count(state, task, call, check)
    verdict = counting.count(state, task, call, check)
    state.emitted.append(verdict)
    for on_verdict in _ON_VERDICT:
        on_verdict(state, task, call, verdict)
    raise_highest(state, task, [judge(state, task, verdict) for judge in _JUDGES], call)
