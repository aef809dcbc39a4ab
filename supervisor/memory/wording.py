"""What the error memory says about a pattern. An agent may read a notice, so text from logs is quoted there."""

import time
from typing import NamedTuple

from supervisor.memory.model import FixDiff, Pattern, PatternRecord, Solution
from supervisor.memory.store import Memory
from supervisor.paths import file_name
from supervisor.rules.agent_messages import quote
from supervisor.text import count, duration, one_line


class Paragraph(NamedTuple):
    title: str
    text: str
    diff: str = ""


def ago(at: float) -> str:
    seconds = time.time() - at
    return "just now" if seconds < 90 else f"{duration(seconds)} ago"


def name(pattern: Pattern) -> str:
    """A test's id without its folders, or else the signature."""
    path, colons, test = pattern.failure.partition("::")
    return f"{file_name(path)}::{test}" if colons else pattern.failure or pattern.signature


def label(pattern: Pattern) -> str:
    if pattern.status == "solved":
        return "verified"
    if pattern.solution != "none":
        return f"{pattern.status}, {pattern.solution}"
    return f"{pattern.status}, flaky" if pattern.flaky and pattern.status != "flaky" else pattern.status


def sections(entry: PatternRecord) -> list[Paragraph]:
    """All that is known of a pattern, the fix first."""
    pattern = entry.pattern
    facts = [
        pattern.message,
        f"{label(pattern).capitalize()}; importance {pattern.importance}; {count(pattern.attempts, 'failed attempt')}",
        f"Seen {count(pattern.seen, 'time')}, first {ago(pattern.first_seen)}, last {ago(pattern.last_seen)}",
        "Flaky: it has passed with no change" if pattern.flaky else "",
        *(f"{title}: {value}" for title, value in _reported(pattern).items() if value),
    ]
    found = [Paragraph(pattern.signature, "\n".join(filter(None, facts)))]
    for fix in entry.solutions:
        kind, proof = ("Verified fix", "Proved by") if fix.verified else ("Unverified solution", "To verify")
        text = "\n".join([fix.text, *(f"{proof}: {step}" for step in fix.steps)])
        found.append(Paragraph(f"{kind}, {fix.agent}, {ago(fix.at)}", text, fix.change.diff))
    for number, attempt in enumerate(entry.attempts, max(pattern.attempts - len(entry.attempts), 0) + 1):
        text = "\n".join(filter(None, [attempt.text, attempt.result and f"Gave: {attempt.result}"]))
        found.append(
            Paragraph(f"Failed attempt {number}, {attempt.agent}, {ago(attempt.at)}", text, attempt.change.diff)
        )
    return found


def describe(change: FixDiff) -> str:
    """For a change that came with no words: its first new line."""
    for sign, verb in (("+", "Added"), ("-", "Removed")):
        for edit in change.edits:
            for line in edit.diff.split("\n"):
                if line.startswith(sign) and line[1:].strip():
                    return f"{verb} {one_line(line[1:], 200)}"
    return f"Changed {', '.join(change.paths)}" if change.edits else f"Ran {'; '.join(change.commands)}"


def about(memory: Memory, pattern: Pattern, *, near: bool) -> tuple[str, bool]:
    """The line, empty if nothing is known, and whether it is of a similar pattern."""
    if pattern.seen and (facts := _facts(memory, pattern)):
        return f"Seen {ago(pattern.last_seen)}: {facts} {_pointer(pattern)}", False
    solved = (other for other in (memory.similar(pattern) if near else ()) if other.solution != "none")
    if other := next(solved, None):
        return f"Similar error {ago(other.last_seen)}: {_facts(memory, other)} {_pointer(other)}", True
    return (f"Seen {ago(pattern.last_seen)}, with no fix known {_pointer(pattern)}" if pattern.seen else ""), False


def open_pattern(pattern: Pattern, path: str) -> str:
    tried = f", {count(pattern.attempts, 'failed attempt')}" if pattern.attempts else ""
    return f"Open error in {one_line(file_name(path), 40)}: {quote(name(pattern), 60)}{tried} ({pattern.id})"


def undone(pattern: Pattern, fix: Solution, path: str) -> str:
    return f"Fix undone in {one_line(path, 80)}: {quote(fix.text, 60)}, for {quote(name(pattern), 60)} ({pattern.id})"


def _reported(pattern: Pattern) -> dict[str, str]:
    return {
        "Files": ", ".join(pattern.files),
        "Project": pattern.project,
        "Context": pattern.context,
        "First tried": pattern.tried,
    }


def _facts(memory: Memory, pattern: Pattern) -> str:
    facts = ["flaky, it has passed with no change"] if pattern.flaky else []
    for best in memory.solutions(pattern)[:1]:
        files = ", ".join(one_line(file_name(path), 30) for path in best.change.paths[:2])
        lead = "fixed by" if best.verified else "unverified fix"
        facts.append(f"{lead} {quote(best.text, 70)}{f' in {files}' if files else ''}")
    for last in memory.attempts(pattern, last=1):
        words = last.text or (describe(last.change) if last.change != FixDiff() else "")
        facts.append(f"{count(pattern.attempts, 'attempt')} failed{f', last {quote(words, 40)}' if words else ''}")
    return "; ".join(facts)


def _pointer(pattern: Pattern) -> str:
    return f"(supervisor errors show {pattern.id})"
