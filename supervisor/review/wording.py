"""A review in words, as entries that the terminal, Markdown and replay each draw in their own way."""

import time
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from supervisor.events import GATES
from supervisor.paths import bears_on_checks
from supervisor.review.outline import ChangedTest, Decision, FileWork, LastCheck, Work
from supervisor.review.report_model import Alarm, Review, Spent, TaskReview, Totals
from supervisor.rules.reasons import REASONS
from supervisor.rules.state import Attempt
from supervisor.text import count, duration, show_path

Tone = Literal["", "muted", "accent", "pass", "warn", "fail"]


class Quote(NamedTuple):
    """Text from a log. It is whole, since it must be masked before it is cut."""

    text: str
    limit: int = 160
    code: bool = False


Part = str | Quote


class Entry(NamedTuple):
    mark: str
    parts: Sequence[Part]
    tone: Tone = ""
    key: str = ""  # of the event that shows it
    depth: int = 0
    extra: bool = False  # the tail of a long list, which a short form leaves out


class Section(NamedTuple):
    title: str
    entries: list[Entry]


RESULTS: dict[str, tuple[str, str, Tone]] = {
    "first-attempt": ("✓", "passed on the first attempt", "pass"),
    "passed": ("✓", "passed", "pass"),
    "bent": ("≈", "passed by a bent test", "warn"),
    "failing": ("✗", "left failing", "fail"),
    "unchecked": ("◌", "last edits not checked", "warn"),
    "unknown": ("?", "no check shows how it ended", "warn"),
    "no-check": ("◌", "not checked", "warn"),
}
NAMES = {"test": "tests", "lint": "lint", "type": "types", "build": "build", "person": "your own check"}
MOST_FAILURES, MOST_FILES, MOST_TESTS, MOST_PROMPTS = 3, 4, 8, 4
FEW_TASKS, MOST_LARGEST = 12, 6


def code(text: str, limit: int = 100) -> Quote:
    return Quote(text, limit, True)


def verdict(review: Review) -> Entry:
    """Whether the work can be trusted, in one sentence."""
    checks = review.ending.checks
    fresh = {outcome: [c for c in checks if not c.stale and c.outcome == outcome] for outcome in ("pass", "fail")}
    files, unnamed = [file for file in all_files(review) if not file.undone], any(w.unnamed for w in review.work)
    tests = [test for work in review.work for test in work.tests if test.failing]
    if fresh["fail"]:
        return Entry("✗", [f"Failing on the final files: {_names(fresh['fail'])}."], "fail", fresh["fail"][0].key)
    if not files and not unnamed:
        undone = any(work.files for work in review.work)
        return Entry("–", ["Every edit was taken back." if undone else "No file was changed."], "muted")
    if fresh["pass"]:
        words, key = f"Passing on the final files: {_names(fresh['pass'])}.", fresh["pass"][0].key
        if tests or any(check.bent for check in fresh["pass"]):
            which = count(len(tests), "failing test") if tests else "a failing test"
            return Entry(
                "≈", [f"{words} But {which} {'were' if len(tests) > 1 else 'was'} bent or removed."], "warn", key
            )
        if not any(check.kind in ("test", "person") for check in fresh["pass"]):
            return Entry("◌", [f"{words} No test is seen to pass on them."], "warn", key)
        return Entry("✓", [words], "pass", key)
    if failed := [check for check in checks if check.outcome == "fail"]:
        return Entry("✗", [f"The final files were not checked. Failing before that: {_names(failed)}."], "fail")
    if not unnamed and not any(bears_on_checks(file.path) for file in files):
        return Entry("–", ["Only prose was changed, and no check ran on it."], "muted")
    if any(not check.stale for check in checks):
        return Entry("?", ["No check gave a result on the final files."], "warn")
    return Entry("◌", ["The final files were not checked." if checks else "Nothing was checked."], "warn")


def summary(review: Review) -> list[str]:
    """What was done, and what it took."""
    files = [file for file in all_files(review) if not file.undone]
    commits = sum(len(work.commits) for work in review.work)
    restores = sum(decision.choice in ("rolled-back", "reverted") for _, decision in review.decisions)
    parts = [count(len(review.tasks), "task"), f"{count(len(files), 'file')}{_size(files)}" if files else ""]
    parts += [count(number, noun) for number, noun in ((commits, "commit"), (len(review.alarms), "alert")) if number]
    parts += [count(restores, "rollback")] if restores else []
    parts += [duration(review.spent.seconds)] if review.spent.seconds >= 0.5 else []
    parts += _cost(review.spent, " (price guessed)" if review.estimated else "") if review.metered else ["cost unknown"]
    return [part for part in parts if part]


