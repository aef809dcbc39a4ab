"""Counting: follows each failure from check to check, and gives it an attempt unless `reasons` names why not."""

from msgspec.structs import replace

from supervisor.bounded import remember
from supervisor.events import CallFinished, Check, Failure
from supervisor.rules import aim, alerts, clearing, fixes
from supervisor.rules.covers import covers, is_diagnostic, is_namesake, is_unnamed, same_failure
from supervisor.rules.queries import DAY, attempt, reported_by, written_at
from supervisor.rules.reasons import REASONS, Sighting, reason_for
from supervisor.rules.relation import relate
from supervisor.rules.state import Approach, Attempt, LogEntry, Occurrence, Run, State, Task, Track, Verdict

MAX_TRACKS = 500
MAX_RUNS = 30
MAX_HISTORY = 12
BACKLOG = 3  # this many findings, all in files that the task has not touched, were most likely there before
# A compiler's errors can come from either kind.
_NEIGHBOUR = {"build": "type", "type": "build"}


def count(state: State, task: Task, call: CallFinished, check: Check) -> Verdict:
    verdict = Verdict(check, call.call_id, call.key, call.at or state.now, call.tree)
    before = task.failing.get(check.kind)
    if before is None and check.outcome == "fail":
        before = task.failing.get(_NEIGHBOUR.get(check.kind, ""))
    changed = before is None or fixes.any_change(state, call, before.when).happened
    verdict.relation = relate(check, before.check if before else None, changed)
    run = Run(check, fixes.moment(state, call), verdict.at, task.prompts)
    if check.outcome == "pass":
        clearing.on_pass(state, task, call, verdict, run)
    elif check.outcome == "fail":
        _on_fail(state, task, call, verdict, before)
        if not state.stashed:
            remember(task.failing, _run_key(check), run, MAX_RUNS)
            remember(task.failing, check.kind, run, MAX_RUNS)
    if check.outcome in ("pass", "fail"):
        if check.kind == "test":
            task.tested = state.changes
        if call.tree:
            task.trees.setdefault(call.tree, state.serial)
    verdict.attempt = attempt(state, task)
    return verdict


def occurrences(state: State, failure: Failure) -> int:
    seen = state.occurrences.get(failure.signature)
    return seen.count if seen else 0


def _run_key(check: Check) -> str:
    """Beside the last failing check of each kind, `Task.failing` keeps the last of each tool and scope."""
    return f"{check.kind} {check.tool} {check.scope.paths} {check.scope.names}"


def _on_fail(state: State, task: Task, call: CallFinished, verdict: Verdict, before: Run | None) -> None:
    check = verdict.check
    if not is_unnamed(check):
        _forget_unnamed(state, task)
    origins, alike = reported_by(task), task.failing.get(_run_key(check))
    tracks: dict[int, Track] = {}
    reasons, known_from = set(), set()
    for failure in check.failures:
        known = _known(task, failure)
        if known and is_namesake(known.failure, failure):
            del task.tracks[known.failure.signature]
            state.occurrences.pop(known.failure.signature, None)
            known = None
        track = known or _begin(state, task, call, check, failure)
        if id(track) in tracks:
            continue
        tracks[id(track)] = track
        if known:
            known_from.add(track.seen.serial)
        since = track.seen if known else track.passed or task.began
        fix = fixes.own_fix(state, task, call, since)
        if not track.aimed and fix.happened:
            track.aimed = aim.is_aimed_at(task, check, track, failure, fix.paths)
        reason = reason_for(
            Sighting(state, task, call, check, failure, track, not known, fix, verdict.relation, before, alike)
        )
        _update(state, task, track, failure)
        if state.stashed:
            _was_there_before(state, track)
        elif not reason:
            _strike(state, task, call, verdict, track)
        verdict.back |= reason == "older-files" and (state.stashed or known is not None)
        reasons.add(reason)
        _note_seen(state, task, call, verdict, track, reason)
    if not state.stashed:
        clearing.on_fail(state, task, verdict, list(tracks.values()), origins, known_from)
        fixed = before is None or fixes.own_fix(state, task, call, before.when).happened
        if state.config.attempts.strict and fixed and not verdict.back:
            _strike_strictly(task, call, verdict, list(tracks.values()))
        if verdict.struck or before is None or before.when.change != state.changes:
            task.approach = Approach()
        task.last_tree = call.tree
    if not verdict.struck:
        verdict.reason = next((name for name in REASONS if name in reasons), "unnamed")


def _forget_unnamed(state: State, task: Task) -> None:
    """The agent has read what failed, so what it saw of it before is not a failure of its own."""
    for key, run in list(task.failing.items()):
        if key != run.check.kind and is_unnamed(run.check):
            del task.failing[key]
            for signature in [s for s, track in task.tracks.items() if track.failure.id == run.check.command]:
                del task.tracks[signature]
                state.occurrences.pop(signature, None)


