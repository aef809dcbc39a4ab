"""A review in words: for a terminal, or as Markdown to share."""

import html
import re
import time
from collections.abc import Callable, Iterator

from supervisor.outgoing import shareable
from supervisor.review.report_model import Alarm, Review, Spent, TaskReview, Totals
from supervisor.rules.reasons import REASONS
from supervisor.rules.state import Attempt, Notice
from supervisor.text import count, duration, head, one_line, show_path

Quote = Callable[[str, int], str]  # a log's text, and the most characters to show of it
Styled = tuple[str, str]  # a line, and its style
RESULTS = {
    "first-attempt": ("✓", "passed on the first attempt", "green"),
    "passed": ("◐", "passed", "yellow"),
    "bent": ("≈", "passed only once its test was changed or left out", "yellow"),
    "failing": ("✗", "left failing", "red"),
    "unchecked": ("◌", "last edits not checked", "yellow"),
    "unknown": ("?", "no check shows how it ended", "dim"),
    "no-check": ("–", "no check", "dim"),
}
MOST_FAILURES = 3
_MARKUP = re.compile(r"[\\`*_\[\]#|!~$@]|:(?=/)|(?<=www)\.", re.IGNORECASE)


def as_text(review: Review) -> Iterator[Styled]:
    totals = Totals().add(review)
    yield show_path(review.log), "bold"
    yield _facts(review, one_line), "dim"
    yield _verdict(totals), "bold " + ("red" if totals.halts else "yellow" if totals.alerts else "green")
    yield from ((f"{name:10}{value}", "") for name, value in _figures(totals))
    alarms: dict[int, list[Alarm]] = {}
    for alarm in review.alarms:
        alarms.setdefault(alarm.task, []).append(alarm)
    for number, task in enumerate(review.tasks, 1):
        notices = [notice for owner, notice in review.notices if owner == number]
        if task.result == "no-check" and number not in alarms and not notices:
            continue
        mark, _, style = RESULTS[task.result]
        yield "", ""
        yield f"{mark} Task {number}: {one_line(task.prompt, 100) or 'no prompt in the log'}", style
        yield f"  {_ending(task)}", ""
        if task.evidence:
            yield f"  {_evidence(task, one_line)}", "dim"
        yield from ((f"  {line}", "dim") for line in _not_attempts(task))
        yield from ((f"  △ {_notice(notice, one_line)}", "yellow") for notice in notices)
        told: set[str] = set()
        for alarm in alarms.get(number, ()):
            yield f"  ▲ {_headline(alarm, one_line)}", "red" if alarm.alert.kind.halts == "task" else "yellow"
            yield from (
                (f"    {'  ' * depth}{line}", "dim" if depth else "") for depth, line in _why(alarm, told, one_line)
            )


def totals_as_text(totals: Totals) -> Iterator[Styled]:
    yield _total(totals), "bold"
    yield from ((f"{name:10}{value}", "") for name, value in _figures(totals))


def as_markdown(review: Review) -> Iterator[str]:
    totals = Totals().add(review)
    yield from (f"# Review of {escaped(show_path(review.log), 300)}", "", _facts(review, escaped), "")
    yield from (f"**{_verdict(totals)}**", "")
    yield from (f"- {name}: {value}" for name, value in _figures(totals))
    if tasks := [(number, task) for number, task in enumerate(review.tasks, 1) if task.result != "no-check"]:
        yield from ("", "## Tasks", "", "| Task | Prompt | Result | Evidence |", "|---|---|---|---|")
    for number, task in tasks:
        result = f"{RESULTS[task.result][0]} {_ending(task)}"
        yield f"| {number} | {escaped(task.prompt, 160)} | {result} | {_evidence(task, escaped)} |"
    uncounted = [f"- Task {number}: {line}" for number, task in tasks for line in _not_attempts(task)]
    yield from ("", "## Failed checks that did not count", "", *uncounted) if uncounted else ()
    notices = [f"- Task {number}, {_notice(notice, escaped)}" for number, notice in review.notices]
    yield from ("", "## Notices", "", *notices) if notices else ()
    yield from ("", "## Alerts") if review.alarms else ()
    told: set[str] = set()
    for alarm in review.alarms:
        yield from ("", f"### Task {alarm.task}, {_headline(alarm, escaped)}", "")
        yield from (f"{'  ' * depth}- {line}" for depth, line in _why(alarm, told, escaped))


def totals_as_markdown(totals: Totals) -> Iterator[str]:
    yield from ("# Totals", "", _total(totals), "")
    yield from (f"- {name}: {value}" for name, value in _figures(totals))


