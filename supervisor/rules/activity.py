"""The activity: a row for each event that a person would want to see go by."""

from collections.abc import Container
from typing import Literal

from msgspec import Struct

from supervisor import events
from supervisor.events import CallFinished, Effect, Event
from supervisor.rules.decisions import LABELS
from supervisor.rules.marks import WORDS
from supervisor.rules.reasons import REASONS
from supervisor.rules.state import Alert, Emitted, Notice, State, Verdict
from supervisor.text import count, one_line, show_path

Tone = Literal["text", "muted", "accent", "pass", "warn", "fail"]
RowKind = Literal["prompt", "said", "call", "edit", "check", "checkpoint", "alert", "notice", "decision"]
MARKS = {"pass": "✓", "fail": "✗", "blocked": "!", "unknown": "?", "bent": "≈"}
TONES: dict[str, Tone] = {"pass": "pass", "fail": "fail", "blocked": "warn", "unknown": "muted", "bent": "warn"}


class Row(Struct, frozen=True):
    kind: RowKind
    mark: str
    text: str
    detail: str = ""
    tone: Tone = "text"
    at: float = 0.0
    key: str = ""  # of the event that holds its evidence
    session: str = ""


def short_id(checkpoint_id: str) -> str:
    return checkpoint_id.removeprefix("checkpoint-")


def rows(state: State, event: Event, emitted: list[Emitted], bookkeeping: Container[str]) -> list[Row]:
    """For an event that has just been applied. `bookkeeping` names the tools that get no row."""
    found: list[Row] = []

    def add(kind: RowKind, mark: str, text: str, detail: str = "", tone: Tone = "text") -> None:
        found.append(Row(kind, mark, one_line(text), one_line(detail, 40), tone, event.at, event.key, event.session))

    verdicts = [item for item in emitted if isinstance(item, Verdict)]
    for verdict in verdicts if isinstance(event, CallFinished) else ():
        command = event.command if len(verdicts) == 1 and isinstance(event, CallFinished) else verdict.check.command
        outcome = "bent" if verdict.bent else verdict.check.outcome
        add("check", MARKS[outcome], command, _result(verdict), TONES[outcome])
    match event:
        case events.Prompted():
            struck = next((verdict for verdict in verdicts if verdict.struck), None)
            add("prompt", "›", event.text, _result(struck) if struck else "", "accent")
        case events.Marked():
            shown = {"works": "pass", "different": "unknown"}.get(event.word, "fail")
            detail = _result(verdicts[0]) if verdicts and shown == "fail" else ""
            add("check", MARKS[shown], f"you: {event.text or WORDS[event.word]}", detail, TONES[shown])
        case events.Said():
            add("said", "“", event.text, tone="muted")
        case CallFinished() if not verdicts:
            written = [
                path for step in event.steps if isinstance(step, Effect) and step.kind == "write" for path in step.paths
            ]
            label = event.command or " ".join([event.tool, *map(show_path, event.paths)])
            if event.status != "ok":
                add("call", "·", label, f"exit {event.exit_code}" if event.exit_code else event.status, "muted")
            elif written:
                add("edit", "✎", ", ".join(map(show_path, written[:9])))
            elif not _only_looks(event, bookkeeping):
                add("call", "·", label, tone="muted")
        case events.Checkpointed() if state.checkpoints[event.id].created == event.at or event.reason == "request":
            add("checkpoint", "◆", f"checkpoint {short_id(event.id)}", tone="muted")
        case events.BatchMarked():
            add("notice", "◇", f"batch {event.name} complete", tone="muted")
        case events.Decided() if event.choice != "dismiss":
            add("decision", "»", LABELS.get(event.choice, event.choice.capitalize()), tone="accent")
        case events.Restored() if event.reverted:
            add("decision", "«", f"reverted {event.reverted}", count(len(event.paths), "file"), "accent")
        case events.Restored():
            text = f"rolled back to {short_id(event.target)}" if event.target else "rollback undone"
            add("decision", "«", text, count(len(event.paths), "file"), "accent")
        case events.Stabilized():
            add("decision", "»", f"stabilization: {event.change} {event.reason}", tone="accent")
        case events.Moved():
            add("notice", "→", f"went on in {show_path(event.cwd)}", tone="muted")
        case events.StateReported() if event.state in ("waiting", "limited") and event.detail:
            add("notice", "‖", event.detail, "asked you" if event.state == "waiting" else "limited", "warn")
        case events.Hooked() if event.did in ("held", "released", "denied"):
            add("notice", "‖", event.call, event.did, "warn")
    for item in emitted:
        if isinstance(item, Alert) and item.kind.row:
            add("alert", "▲", item.reason, tone="fail" if item.kind.halts else "warn")
        elif isinstance(item, Notice):
            add("notice", "△", item.text, tone="warn")
    return found


def _only_looks(call: CallFinished, bookkeeping: Container[str]) -> bool:
    """Reading, to-do lists, and the scripts and polls that carry other calls would drown the rest."""
    if call.action == "shell":
        return bool(call.steps) and all(step.kind == "read" for step in call.steps)
    return call.action == "read" or call.tool in bookkeeping


def _result(verdict: Verdict) -> str:
    check = verdict.check
    if verdict.bent:
        return "bent pass"
    if check.outcome != "fail":
        return "could not run" if check.outcome == "blocked" else check.summary or check.outcome
    if verdict.struck:
        return f"attempt {verdict.attempt}"
    return REASONS[verdict.reason].label