def _known(task: Task, failure: Failure) -> Track | None:
    if track := task.tracks.get(failure.signature):
        return track
    alike = [track for track in task.tracks.values() if same_failure(track.failure, failure)]
    return max(alike, key=lambda track: track.open, default=None)


def _begin(state: State, task: Task, call: CallFinished, check: Check, failure: Failure) -> Track:
    covering = next((run for run in reversed(task.passes) if _passed_it(run.check, check, failure)), None)
    # A pass from before the test was written says nothing about it.
    passed = (
        covering.when if covering and covering.when.serial > max(task.began.serial, written_at(task, failure)) else None
    )
    earlier = state.occurrences.get(failure.signature)
    work = fixes.edits_since(task.fixes, 0)
    untouched = not work.happened or (task.start is not None and task.trees.get(call.tree) == task.start.serial)
    backlog = not covering and not work.scripted and _is_backlog(check, work.paths)
    baseline = passed is None and (untouched or backlog or earlier is not None)
    # Known from an earlier task, it starts as that one saw it, to show whether the edits affect it.
    track = Track(earlier.failure if earlier else failure, check.kind, state.serial, call.tree, passed=passed)
    track.baseline, track.aimed, track.company = baseline, not baseline, len(check.failures)
    remember(task.tracks, failure.signature, track, MAX_TRACKS)
    return track


def _passed_it(earlier: Check, check: Check, failure: Failure) -> bool:
    """Two scripts, such as `test` and `test:e2e`, may run different tests with one tool."""
    direct = check.tool in earlier.command and check.tool in check.command
    comparable = direct or earlier.command == check.command or failure.id in earlier.passed
    return comparable and covers(earlier, failure, check.kind, check)


def _is_backlog(check: Check, edited: tuple[str, ...]) -> bool:
    failures = check.failures
    return len(failures) >= BACKLOG and all(is_diagnostic(f) and not aim.touches(f, edited) for f in failures)


def _update(state: State, task: Task, track: Track, failure: Failure) -> None:
    """Cut output shows less of a failure, so what was known of it stays."""
    old = track.failure
    if old.how and not failure.how:
        return
    track.failure = replace(failure, path=failure.path or old.path)
    if old.signature != failure.signature:
        task.tracks[failure.signature] = task.tracks.pop(old.signature)
        if old.signature in state.occurrences:
            state.occurrences.setdefault(failure.signature, state.occurrences.pop(old.signature))


def _note_seen(state: State, task: Task, call: CallFinished, verdict: Verdict, track: Track, reason: str) -> None:
    track.open, track.waiting, track.bent, track.reason = True, False, None, reason
    track.prompt = task.prompts
    if reason != "not-pushed":  # that fix has yet to be judged
        track.seen = fixes.moment(state, call)
    track.traced.update(track.failure.points_to)
    seen = _occurrence(state, track, verdict.at)
    seen.at, seen.failure = verdict.at, track.failure


def _was_there_before(state: State, track: Track) -> None:
    """It fails with the work put away."""
    track.confirmed_old = True
    if not track.baseline:
        track.baseline, track.aimed, track.attempts, track.history = True, False, 0, []
        state.occurrences.pop(track.failure.signature, None)


def _occurrence(state: State, track: Track, at: float) -> Occurrence:
    signature = track.failure.signature
    seen = state.occurrences.get(signature)
    if seen is None or at - seen.at > DAY:
        seen = Occurrence(track.failure, track.kind, at=at)
    remember(state.occurrences, signature, seen, 4 * MAX_TRACKS)
    return seen


def _strike(state: State, task: Task, call: CallFinished, verdict: Verdict, track: Track) -> None:
    seen = _occurrence(state, track, verdict.at)
    seen.count += 1
    track.attempts += 1
    if not track.history:
        track.first_attempt = state.serial
        track.before_fix = track.seen if track.since != state.serial else None
    if call.tree and any(earlier.tree == call.tree for earlier in track.history):
        alerts.notify(state, task, "circle", "The files are back at a state that already failed", call)
    trees, failing = (task.last_tree, call.tree), len(verdict.check.failures)
    failed = Attempt(call.key, verdict.at, call.command, track.failure.message, task.approach, *trees, failing)
    track.history = [*track.history, failed][-MAX_HISTORY:]
    verdict.struck.append(track)
    if state.config.rollback_guard.error_tracking:
        state.emitted.append(
            LogEntry("patterns", f"{track.failure.signature.replace('|', '¦')}|{seen.count}", verdict.at)
        )


def _strike_strictly(task: Task, call: CallFinished, verdict: Verdict, tracks: list[Track]) -> None:
    if fixes.edits_since(task.fixes, 0).happened and task.strict_call != call.key:
        task.strict_attempts, task.strict_call = task.strict_attempts + 1, call.key
        verdict.struck = verdict.struck or tracks
