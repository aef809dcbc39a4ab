"""Uncommitted work that a call threw away, and the copies of ignored files that were saved before a call."""

from msgspec.structs import replace

from supervisor.bounded import remember
from supervisor.events import Copied, Discarded, Prompted, Pruned, Restored
from supervisor.rules import alerts
from supervisor.rules.queries import session_of, task_of
from supervisor.rules.rule import Rule
from supervisor.rules.state import State

MAX_COPIES = 20
MAX_OFFERS = 5
OFFERED_FOR = 2  # prompts: the first may well ask where the work went


def on_copied(state: State, event: Copied) -> None:
    state.copies_made += 1
    remember(state.copies, event.call_id, event, MAX_COPIES)
    for path in event.paths:
        remember(state.private, path, True, 1000)


def on_discarded(state: State, event: Discarded) -> None:
    session = session_of(state, event.session)
    session.discarded = [*session.discarded[1 - MAX_OFFERS :], event]
    session.prompts_since_discard = 0
    alerts.notify(state, task_of(state, event.session), "discarded", event.text, event)


def on_prompt(state: State, event: Prompted) -> None:
    session = session_of(state, event.session)
    session.prompts_since_discard += 1
    if session.prompts_since_discard >= OFFERED_FOR:
        session.discarded = []


def on_restored(state: State, event: Restored) -> None:
    restored = set(event.paths)
    for session in state.sessions.values():
        for number, offer in reversed(list(enumerate(session.discarded))):
            left = tuple(path for path in offer.paths if path not in restored)
            restored -= set(offer.paths)  # an earlier loss in the same file is another version of it
            session.discarded[number : number + 1] = [replace(offer, paths=left)] if left else []


def on_pruned(state: State, event: Pruned) -> None:
    for session in state.sessions.values():
        session.discarded = [one for one in session.discarded if one.source.removeprefix("before-") not in event.ids]


RULE = Rule({Copied: on_copied, Discarded: on_discarded, Prompted: on_prompt, Restored: on_restored, Pruned: on_pruned})
