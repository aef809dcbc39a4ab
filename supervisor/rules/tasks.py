"""Sessions, and where one task ends and the next begins."""

import re

from supervisor.bounded import remember
from supervisor.events import (
    OUR_PREFIX,
    CallFinished,
    CallStarted,
    Event,
    Prompted,
    Said,
    SessionStarted,
    TurnEnded,
    Unread,
)
from supervisor.rules import alerts, stabilization
from supervisor.rules.queries import focus, session_of
from supervisor.rules.rule import Rule
from supervisor.rules.state import Session, State, Task
from supervisor.text import head

MAX_SESSIONS = 40
MAX_PROMPT = 4000
RECENT = 3600.0
_FILLER = r"(?:yes|yeah|yep|y|ok|okay|sure|please|pls|thanks|and|now|just)"
_CONTINUE = re.compile(
    rf"(?:{_FILLER} ){{0,3}}(?:{_FILLER}|continue|go on|go ahead|go|keep going|carry on|proceed|resume|do it|next"
    rf"|continue from where you left off)(?: {_FILLER}){{0,2}}"
)
_TRY_AGAIN = re.compile(r"\btry (?:it |that )?again\b|^retry\b")


def on_session(state: State, event: SessionStarted) -> None:
    session = active(state, event)
    session.agent = session.agent or event.agent
    session.log = session.log or event.log
    session.cwd = session.cwd or event.cwd


def active(state: State, event: Event) -> Session:
    """The event's session. Until its first prompt, a new one works on the task at hand."""
    if event.session not in state.sessions:
        session_of(state, event.session).task = focus(state).id
        _forget_old(state)
    session = state.sessions[event.session]
    session.at = max(session.at, event.at)
    return session


def on_activity(state: State, event: Event) -> None:
    session = active(state, event)
    task = state.tasks[session.task]
    task.active, task.session = state.step, session.id
    if isinstance(event, CallStarted):
        session.working = True
        session.calls += event.counted
        if event.call_id not in session.finished:
            remember(session.running, event.call_id, event, 50)
    elif isinstance(event, CallFinished):
        session.running.pop(event.call_id, None)
        remember(session.finished, event.call_id, True, 200)
    elif isinstance(event, Said) and not task.approach.edits:
        # What it says before an edit is the reasoning behind that edit.
        task.approach.words = head(event.text, 600)


def on_turn_ended(state: State, event: Event) -> None:
    session = active(state, event)
    session.working = False
    session.running = {key: call for key, call in session.running.items() if call.subagent}


def on_unread(state: State, event: Unread) -> None:
    active(state, event).unread += 1


def on_prompt(state: State, event: Prompted) -> None:
    session = active(state, event)
    task = _continued(state, session, event.text) or begin(state, session, event.text, event)
    if task.escalated:
        alerts.close(state, task, "the person answered the escalation", event.at)
        alerts.new_round(task)
    session.task, session.prompted, session.working = task.id, True, True
    task.active, task.session = state.step, session.id


def begin(state: State, session: Session, prompt: str, event: Event) -> Task:
    # A fresh session is what a halt advises, so it ends that halt. One that was already at work beside it does not.
    ended = [state.tasks[session.task]] if session.prompted else list(state.tasks.values())
    for old in ended:
        was_halted = old.halted
        alerts.close(state, old, "a new task began", event.at)
        if was_halted:
            alerts.new_round(old)
        stabilization.end_provisional(state, old, "its task ended", event.at)
    task = Task(state.step, head(prompt, MAX_PROMPT), session.id, event.at or state.now, active=state.step)
    _start_from_latest(state, task)
    state.tasks[task.id] = task
    session.task = task.id
    _forget_old(state)
    stabilization.on_task(state, task, event)
    return task


def _start_from_latest(state: State, task: Task) -> None:
    """The prompt's own checkpoint may be in doubt. A recent one that no agent has written since stands in for it."""
    mark, change = state.settled or (None, -1)
    if mark and change == state.changes and task.started - mark.at < RECENT and mark.checkpoint in state.checkpoints:
        task.start, task.last_tree = mark, state.checkpoints[mark.checkpoint].tree
        task.trees[task.last_tree] = mark.step


def _continued(state: State, session: Session, text: str) -> Task | None:
    """The task that this prompt goes on with, if it says nothing new."""
    words, current = _words(text), state.tasks[session.task]
    if current.prompt and (OUR_PREFIX in text[:200] or _CONTINUE.fullmatch(words)):
        return current
    if len(words) < 80 and _TRY_AGAIN.search(words):
        return None
    candidates = [current] if session.prompted else reversed(state.tasks.values())
    return next((task for task in candidates if task.prompt and _words(task.prompt) == words), None)


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text[:MAX_PROMPT].lower()))


def _forget_old(state: State) -> None:
    if len(state.sessions) > MAX_SESSIONS:
        oldest = min(list(state.sessions.values())[:-1], key=lambda session: session.at)
        del state.sessions[oldest.id]
    live = {session.task for session in state.sessions.values()}
    state.tasks = {number: task for number, task in state.tasks.items() if number in live}


RULE = Rule(
    {
        SessionStarted: on_session,
        Prompted: on_prompt,
        Said: on_activity,
        CallStarted: on_activity,
        CallFinished: on_activity,
        TurnEnded: on_turn_ended,
        Unread: on_unread,
    }
)