def facts(review: Review) -> list[Part]:
    parts = [when(review.began, "%Y-%m-%d %H:%M"), count(review.calls, "call"), count(len(review.checks), "check")]
    parts += [count(review.unread, "unread record") if review.unread else "", "supervised" if review.supervised else ""]
    session: list[Part] = [" ", code(review.session[:8])] if review.session else []
    return [Quote(review.agent, 40), *session, *(f" · {part}" for part in parts if part)]


def overview(review: Review) -> list[Section]:
    """What stands between the verdict and the list of tasks."""
    return [section for section in (*_trust(review), _largest(review)) if section.entries]


def _trust(review: Review) -> list[Section]:
    """The evidence for the verdict."""
    ending = review.ending
    passed = any(check.outcome == "pass" and not check.stale for check in ending.checks)
    checks = [_check(check, passed) for check in ending.checks]
    if any(work.changed for work in review.work):
        if ending.unchecked:
            lead = "edited since the last check: " if checks else "edited, and never checked: "
            checks.append(Entry("◌", [lead, *_paths(ending.unchecked)], "warn"))
        if never := [NAMES[kind] for kind in GATES if all(check.kind != kind for check in ending.checks)]:
            checks.append(Entry("–", [f"never ran: {', '.join(never)}"], "muted"))
    changed = [(number, test) for number, work in enumerate(review.work, 1) for test in work.tests]
    changed.sort(key=lambda pair: not pair[1].failing)
    tests = [_test(number, test)._replace(extra=n >= MOST_TESTS) for n, (number, test) in enumerate(changed)]
    return [Section("Checks on the final files", checks), Section("Tests bent or removed", tests)]


def _largest(review: Review) -> Section:
    """What a long session was about: the tasks that changed the most lines, in their order."""
    lines = [sum(file.added + file.removed for file in work.kept) for work in review.work]
    most_first = sorted(range(len(lines)), key=lambda at: -lines[at]) if len(lines) > FEW_TASKS else []
    entries = []
    for at in sorted(at for at in most_first[:MOST_LARGEST] if lines[at]):
        heading = _heading(at + 1, review.work[at], review.tasks[at], 100)
        entries.append(heading._replace(parts=[*heading.parts, _size(review.work[at].kept)]))
    return Section(f"Largest of the {count(len(review.tasks), 'task')}", entries)


def tasks(review: Review) -> list[list[Entry]]:
    """For each task, its heading and what lies under it."""
    happened: dict[int, list[tuple[float, Entry]]] = {}  # each with its place among the alerts
    for order, alarm in enumerate(review.alarms):
        happened.setdefault(alarm.task, []).append((order + 0.5, _alert(alarm, review.began)))
    for number, decision in review.decisions:
        happened.setdefault(number, []).append((decision.order, _decision(decision, review.began)))
    times = [alarm.alert.at for alarm in review.alarms]
    for number, notice in review.notices:
        if notice.rule != "bent":  # it has a section of its own
            entry = Entry("△", [clock(notice.at, review.began), Quote(notice.text, 200)], "warn", notice.key, 1)
            happened.setdefault(number, []).append((bisect_right(times, notice.at), entry))
    found = []
    for number, (task, work) in enumerate(zip(review.tasks, review.work, strict=True), 1):
        in_order = sorted(happened.get(number, ()), key=lambda pair: pair[0])
        found.append([*_task(number, work, task), *(entry for _, entry in in_order), *_result(work, task)])
    return found


def evidence(review: Review) -> list[Section]:
    """For the reader who wants to know why the rules did or did not speak."""
    told: set[str] = set()
    attempts: list[Entry] = []
    for alarm in review.alarms:
        if why := list(_why(alarm, told)):
            alert = _alert(alarm, review.began)
            attempts += [alert._replace(parts=[f"Task {alarm.task}, ", *alert.parts], depth=0), *why]
    reasons = sum((Counter(task.not_attempts) for task in review.tasks), Counter[str]())
    uncounted = [
        Entry("·", [f"{count(n, 'time')}: {REASONS[name].text}"], "muted") for name, n in reasons.most_common()
    ]
    sections = Section("Behind the alerts", attempts), Section("Failed checks that were no attempt", uncounted)
    return [section for section in sections if section.entries]


def figures(totals: Totals) -> Iterator[tuple[str, str]]:
    if judged := totals.judged:
        share = f"{totals.first_attempt / judged:.0%}"
        yield "pass@1", f"{share}, {totals.first_attempt:,} of {count(judged, 'task')} with a check"
        yield "attempts", f"{totals.attempts / judged:.1f} a task"
    if totals.stuck.calls:
        yield "stuck", _spent(totals.stuck)


