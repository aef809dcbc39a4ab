"""A revert takes out single steps or hunks. Like an edit by hand, it leaves the count and the halt as they are."""

from supervisor.bounded import remember
from supervisor.events import OUR_PREFIX, Restored
from supervisor.rules import agent_messages
from supervisor.rules.state import Message, State
from supervisor.text import count

MOST_WAITING = 10  # notes


def on_reverted(state: State, event: Restored) -> None:
    state.log(f"Revert complete: took {event.reverted} out of {count(len(event.paths), 'file')}", event.at)
    state.settled = None
    state.retries.clear()
    for path in event.paths:
        remember(state.rewritten, path, event.at, 2000)
    if event.paths and state.sessions:
        # It does not replace a note that still waits: a review may take out one hunk after another.
        dropped = [message for message in state.outbox if message.kind == "note"][: 1 - MOST_WAITING]
        text = f"{OUR_PREFIX} {agent_messages.after_revert(event)}"
        note = Message(f"note:{event.key}", "note", text, event.at, tuple(state.sessions))
        state.outbox = [*(message for message in state.outbox if message not in dropped), note]
