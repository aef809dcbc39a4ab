"""`came-back` and `maybe-back`: the person's prompts show that a problem has outlived the agent's fix."""

from supervisor.events import CallFinished, Event, Prompted, Said
from supervisor.rules import alerts, follow_ups, problems, tasks, turns
from supervisor.rules.queries import problem_of, session_of, task_of
from supervisor.rules.raising import raise_highest
from supervisor.rules.rule import Rule
from supervisor.rules.signs import judge, streak
from supervisor.rules.state import Alert, Session, State, Task, Track, Turn

QUESTION = "Same problem as before?"


def listen(state: State, event: Prompted) -> None:
    """Before the prompt has its effect on the task, which depends on this."""
    session = tasks.active(state, event)
    task = state.tasks[session.task]
    session.heard = streak.on_prompt(session.streak, judge(event.text), turns.next_time(state, session, event))
    end_question(task)
    track = problem_of(task)
    if track is None or track.problem is None or session.id != task.session:
        return
    if session.streak.prompt and session.streak.prompt.says == "works" and not task.halted:
        problems.solved(state, task, event, problems.BY_PROMPT)
    elif not (track.problem.marked or session.heard.keeps_task or follow_ups.says_nothing_new(event)):
        # The turns stay, so its attempts are all there again if it comes back.
        problems.drop(state, task, "the person turned to something else")


def on_prompt(state: State, event: Prompted) -> None:
    session = session_of(state, event.session)
    task, heard, problem = state.tasks[session.task], session.heard, session.streak.problem
    turn = turns.begin(state, session, event, session.streak.prompt.name if session.streak.prompt else "")
    track = None
    if problem and heard.relation == "back":
        turn.returns = problem.began
        track = _came_back(state, task, session, turn, event)
    if heard.speak == "came-back" and track and state.config.person.dialog:
        _raise(state, task, track, event)
    elif heard.speak == "maybe-back":
        _ask(state, task, event)


def on_said(state: State, event: Said) -> None:
    if not event.subagent and streak.on_said(session_of(state, event.session).streak, event.text):
        _ask(state, task_of(state, event.session), event)


def on_result(state: State, task: Task, call: CallFinished) -> None:
    if not call.by_person and call.status != "denied":
        edited = bool(call.effects(("write",)))
        streak.on_call(session_of(state, call.session).streak, edited=edited)


def is_asking(task: Task) -> bool:
    return any(notice.rule == "maybe-back" for notice in task.notices)


def end_question(task: Task) -> None:
    task.notices = [notice for notice in task.notices if notice.rule != "maybe-back"]


def _came_back(state: State, task: Task, session: Session, turn: Turn, event: Event) -> Track | None:
    track = problem_of(task)
    if not (track and track.problem and (track.problem.marked or track.problem.stated == turn.returns)):
        track = problems.from_prompts(state, task, session)
    elif any(earlier.answered for earlier in turns.between(session, track.seen.serial, turn.began.serial)):
        problems.strike(state, task, session, track, turn)
    else:
        return None  # they have just marked it, and now tell the agent
    if track is None or track.failure.id in task.muted:
        return None
    problems.failed(state, task, session, track, event, problems.BY_PROMPT)
    return track


def _raise(state: State, task: Task, track: Track, event: Event) -> None:
    if track.problem and not track.problem.raised:
        track.problem.raised, count = True, max(len(track.history), 2)
        reason = f"The problem came back {'twice' if count == 2 else f'{count} times'}: {track.failure.id}"
        raise_highest(state, task, [Alert("came-back", reason, count, (track.failure,), escalate=True)], event)


def _ask(state: State, task: Task, event: Event) -> None:
    track, problem = problem_of(task), session_of(state, event.session).streak.problem
    if problem is None or not state.config.person.question or (track and track.problem and track.problem.marked):
        return
    end_question(task)
    alerts.notify(state, task, "maybe-back", f"{QUESTION} {problem.name}", event)


LISTENER = Rule({Prompted: listen})
RULE = Rule({Prompted: on_prompt, Said: on_said}, before_deeds=on_result)
