"""Sessions, and where one task ends and the next begins."""

from supervisor.bounded import remember
from supervisor.events import (
    PERSON_SHELL,
    CallFinished,
    CallStarted,
    Event,
    Marked,
    Prompted,
    Said,
    SessionStarted,
    TurnEnded,
    Unread,
)
from supervisor.rules import alerts, follow_ups, stabilization
from supervisor.rules.follow_ups import MAX_PROMPT, words
from supervisor.rules.queries import focus, is_active, session_of
from supervisor.rules.rule import Rule
from supervisor.rules.state import Edits, Moment, Session, State, Task
from supervisor.text import head

MAX_SESSIONS = 40
RECENT = 3600.0
MAX_PROMPTS = 200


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
    if event.at > session.at:
        session.at = event.at
    return session


def on_activity(state: State, event: Event) -> None:
    session = active(state, event)
    task = state.tasks[session.task]
    task.active, task.session = state.serial, session.id
    if type(event) is CallStarted:
        session.working |= event.tool != PERSON_SHELL
        session.calls += event.counted
        if event.call_id not in session.finished:
            remember(session.running, event.call_id, event, 50)
    elif type(event) is CallFinished:
        session.running.pop(event.call_id, None)
        remember(session.finished, event.call_id, True, 200)
    elif type(event) is Said and not task.approach.edits:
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
    task = state.tasks[session.task]
    if session.prompted:
        effect = follow_ups.effect_of(session, task, event)
        if effect == "new-task" and session.heard.keeps_task:
            effect = "new-round"
    elif taken_up := _taken_up(state, task, event):
        task, effect = taken_up, "nothing"
    else:
        effect = "new-task"
    task = respond(state, session, task, effect, event.text, event)
    if task.escalated:
        alerts.close(state, task, "the person answered the escalation", event.at)
        alerts.new_round(task)
    session.task, session.prompted, session.working = task.id, True, True
    task.active, task.session = state.serial, session.id


def respond(state: State, session: Session, task: Task, effect: follow_ups.TaskEffect, text: str, event: Event) -> Task:
    """Returns the task that the person's words belong to."""
    if effect == "new-task":
        return _begin(state, session, text, event)
    _count_prompt(state, task)
    if effect == "new-round":
        _end_round(state, task, "the person gave new information", event)
        task.asked = head(text, MAX_PROMPT)
        for track in task.tracks.values():
            # The person may have turned to something else, so the next edits have to show that they are for it.
            track.aimed = track.quiet = False
    return task


def _begin(state: State, session: Session, prompt: str, event: Event) -> Task:
    last = state.tasks[session.task]
    for old in state.tasks.values():
        if (old is last and session.prompted) or (not session.prompted and _is_given_up(state, old, session, prompt)):
            _end_round(state, old, "a new task began", event)
    prompt = head(prompt, MAX_PROMPT)
    task = Task(
        state.serial, prompt, session.id, event.at or state.now, state.serial, Moment(state.serial, state.changes)
    )
    task.asked, task.tested = prompt, state.changes
    # What passed before is still a way back, if a failure turns out to be older than this task.
    task.passes, task.inherited = list(last.passes), Edits(dict(state.edits.paths), scripted=state.edits.scripted)
    task.prompts, task.changes_at_prompt = last.prompts, dict(last.changes_at_prompt)
    _count_prompt(state, task)
    task.first_prompt = task.prompts
    _start_from_latest(state, task)
    state.tasks[task.id] = task
    session.task = task.id
    _forget_old(state)
    stabilization.on_task(state, task, event)
    return task


def _count_prompt(state: State, task: Task) -> None:
    task.prompts += 1
    remember(task.changes_at_prompt, task.prompts, state.changes, MAX_PROMPTS)


def _end_round(state: State, task: Task, why: str, event: Event) -> None:
    alerts.close(state, task, why, event.at)
    alerts.new_round(task)
    stabilization.end_provisional(state, task, why, event.at)


def _is_given_up(state: State, task: Task, fresh: Session, prompt: str) -> bool:
    """A halt advises a fresh session, which then takes the task over. Any other leaves a live session's halt alone."""
    live = any(s.task == task.id and s is not fresh and is_active(state, s) for s in state.sessions.values())
    return not live or (bool(task.prompt) and f"{words(prompt)} ".startswith(f"{words(task.prompt)} "))


def _taken_up(state: State, at_hand: Task, event: Prompted) -> Task | None:
    """A new session goes on with a task when it repeats its prompt, as a loop script does, or only says to go on."""
    if at_hand.prompt and follow_ups.says_nothing_new(event):
        return at_hand
    text = words(event.text)
    return next((task for task in reversed(state.tasks.values()) if task.prompt and words(task.prompt) == text), None)


def _start_from_latest(state: State, task: Task) -> None:
    """The prompt's own checkpoint may be in doubt. A recent one that no agent has written since stands in for it."""
    mark, change = state.settled or (None, -1)
    if mark and change == state.changes and task.started - mark.at < RECENT and mark.checkpoint in state.checkpoints:
        task.start, task.last_tree = mark, state.checkpoints[mark.checkpoint].tree
        task.trees[task.last_tree] = mark.serial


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
        Marked: on_activity,
        CallStarted: on_activity,
        CallFinished: on_activity,
        TurnEnded: on_turn_ended,
        Unread: on_unread,
    }
)