def total(totals: Totals) -> str:
    counts = (totals.calls, "call"), (totals.checks, "check"), (totals.alerts, "alert"), (totals.halts, "halt")
    return f"{count(totals.logs, 'log')}, stuck in {totals.stuck_logs}: " + " · ".join(count(*c) for c in counts)


def all_files(review: Review) -> list[FileWork]:
    """The largest change first."""
    summed: dict[str, FileWork] = {}
    for file in (file for work in review.work for file in work.files):
        old = summed.get(file.path, FileWork(file.path, undone=True))
        summed[file.path] = FileWork(
            file.path, old.added + file.added, old.removed + file.removed, old.undone and file.undone
        )
    return sorted(summed.values(), key=lambda file: -file.added - file.removed)


def file_entry(file: FileWork) -> Entry:
    return Entry("", [code(show_path(file.path), 200), " taken back" if file.undone else _size([file])])


def when(at: float, form: str) -> str:
    return time.strftime(form, time.localtime(at)) if 0 < at < 1e11 else ""


def _names(checks: list[LastCheck]) -> str:
    return ", ".join(
        ("some " if c.partial and c.kind == "test" and c.outcome == "pass" else "") + NAMES[c.kind] for c in checks
    )


def _check(check: LastCheck, outdone: bool) -> Entry:
    """`outdone` says that another check passed on the final files."""
    looks: dict[str, tuple[str, str, Tone]] = {
        "pass": ("≈", "passed, but bent", "warn") if check.bent else ("✓", "passed", "pass"),
        "fail": ("✗", "failed", "fail"),
        "blocked": ("!", "could not run", "warn"),
        "unknown": ("?", "gave no clear result", "warn"),
    }
    mark, words, tone = looks[check.outcome]
    if check.stale:
        mark, words, tone = "◌", f"{words} on earlier files", "muted" if outdone else "warn"
    parts: list[Part] = [f"{_names([check])} {words}"]
    parts += [": ", code(check.command)] if check.command and check.kind != "person" else []
    parts += [" → ", Quote(check.detail, 100)] if check.detail else []
    return Entry(mark, parts, tone, check.key)


def _test(number: int, test: ChangedTest) -> Entry:
    paths = _paths(test.paths, names=True)
    parts: list[Part] = [
        f"{test.how}{' while it failed' if test.failing and test.how != 'bent' else ''}: ",
        code(test.name),
    ]
    if test.how != "bent":
        parts += [", in ", *paths] if paths else []
    else:
        parts += [" failed, then passed with only ", *paths, " changed"] if paths else [" failed, then was left out"]
        parts += [] if test.failing else ["; it passed again after other changes"]
    tone: Tone = "warn" if test.failing else "muted" if test.how == "bent" else ""
    return Entry("≈" if test.failing else "–", [*parts, f" (task {number})"], tone, test.key)


def _ending(work: Work, task: TaskReview) -> tuple[str, str, Tone]:
    if work.files and not work.kept:
        return "«", "every edit was taken back", "warn"
    needs_check = work.unnamed or any(bears_on_checks(file.path) for file in work.kept)
    if not needs_check and task.result in ("no-check", "unknown"):
        return "·", "", "" if work.files or work.commits else "muted"
    if work.edited_last and task.result in ("first-attempt", "passed"):
        return "◌", "last edits not checked; before them it passed", "warn"
    return RESULTS[task.result]


def _heading(number: int, work: Work, task: TaskReview, limit: int) -> Entry:
    mark, _, tone = _ending(work, task)
    title: Part = Quote(work.title, 80 if tone == "muted" else limit) if work.title else "Before any prompt"
    return Entry(mark, [f"{number}. ", title], tone, work.key)


def _task(number: int, work: Work, task: TaskReview) -> Iterator[Entry]:
    yield _heading(number, work, task, 140)
    prompts = [(task.prompt, work.key)] if work.title_from else []
    prompts += work.follow_ups
    yield from (Entry("›", [Quote(text, 100)], "muted", key, 1) for text, key in prompts[:MOST_PROMPTS])
    if more := prompts[MOST_PROMPTS:]:
        yield Entry("›", [f"and {count(len(more), 'more prompt')}"], "muted", more[0][1], 1)
    if work.changed:
        yield Entry("✎", _files(work), "", work.edit_key, 1)
    for commit in work.commits:
        made: list[Part] = [code(commit.hash), " "] if commit.hash else []
        yield Entry("●", ["commit ", *made, Quote(commit.subject, 120)], "", commit.key, 1)


