"""What each agent is doing: working, waiting for the person, done, rate-limited or gone."""

from msgspec.structs import replace

from supervisor.events import (
    INTERRUPTED,
    PERSON_SHELL,
    AgentState,
    Call,
    CallFinished,
    CallStarted,
    Event,
    Moved,
    Prompted,
    Said,
    Seen,
    StateReported,
    TurnEnded,
)
from supervisor.rules.rule import Rule
from supervisor.rules.state import Presence, Session, State
from supervisor.text import one_line

UNATTENDED_EXIT = 5.0  # an agent that leaves this soon after its turn was run from a script, and nobody saw the end
SAME_ENDING = 1.0  # seconds, within which two sources tell of one end of a turn


def on_prompt(state: State, event: Prompted) -> None:
    presence = state.sessions[event.session].presence
    presence.guest, presence.left_for = False, ""
    # Words that were queued may reach the log while the agent still waits.
    if not (event.mid_turn and presence.state == "waiting"):
        _become(presence, "working", event)


def on_activity(state: State, event: Said | Call) -> None:
    presence = state.sessions[event.session].presence
    if not isinstance(event, Said) and event.tool == PERSON_SHELL:
        return
    presence.guest &= bool(event.subagent)
    if type(event) is CallFinished:
        # A command in the background may end long after the turn.
        goes_on = presence.state == "waiting" and event.subagent == presence.asker
    else:
        presence.left_for = ""
        own = presence.asker if presence.state == "waiting" else event.subagent if presence.guest else ""
        goes_on = event.subagent == own
    if goes_on:
        _become(presence, "working", event)


def on_turn_ended(state: State, event: TurnEnded) -> None:
    if (presence := state.sessions[event.session].presence).state not in ("limited", "gone"):
        _become(presence, "done", event)


def on_reported(state: State, event: StateReported) -> None:
    if (session := state.sessions.get(event.session)) is None:
        return
    presence = session.presence
    presence.pid, presence.direct = event.pid or presence.pid, event.direct or presence.direct
    if event.subagent and event.state != "waiting" and not (presence.guest or event.subagent == presence.asker):
        return
    if event.state == "gone":
        _stop(session)
        if (
            presence.state in ("done", "limited")
            and not event.detail
            and event.at - presence.since < UNATTENDED_EXIT
            and not presence.seen
        ):
            presence.exited = True
            return
    elif event.state == "done" and presence.state == "limited":
        return
    elif event.state == "limited" and presence.state == "done" and 0 < presence.at - event.at < SAME_ENDING:
        # The agent's state file can tell that the turn is over before its log tells why.
        event = replace(event, at=presence.at)
    _become(
        presence, "working" if event.subagent and event.state == "done" and not presence.guest else event.state, event
    )
    if presence.state == event.state and event.detail:
        presence.detail = one_line(event.detail)
        presence.seen |= event.detail == INTERRUPTED
    if presence.state == "waiting":
        presence.asker = event.subagent or presence.asker


def on_moved(state: State, event: Moved) -> None:
    """A log that is read alone has its moves too, and there the session stays."""
    if (session := state.sessions.get(event.session)) and not state.unattended:
        session.presence.left_for = event.cwd
        _stop(session)


def on_seen(state: State, event: Seen) -> None:
    if session := state.sessions.get(event.session):
        session.presence.seen = True


def _become(presence: Presence, state: AgentState, event: Event) -> None:
    if 0 < event.at < presence.at:
        return
    presence.at = event.at
    if state == "working" and presence.state not in ("working", "waiting"):
        presence.began = event.at
    if state != presence.state:
        presence.state, presence.since, presence.seen = state, event.at, False
        presence.detail, presence.asker, presence.exited = "", "", False


def _stop(session: Session) -> None:
    session.working, session.running = False, {}


RULE = Rule(
    {
        Prompted: on_prompt,
        Said: on_activity,
        CallStarted: on_activity,
        CallFinished: on_activity,
        TurnEnded: on_turn_ended,
        StateReported: on_reported,
        Moved: on_moved,
        Seen: on_seen,
    }
)
