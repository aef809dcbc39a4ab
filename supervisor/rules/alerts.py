"""Closing alerts, and the quieter ways in which rules speak up: notices, and messages for the agent."""

from supervisor.events import OUR_PREFIX, Event
from supervisor.rules.state import Message, Notice, State, Task

MAX_NOTICES = 20


def close(state: State, task: Task, why: str, at: float) -> None:
    """End the task's dialog and halt without an answer from the person."""
    if task.proposal or task.halted:
        state.log(f"{'Halt ended' if task.halted else 'Proposal closed'}: {why}", at or state.now)
    task.proposal = None
    task.halted = task.escalated = False


def new_round(task: Task) -> None:
    task.halted = task.escalated = False
    task.strict_attempts = 0
    for track in task.tracks.values():
        if track.problem is None or track.problem.halted:
            track.attempts = 0
        if track.problem:
            track.problem.halted = False


def notify(state: State, task: Task, rule: str, text: str, event: Event, failure: str = "") -> None:
    if any(notice.text == text for notice in task.notices):
        return
    notice = Notice(rule, text, event.at or state.now, event.key, failure, getattr(event, "call_id", ""))
    task.notices = [*task.notices[-MAX_NOTICES + 1 :], notice]
    state.emitted.append(notice)


def tell(state: State, kind: str, text: str, event: Event, sessions: tuple[str, ...] = ()) -> None:
    """Queue text for the model. It replaces any of its kind that still waits."""
    forget(state, kind)
    state.outbox.append(Message(f"{kind}:{event.key}", kind, f"{OUR_PREFIX} {text}", event.at or state.now, sessions))


def forget(state: State, kind: str) -> None:
    state.outbox = [message for message in state.outbox if message.kind != kind]