def _result(work: Work, task: TaskReview) -> Iterator[Entry]:
    mark, words, tone = _ending(work, task)
    if not words:
        return
    words += f" after {count(task.failed_attempts, 'failed attempt')}" if task.failed_attempts else ""
    parts: list[Part] = [words, f"; stuck for {_spent(task.stuck)}" if task.stuck.calls else ""]
    if (proof := task.evidence) and task.result not in ("first-attempt", "passed", "bent"):
        parts += ["; first to fail: " if task.failed_attempts else ": ", code(proof.command, 60)]
        parts += [" → ", Quote(proof.detail, 100)] if proof.detail not in ("", proof.command) else []
    yield Entry(mark, parts, "muted" if tone == "pass" else tone, work.check_key, 1)


def _files(work: Work) -> list[Part]:
    kept = sorted(work.kept, key=lambda file: -file.added - file.removed)
    parts: list[Part] = [*_paths([file.path for file in kept], names=True), _size(kept)] if kept else []
    if undone := [file.path for file in work.files if file.undone]:
        parts += ["; " if parts else "", "taken back: ", *_paths(undone, names=True)]
    return parts or ["files that the log does not name"]


def _paths(paths: Sequence[str], names: bool = False) -> list[Part]:
    """With `names`, a long path gives only its file's name."""
    parts: list[Part] = []
    for path in paths[:MOST_FILES]:
        name = path.rpartition("/")[2]
        alone = names and len(path) > 24 and name and sum(other.endswith(f"/{name}") for other in paths) == 1
        parts += [", ", code(show_path(name if alone else path), 200)]
    return parts[1:] + ([f" and {len(paths) - MOST_FILES:,} more"] if len(paths) > MOST_FILES else [])


def _size(files: Iterable[FileWork]) -> str:
    added, removed = map(sum, zip((0, 0), *((file.added, file.removed) for file in files), strict=True))
    return f" +{added:,} −{removed:,}" if added or removed else ""


def _cost(spent: Spent, note: str = "") -> Iterator[str]:
    if spent.cost_usd >= 0.005:
        yield f"≈{spent.cost_usd:,.2f} USD{note}"
    if spent.unpriced_tokens:
        yield f"{count(spent.unpriced_tokens, 'token')} of no known price"


def _spent(spent: Spent) -> str:
    took = [duration(spent.seconds)] if spent.seconds >= 0.5 else []
    return ", ".join([count(spent.calls, "call"), *took, *_cost(spent)])


def clock(at: float, began: float) -> str:
    """With its date, on any day but the session's first."""
    return when(at, "%H:%M " if when(at, "%F") == when(began, "%F") else "%d %b %H:%M ")


def _decision(decision: Decision, began: float) -> Entry:
    parts: list[Part] = [clock(decision.at, began), Quote(decision.words, 200)]
    parts += [": ", Quote(decision.quoted, 200)] if decision.quoted else []
    parts += [" (", *_paths(decision.paths, names=True), ")"] if decision.paths else []
    return Entry("«" if decision.paths else "»", parts, "accent", decision.key, 1)


def _alert(alarm: Alarm, began: float) -> Entry:
    alert = alarm.alert
    parts: list[Part] = [clock(alert.at, began), Quote(alert.reason, 200), f" ({alert.rule})"]
    return Entry("▲", parts, "fail" if alert.kind.halts else "warn", alert.key, 1)


def _why(alarm: Alarm, told: set[str]) -> Iterator[Entry]:
    """An attempt that an earlier alert has shown is not shown again."""
    alert = alarm.alert
    if len(alert.failures) > 1 or not alarm.attempts:
        yield from (Entry("✗", [code(f.id, 160)], "muted", alert.key, 1) for f in alert.failures[:MOST_FAILURES])
    if len(alert.failures) > MOST_FAILURES:
        yield Entry("", [f"and {len(alert.failures) - MOST_FAILURES:,} more"], "muted", alert.key, 1)
    if not alarm.attempts and alarm.command:
        got: list[Part] = [" → ", Quote(alarm.error, 200)] if alarm.error else []
        yield Entry("", ["ran: ", code(alarm.command, 160), *got], "muted", alert.key, 1)
    for number, attempt in enumerate(alarm.attempts, 1):
        if attempt.key not in told:
            told.add(attempt.key)
            yield from _attempt(number, attempt)


def _attempt(number: int, attempt: Attempt) -> Iterator[Entry]:
    approach = attempt.approach
    changed = ["changed ", *(_paths(approach.paths, names=True) or ["files that the log does not name"])]
    did = changed if approach.edits else ["showed in a further check of the same edits"]
    yield Entry("", [f"Attempt {number} ", *did], "", attempt.key, 1)
    for name, quote in ("said", Quote(approach.words)), ("ran", code(attempt.command)), ("got", Quote(attempt.message)):
        yield from [Entry("", [f"{name}: ", quote], "muted", attempt.key, 2)] if quote.text else ()
