"""The activity: a row for each event that a person would want to see go by."""

from collections import deque
from collections.abc import Container, Iterable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from supervisor import events
from supervisor.events import CallFinished, Effect, Event
from supervisor.lazy_regex import lazy
from supervisor.rules.decisions import LABELS
from supervisor.rules.marks import WORDS
from supervisor.rules.reasons import REASONS
from supervisor.rules.state import Alert, Emitted, Notice, State, Verdict
from supervisor.text import count, one_line, show_path

Tone = Literal["text", "muted", "accent", "pass", "warn", "fail"]
RowKind = Literal["prompt", "said", "call", "edit", "check", "checkpoint", "commit", "alert", "notice", "decision"]
MARKS = {"pass": "✓", "fail": "✗", "blocked": "!", "unknown": "?", "bent": "≈"}
TONES: dict[str, Tone] = {"pass": "pass", "fail": "fail", "blocked": "warn", "unknown": "muted", "bent": "warn"}
_MESSAGE = lazy(
    r"""\bcommit\b[^\n;&|]{0,200}?(?:<<-? ?['"]?\w+['"]?\n\s{0,20}([^\n]+)"""
    r"""|\s(?:-[a-z]{0,4}m|--message)[ =]?(?:"(?!\$\()([^"\n]+)|'([^'\n]+)|([^\s'"]+)))"""
)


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
    commits = commit_subjects(event) if isinstance(event, CallFinished) else []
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
                path for deed in event.deeds if isinstance(deed, Effect) and deed.kind == "write" for path in deed.paths
            ]
            label = event.command or " ".join([event.tool, *map(show_path, event.paths)])
            if event.status == "denied":
                add("notice", "‖", label, "denied", "warn")
            elif event.status != "ok":
                add("call", "·", label, f"exit {event.exit_code}" if event.exit_code else event.status, "muted")
            elif written and not commits:
                add("edit", "✎", ", ".join(map(show_path, written[:9])))
            elif not (commits or _only_looks(event, bookkeeping)):
                add("call", "·", label, tone="muted")
        case events.Checkpointed() if state.checkpoints[event.id].created == event.at or event.reason == "request":
            add(
                "checkpoint",
                "◆",
                f"checkpoint {short_id(event.id)}",
                tone="accent" if event.reason == "request" else "muted",
            )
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
    for subject in commits:
        add("commit", "●", subject, "commit", "accent")
    for item in emitted:
        if isinstance(item, Alert) and item.kind.row:
            add("alert", "▲", item.reason, tone="fail" if item.kind.halts else "warn")
        elif isinstance(item, Notice):
            add("notice", "△", item.text, tone="warn")
    return found


def add_to(shown: deque[Row], new: Iterable[Row]) -> None:
    """For the live view, which leaves out routine checkpoints, and says nothing twice in a row."""
    for row in new:
        last = shown[-1] if shown and shown[-1].session == row.session else None
        if row.kind == "checkpoint" and row.tone == "muted":
            continue
        if row.mark == "‖" and (earlier := _same_call(shown, row)) is not None:
            del shown[earlier]
        elif last and row.kind == last.kind == "edit" and row.text == last.text:
            row = replace(row, detail=f"×{int(shown.pop().detail.removeprefix('×') or 1) + 1}")
        shown.append(row)


def _same_call(shown: deque[Row], row: Row) -> int | None:
    """A call that was asked about or held, and then released or denied, is one row."""
    for back in range(1, min(len(shown), 6) + 1):
        other = shown[-back]
        if other.mark == "‖" and other.session == row.session and other.text[:150] == row.text[:150]:
            ended = other.detail in ("released", "denied")
            return -back if not ended or (other.detail == row.detail and row.at - other.at < 2) else None
    return None


def commit_subjects(call: CallFinished) -> list[str]:
    """The first line of each one's message, as far as the command shows it."""
    if call.status != "ok":
        return []
    made = [deed for deed in call.deeds if isinstance(deed, Effect) and deed.kind == "commit"]
    subjects = [found[found.lastindex or 0] for found in _MESSAGE.finditer(call.command)] if made else []
    return [*subjects, *(deed.command for deed in made[len(subjects) :])][: len(made)]


def _only_looks(call: CallFinished, bookkeeping: Container[str]) -> bool:
    """Reading, to-do lists, and the scripts and polls that carry other calls would drown the rest."""
    if call.action == "shell":
        return bool(call.deeds) and all(deed.kind == "read" for deed in call.deeds)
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
