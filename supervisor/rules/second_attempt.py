"""At the second attempt the agent hears, once, what it has tried. Only a hook can tell it."""

from supervisor.events import CallFinished
from supervisor.rules import agent_messages, alerts
from supervisor.rules.counting import occurrences
from supervisor.rules.queries import session_of
from supervisor.rules.rule import Rule
from supervisor.rules.state import State, Task, Verdict

TELL_AT = 2


def on_check(state: State, task: Task, call: CallFinished, verdict: Verdict) -> None:
    kind = f"tried:{call.session}"
    if any(track.told for track in verdict.cleared):
        alerts.forget(state, kind)
    due = [t for t in verdict.struck if not t.told and t.history and occurrences(state, t.failure) >= TELL_AT]
    if not due or not state.config.rollback_guard.enabled or not session_of(state, call.session).hooked:
        return
    for track in due:
        track.told = True
    alerts.tell(state, kind, agent_messages.second_attempt(due[0]), call, (call.session,))


RULE = Rule(on_verdict=on_check)
