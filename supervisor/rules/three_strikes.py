"""`three-strikes`: the last attempt fails, and the task halts. With `strict`, each attempt before it proposes."""

from supervisor.rules.covers import is_only_red
from supervisor.rules.queries import short_name
from supervisor.rules.rule import Rule
from supervisor.rules.state import Alert, State, Task, Verdict


def judge(state: State, task: Task, verdict: Verdict) -> Alert | None:
    limits = state.config.attempts
    tracks = [track for track in verdict.struck if track.failure.id not in task.muted]
    # A halt needs certain evidence.
    tracks = [track for track in tracks if not is_only_red(verdict.check, track.failure)]
    if task.halted or not tracks:
        return None
    if limits.strict:
        number = task.strict_attempts
    else:
        number = max(track.attempts for track in tracks)
        tracks = [track for track in tracks if track.attempts == number]
    failures = tuple(track.failure for track in tracks)
    reason = f"Attempt {min(number, limits.max_attempts)} of {limits.max_attempts} failed: {short_name(failures[0])}"
    if number >= limits.max_attempts:
        return Alert("three-strikes", reason, number, failures, escalate=True)
    if limits.strict and not all(track.quiet for track in tracks):
        return Alert("strict", reason, number, failures)
    return None


RULE = Rule(judge=judge)
