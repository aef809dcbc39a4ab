"""Asks the agents' own files how their sessions stand, and turns what is news into events."""

import time
from collections.abc import Iterator

from supervisor.agents.probe import Probe, Sighting, Subject
from supervisor.agents.table import AGENTS
from supervisor.events import StateReported
from supervisor.rules.queries import DAY
from supervisor.rules.state import Presence, State

_ANSWERED_AFTER = 2.0  # seconds for which an agent's own files may lag behind its hook


def sightings(state: State, root: str, *, fresh: bool) -> list[StateReported]:
    found = []
    for probe, subject in _subjects(state, root):
        presence = state.sessions[subject.session].presence
        if (sighting := probe.look(subject, fresh=fresh)) and (event := _news(subject, presence, sighting)):
            found.append(event)
    return found


def sources(state: State, root: str) -> list[str]:
    return [path for probe, subject in _subjects(state, root) for path in probe.sources(subject)]


def _subjects(state: State, root: str) -> Iterator[tuple[Probe, Subject]]:
    for session in state.sessions.values():
        presence, agent = session.presence, AGENTS.get(session.agent)
        active = max(session.at, presence.at)
        # A guest's state is its sub-agent's, and the files tell of the parent's.
        ended = presence.left_for or (presence.guest and presence.state == "done")
        if agent and agent.probe and session.log and not ended and time.time() - active < DAY:
            call = next(reversed(session.running.values()), None)
            task = state.tasks[session.task].prompt
            in_call = (call.at, call.command) if call else (0.0, "")
            yield (
                agent.probe,
                Subject(session.id, session.log, root, task, presence.state, active, presence.pid, *in_call),
            )


def _news(subject: Subject, presence: Presence, sighting: Sighting) -> StateReported | None:
    now, state, at = time.time(), sighting.state, sighting.at
    if state == "gone":
        # Nobody has seen the end of a turn that a script ran, so that stays news.
        if presence.state == "gone" or (presence.exited and not presence.seen):
            return None
        at = now if presence.pid else presence.at + 0.001
        return StateReported(session=subject.session, at=at, state="gone", detail=sighting.detail)
    if state == "working" and presence.state == "waiting" and now - presence.at > _ANSWERED_AFTER:
        at = max(at, presence.at)  # another hook gave the permission, so the agent never stopped
    elif presence.state == "gone" and state:
        at = now  # it was resumed
    outdated = at < presence.at or (state, presence.state) == ("done", "limited")
    direct = state is not None
    if state is None or outdated or state == presence.state:
        if sighting.pid in (0, presence.pid) and (presence.direct or not direct):
            return None
        state, at = presence.state, presence.at
    detail = sighting.detail if state == sighting.state else ""
    return StateReported(session=subject.session, at=at, state=state, detail=detail, pid=sighting.pid, direct=direct)
