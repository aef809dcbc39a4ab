"""`same-error`: one failure outlives a second attempt."""

from supervisor.rules.counting import occurrences
from supervisor.rules.covers import is_only_red
from supervisor.rules.queries import short_name
from supervisor.rules.rule import Rule
from supervisor.rules.state import Alert, State, Task, Verdict

ESCALATE_AT = 3


def judge(state: State, task: Task, verdict: Verdict) -> Alert | None:
    guard = state.config.rollback_guard
    # A linter's finding is cheap to mend and never worth a rollback, so it waits for the halt.
    if not guard.error_tracking or verdict.check.kind == "lint":
        return None
    due = {guard.max_same_error, max(guard.max_same_error, ESCALATE_AT)}
    counts = [(occurrences(state, track.failure), track.failure) for track in verdict.struck if not track.quiet]
    counts = [(n, failure) for n, failure in counts if n >= ESCALATE_AT or not is_only_red(verdict.check, failure)]
    count = max((number for number, _ in counts if number in due), default=0)
    if not count:
        return None
    failures = tuple(failure for number, failure in counts if number == count)
    times = {1: "once", 2: "twice"}.get(count, f"{count} times")
    reason = f"Same error {times}: {short_name(failures[0])}"
    return Alert("same-error", reason, count, failures, escalate=count >= ESCALATE_AT)


RULE = Rule(judge=judge)
