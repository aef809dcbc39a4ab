"""What the person did through the supervisor, in words."""

from supervisor.events import Decided, Marked, Restored, Stabilized
from supervisor.review.outline import Decision
from supervisor.rules.activity import short_id
from supervisor.rules.decisions import LABELS
from supervisor.rules.marks import WORDS
from supervisor.text import count

ANSWERS = {
    **LABELS,
    "tell": "Tell the agent",
    "mute": "Mute",
    "extend": "Extend the budget",
    "dismiss": "Decide later",
    "revert": "Revert",
}


def decision_of(event: Decided | Restored | Marked | Stabilized, alerts: int) -> Decision:
    return Decision(*_decided(event), event.at, event.key, alerts)


def _decided(event: Decided | Restored | Marked | Stabilized) -> tuple[str, str, str, tuple[str, ...]]:
    if isinstance(event, Decided):
        return event.choice, f"Answered: {ANSWERS[event.choice]}", event.text if event.choice == "tell" else "", ()
    if isinstance(event, Marked):
        return event.word, f"Marked: {WORDS[event.word]}", event.text, ()
    if isinstance(event, Stabilized):
        return "stabilization", f"Stabilization: {event.change}", event.reason, ()
    files = count(len(event.paths), "file") + (f", keeping {len(event.kept):,}" if event.kept else "")
    if event.reverted:
        return "reverted", f"Reverted {event.reverted} in {files}", "", event.paths
    if event.target:
        target = f"checkpoint {short_id(event.target)}" if event.target.startswith("checkpoint-") else event.target
        return "rolled-back", f"Rolled back to {target}: {files}", "", event.paths
    return "undone", f"Undid the last rollback or revert: {files}", "", event.paths