def escaped(text: str, limit: int) -> str:
    """Masked before it is cut, since half a secret is not recognised. It never starts a line."""
    line = one_line(shareable(head(text, 20_000)), limit)
    return html.escape(_MARKUP.sub(r"\\\g<0>", line), quote=False)


def _facts(review: Review, quote: Quote) -> str:
    facts = [quote(review.agent, 40), count(review.calls, "call"), count(len(review.checks), "check")]
    facts += [count(len(review.tasks), "task"), *([count(review.unread, "unread record")] if review.unread else [])]
    return " · ".join(facts)


def _verdict(totals: Totals) -> str:
    if totals.halts:
        return f"Stuck: {count(totals.halts, 'halt')} among {count(totals.alerts, 'alert')}."
    if totals.alerts:
        return f"{count(totals.alerts, 'alert')}, and no halt."
    return "No alert: it was never stuck." if totals.checks else "No alert, and no check to judge by."


def _total(totals: Totals) -> str:
    counts = (totals.calls, "call"), (totals.checks, "check"), (totals.alerts, "alert"), (totals.halts, "halt")
    return f"{count(totals.logs, 'log')}, stuck in {totals.stuck_logs}: " + " · ".join(count(*c) for c in counts)


def _figures(totals: Totals) -> Iterator[tuple[str, str]]:
    if judged := totals.judged:
        share = f"{totals.first_attempt / judged:.0%}"
        yield "pass@1", f"{share}, {totals.first_attempt:,} of {count(judged, 'task')} with a check"
        yield "attempts", f"{totals.attempts / judged:.1f} a task"
    if totals.stuck.calls:
        yield "stuck", _spent(totals.stuck)


def _spent(spent: Spent) -> str:
    parts = [count(spent.calls, "call")]
    if spent.seconds >= 0.5:
        parts.append(duration(spent.seconds))
    if spent.cost_usd >= 0.005:
        parts.append(f"≈{spent.cost_usd:,.2f} USD")
    if spent.unpriced_tokens:
        parts.append(f"{count(spent.unpriced_tokens, 'token')} of no known price")
    return ", ".join(parts)


def _ending(task: TaskReview) -> str:
    words = RESULTS[task.result][1]
    words += f" after {count(task.failed_attempts, 'failed attempt')}" if task.failed_attempts else ""
    return words + (f"; stuck for {_spent(task.stuck)}" if task.stuck.calls else "")


def _evidence(task: TaskReview, quote: Quote) -> str:
    proof = task.evidence
    if proof is None:
        return ""
    lead = "first to fail" if task.failed_attempts else "check"
    return f"{lead}: {quote(proof.command, 80)} → {proof.outcome}" + (
        f", {quote(proof.detail, 100)}" if proof.detail else ""
    )


def _not_attempts(task: TaskReview) -> Iterator[str]:
    for name, times in task.not_attempts.items():
        yield f"no attempt, {count(times, 'time')}: {REASONS[name].text}"


def _notice(notice: Notice, quote: Quote) -> str:
    return f"{_when(notice.at)}{notice.rule}: {quote(notice.text, 200)}"


def _headline(alarm: Alarm, quote: Quote) -> str:
    return f"{_when(alarm.alert.at)}{alarm.alert.rule}: {quote(alarm.alert.reason, 200)}"


def _why(alarm: Alarm, told: set[str], quote: Quote) -> Iterator[tuple[int, str]]:
    """Lines with their depth. An attempt that an earlier alert has shown is not shown again."""
    failures = alarm.alert.failures
    if len(failures) > 1 or not alarm.attempts:
        yield from ((0, f"✗ {quote(failure.id, 160)}") for failure in failures[:MOST_FAILURES])
    if len(failures) > MOST_FAILURES:
        yield 0, f"and {len(failures) - MOST_FAILURES:,} more"
    if not alarm.attempts and alarm.command:
        yield 0, f"ran: {quote(alarm.command, 160)}"
        yield from [(1, f"got: {quote(alarm.error, 200)}")] if alarm.error else []
    for number, attempt in enumerate(alarm.attempts, 1):
        if attempt.key not in told:
            told.add(attempt.key)
            yield from _attempt(number, attempt, quote)


def _attempt(number: int, attempt: Attempt, quote: Quote) -> Iterator[tuple[int, str]]:
    approach = attempt.approach
    paths = ", ".join(map(show_path, approach.paths))
    changed = f"changed {quote(paths, 120) or 'files that the log does not name'}"
    yield 0, f"Attempt {number} {changed if approach.edits else 'showed in a further check of the same edits'}"
    facts = {"said": approach.words, "ran": attempt.command, "got": attempt.message}
    yield from ((1, f"{name}: {quote(text, 160)}") for name, text in facts.items() if text)


def _when(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M ", time.localtime(at)) if 0 < at < 1e11 else ""
