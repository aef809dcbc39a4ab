"""A session's latest turns: what the agent did and claimed between one word from the person and the next."""

from msgspec.structs import replace

from supervisor.events import CallFinished, Checkpointed, Event, Said
from supervisor.rules.queries import problem_of, session_of, task_of
from supervisor.rules.rule import Rule
from supervisor.rules.state import Approach, Moment, Session, State, Task, Turn
from supervisor.text import head

MAX_TURNS = 24
MAX_APPROACH = 50
MAX_CLAIM = 600
_TRIES = ("write", "revert", "add-dependency", "install", "migration", "data", "deploy")


def next_time(state: State, session: Session, event: Event) -> float:
    """Some logs have no times, and others give several prompts the same."""
    return max(event.at or state.now, session.turns[-1].at + 0.001 if session.turns else 0.0)


def begin(state: State, session: Session, event: Event, words: str, tree: str = "") -> Turn:
    prompt = state.tasks[session.task].prompts
    turn = Turn(Moment(state.serial, state.changes, tree), next_time(state, session, event), prompt, event.key, words)
    session.turns = [*session.turns[1 - MAX_TURNS :], turn]
    return turn


def between(session: Session, start: int, end: int) -> list[Turn]:
    """By the serials at which they began."""
    return [turn for turn in session.turns if start <= turn.began.serial < end]


def as_one(turns: list[Turn]) -> Approach:
    edits = [key for turn in turns for key in turn.approach.edits]
    paths = list(dict.fromkeys(path for turn in turns for path in turn.approach.paths))
    # The claim for a fix ends the turn that made it.
    claims = [turn.approach.words for turn in turns if turn.approach.edits or not edits]
    return Approach(edits[-MAX_APPROACH:], paths[:MAX_APPROACH], next(filter(None, reversed(claims)), ""))


def on_said(state: State, event: Said) -> None:
    turns = session_of(state, event.session).turns
    if turns and not event.subagent:
        turns[-1].answered, turns[-1].approach.words = True, head(event.text, MAX_CLAIM)


def on_result(state: State, task: Task, call: CallFinished) -> None:
    turns = session_of(state, call.session).turns
    if not turns or call.by_person or call.status == "denied":
        return
    turns[-1].answered, approach = True, turns[-1].approach
    tries = call.effects(_TRIES)
    if tries and len(approach.edits) < MAX_APPROACH:
        approach.edits.append(call.key)
        for effect in tries:
            for path in effect.paths:
                if path not in approach.paths and len(approach.paths) < MAX_APPROACH:
                    approach.paths.append(path)


def on_checkpoint(state: State, event: Checkpointed) -> None:
    """Which files a prompt was about is known only when its checkpoint comes, just after it."""
    session = state.sessions.get(event.session)
    if not (session and session.turns) or event.reason not in ("prompt", "start"):
        return
    turn = session.turns[-1]
    if turn.began.tree or turn.approach.edits or any(call.action == "edit" for call in session.running.values()):
        return
    turn.began = replace(turn.began, tree=event.tree)
    track = problem_of(task_of(state, event.session))
    if track and track.seen.serial == turn.began.serial:
        track.seen = turn.began
        track.history = [replace(a, tree=event.tree) if a.key == turn.key else a for a in track.history]


RULE = Rule({Said: on_said, Checkpointed: on_checkpoint}, before_deeds=on_result)
