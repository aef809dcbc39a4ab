"""Counting: which failures gain an attempt and an occurrence, and what clears them."""

import re

from msgspec.structs import replace

from supervisor.bounded import remember
from supervisor.events import CallFinished, Check, Effect, Failure
from supervisor.paths import is_prose, is_test
from supervisor.rules import alerts
from supervisor.rules.covers import chosen, covers, is_diagnostic, is_unnamed, names_test, same_failure
from supervisor.rules.endings import Signs, why_it_ended
from supervisor.rules.queries import attempt
from supervisor.rules.relation import relate, shrank
from supervisor.rules.state import Approach, Attempt, LogEntry, Occurrence, Run, State, Task, Track, Verdict

DAY = 86400.0
MAX_TRACKS = 500
MAX_RUNS = 30
_ASKS_FOR_A_FIX = re.compile(r"\b(?:fix|repair|failing|fails?|broken|red|green|pass)\b", re.IGNORECASE)
_CHECK_WORDS = re.compile(r"\b(?:tests?|specs?|suite|build|lint\w*|type\w*|errors?|ci|failures?)\b", re.IGNORECASE)
_TEST_FIRST = re.compile(r"(?i)\b(?:tdd|tests?[ -](?:first|driven)|failing tests?|should fail|red\b|reproduc)")
_PROBE = re.compile(r"(?:[Tt]est_?)?(?i:(debug|probe|scratch))")
# A compiler's errors can come from either kind.
_NEIGHBOUR = {"build": "type", "type": "build"}


def count(state: State, task: Task, call: CallFinished, check: Check) -> Verdict:
    verdict = Verdict(check, call.call_id, call.key, call.at or state.now, call.tree)
    before = task.failing.get(check.kind)
    if before is None and check.outcome == "fail":
        before = task.failing.get(_NEIGHBOUR.get(check.kind, ""))
    changed = before is None or _changed(state, call, before.change, (before.tree, before.tree_after))
    verdict.relation = relate(check, before.check if before else None, changed)
    run = Run(check, state.step, state.changes, call.tree, call.tree_after)
    if check.outcome == "pass":
        _on_pass(state, task, call, verdict, run)
    elif check.outcome == "fail":
        _on_fail(state, task, call, verdict, changed)
        if not state.stashed:
            remember(task.failing, _run_key(check), run, MAX_RUNS)
            remember(task.failing, check.kind, run, MAX_RUNS)
    if call.tree and check.outcome in ("pass", "fail"):
        task.trees.setdefault(call.tree, state.step)
    verdict.attempt = attempt(state, task)
    return verdict


def occurrences(state: State, failure: Failure) -> int:
    seen = state.occurrences.get(failure.signature)
    return seen.count if seen else 0


def _run_key(check: Check) -> str:
    """Beside the last failing check of each kind, `Task.failing` keeps the last of each tool and scope."""
    return f"{check.kind} {check.tool} {check.scope.paths} {check.scope.names}"


def reported_by(task: Task) -> dict[str, Check]:
    """By failure id, the check that last reported it."""
    runs = sorted(task.failing.values(), key=lambda run: run.step)
    return {failure.id: run.check for run in runs for failure in run.check.failures}


def _changed(state: State, call: CallFinished, change: int, trees: tuple[str, ...]) -> bool:
    return state.changes != change and not (call.tree and call.tree in trees)


def _is_back(state: State, task: Task, track: Track, tree: str) -> bool:
    if state.stashed or state.reverted:
        return True
    if tree and tree == track.first_tree:
        return track.first_attempt != track.since
    # Files that were never seen to move have not gone back.
    return task.trees.get(tree, state.step) < min(track.since, state.tree_step)


def _signs(state: State, task: Task, track: Track, tree: str) -> Signs:
    if track.failure.id in task.removed:
        return Signs(removed=True)
    if tree and tree == track.first_tree:
        return Signs(unchanged=True)  # even after a rollback: it failed on these very files
    return Signs(stashed=state.stashed, went_back=_is_back(state, task, track, tree), changed=True)


def _on_pass(state: State, task: Task, call: CallFinished, verdict: Verdict, run: Run) -> None:
    check = verdict.check
    if state.stashed and any(isinstance(step, Effect) and step.kind == "unstash" for step in call.steps):
        verdict.back, verdict.relation = True, "first"
        return
    if not (task.removed and check.kind == "test"):
        task.passes = [*task.passes[-49:], run]
    task.last_tree = call.tree
    origins = {name: origin for owner in state.tasks.values() for name, origin in reported_by(owner).items()}
    for owner in state.tasks.values():
        covered = [t for t in owner.tracks.values() if covers(check, t.failure, t.kind, origins.get(t.failure.id))]
        passed = []
        for track in covered:
            why = why_it_ended(_signs(state, owner, track, call.tree))
            if why in ("fixed", "flaky"):
                verdict.cleared.append(owner.tracks.pop(track.failure.signature))
            if why != "removed":
                verdict.back |= why in ("stashed", "back")
                passed.append(track)
        _close_if_answered(state, owner, passed, verdict)
    if verdict.back or state.stashed or state.reverted:
        return
    for signature, seen in list(state.occurrences.items()):
        name = seen.failure.id
        lapsed = verdict.at - seen.at > DAY
        if lapsed or (covers(check, seen.failure, seen.kind, origins.get(name)) and name not in task.removed):
            del state.occurrences[signature]
    for key, failed in list(task.failing.items()):
        if relate(check, failed.check, changed=True) == "fixed":
            del task.failing[key]
    if verdict.cleared and not any(track.open and track.attempts for track in task.tracks.values()):
        task.strict_attempts = 0
    if not any(track.open for track in task.tracks.values()):
        task.approach = Approach()


def _close_if_answered(state: State, task: Task, passed: list[Track], verdict: Verdict) -> None:
    """The dialog and the halt end once none of the failures that raised them is left."""
    if not passed or not (task.halted or task.proposal):
        return
    if task.proposal and task.proposal.alert.rule != "manual":
        raised = {failure.id for failure in task.proposal.alert.failures}
    else:
        raised = {t.failure.id for t in (*passed, *task.tracks.values()) if t.attempts >= max(attempt(state, task), 1)}
    gone = {track.failure.id for track in passed}
    if raised & gone and not any(t.open and t.failure.id in raised - gone for t in task.tracks.values()):
        alerts.close(state, task, f"{verdict.check.command or 'the check'} no longer fails", verdict.at)


def _on_fail(state: State, task: Task, call: CallFinished, verdict: Verdict, changed: bool) -> None:
    check = verdict.check
    if not is_unnamed(check):
        _forget_unnamed(state, task)
    origins, waiting = reported_by(task), _not_yet_tried(task, verdict)
    tracks = {id(track): track for track in (_track(state, task, call, check, f) for f in check.failures)}
    for track in tracks.values():
        excused = verdict.relation == "progress" or (track.since != state.step and track.failure.id in waiting)
        if state.stashed:
            _was_there_before(state, track)
        elif _is_back(state, task, track, call.tree) and track.since != state.step:
            verdict.back = True
        elif not excused and _gains(state, task, call, check, track):
            _strike(state, task, call, verdict, track)
        track.open, track.seen_change, track.seen_trees = True, state.changes, (call.tree, call.tree_after)
        _occurrence(state, track, verdict.at).at = verdict.at
    if state.stashed:
        verdict.back = True
        return
    ids = {failure.id for failure in check.failures}
    gone = [t for t in task.tracks.values() if t.open and id(t) not in tracks and t.failure.id not in task.removed]
    gone = [t for t in gone if t.failure.id in ids or covers(check, t.failure, t.kind, origins.get(t.failure.id))]
    for track in gone:
        # It keeps its count, in case the error goes round in a circle.
        track.open = False
    if verdict.relation == "progress":
        _close_if_answered(state, task, gone, verdict)
    if state.config.attempts.strict and changed and task.changed and not verdict.back:
        task.strict_attempts += 1
        verdict.struck = verdict.struck or list(tracks.values())
    if verdict.struck or changed:
        task.approach = Approach()
    task.last_tree = call.tree


def _forget_unnamed(state: State, task: Task) -> None:
    """The agent has read what failed, so what it saw of it before is not a failure of its own."""
    for key, run in list(task.failing.items()):
        if key != run.check.kind and is_unnamed(run.check):
            del task.failing[key]
            for signature in [s for s, track in task.tracks.items() if track.failure.id == run.check.command]:
                del task.tracks[signature]
                state.occurrences.pop(signature, None)


def _not_yet_tried(task: Task, verdict: Verdict) -> set[str]:
    """The failures that are still there because the agent has not come to them yet."""
    check = verdict.check
    ids = {failure.id for failure in check.failures}
    alike, before = task.failing.get(_run_key(check)), task.failing.get(check.kind)
    if alike and shrank(check, alike.check):
        return ids
    # A wider look at files that have just been checked.
    if before and verdict.relation == "rerun" and ids > {failure.id for failure in before.check.failures}:
        return ids
    if not before or verdict.relation not in ("mixed", "worse"):
        return set()
    # It works through a compiler's list, a file at a time. Of several errors that read alike, which one is left
    # cannot be told.
    edited = task.approach.paths
    twins = {f.id.removesuffix(" #2") for f in (*check.failures, *before.check.failures) if f.id.endswith(" #2")}
    diagnostics = filter(is_diagnostic, check.failures)
    return {f.id for f in diagnostics if (edited and f.path not in edited) or f.id.partition(" #")[0] in twins}


def _track(state: State, task: Task, call: CallFinished, check: Check, failure: Failure) -> Track:
    track = task.tracks.get(failure.signature)
    if track is None:
        alike = [t for t in task.tracks.values() if t.failure.id == failure.id and same_failure(t.failure, failure)]
        track = max(alike, key=lambda t: t.open, default=None)
    if track is None:
        known = state.occurrences.get(failure.signature)
        untouched = not task.changed or task.trees.get(call.tree) == (task.start.step if task.start else -1)
        track = Track(failure, check.kind, state.step, call.tree, baseline=untouched or bool(known and known.baseline))
        remember(task.tracks, failure.signature, track, MAX_TRACKS)
    elif failure.how:
        old = track.failure.signature
        track.failure = failure = replace(failure, path=failure.path or track.failure.path)
        if old != failure.signature:
            task.tracks[failure.signature] = task.tracks.pop(old)
            if old in state.occurrences:
                state.occurrences.setdefault(failure.signature, state.occurrences.pop(old)).failure = failure
    return track


def _gains(state: State, task: Task, call: CallFinished, check: Check, track: Track) -> bool:
    failure = track.failure
    if track.baseline:
        track.worked_on = track.worked_on or _is_worked_on(task, check, track)
    if failure.id in task.muted or (track.baseline and not track.worked_on) or not task.changed:
        return False
    if is_probe(task, failure):
        return False
    if track.since != state.step:
        return _changed(state, call, track.seen_change, track.seen_trees)
    if state.reverted or (track.baseline and task.start and task.trees.get(call.tree) == task.start.step):
        return False
    if _is_written_to_fail(task, track):
        return False
    # It passed on these very files, so it is flaky.
    return not any(
        covers(run.check, failure, track.kind, check)
        and not _changed(state, call, run.change, (run.tree, run.tree_after))
        for run in task.passes
    )


def _is_written_to_fail(task: Task, track: Track) -> bool:
    """A new test's first failure, when it was written ahead of its code and not to check code that is there."""
    failure = track.failure
    if not any(names_test(failure, name) for name in task.written):
        return False
    if any(other.failure.id == failure.id for other in task.tracks.values() if other is not track):
        return False
    code = [path for path in task.edited if not (path == failure.path or is_test(path) or is_prose(path))]
    announced = _TEST_FIRST.search(f"{task.prompt} {task.approach.words}")
    return not code or (bool(announced) and not any(path in task.approach.paths for path in code))


def is_probe(task: Task, failure: Failure) -> bool:
    """A throwaway test that the agent wrote to print something. It fails so that its output is shown."""
    probes = (found for name in task.written if (found := _PROBE.match(name)) and names_test(failure, name))
    return any(found[1].lower() not in task.prompt.lower() for found in probes)


def _is_worked_on(task: Task, check: Check, track: Track) -> bool:
    failure = track.failure
    name = re.split(r"::|[/ ]", failure.id.partition("[")[0])[-1]
    asked = (len(name) > 3 and name in task.prompt) or bool(failure.path and failure.path in task.prompt)
    if asked or (_ASKS_FOR_A_FIX.search(task.prompt[:300]) and _CHECK_WORDS.search(task.prompt[:300])):
        return True
    names, paths = check.scope.names, check.scope.paths
    if (names and chosen(failure, names)) or ("." in failure.path and paths == (failure.path,)):
        return True
    return any(path in task.edited for path in (failure.path, *failure.points_to))


def _was_there_before(state: State, track: Track) -> None:
    track.baseline = True
    if not track.worked_on:
        track.attempts = 0
        state.occurrences.pop(track.failure.signature, None)


def _occurrence(state: State, track: Track, at: float) -> Occurrence:
    signature = track.failure.signature
    seen = state.occurrences.get(signature)
    if seen is None or at - seen.at > DAY:
        seen = Occurrence(track.failure, track.kind, at=at, baseline=track.baseline)
    remember(state.occurrences, signature, seen, 4 * MAX_TRACKS)
    return seen


def _strike(state: State, task: Task, call: CallFinished, verdict: Verdict, track: Track) -> None:
    seen = _occurrence(state, track, verdict.at)
    seen.count += 1
    seen.baseline = False
    track.attempts += 1
    track.first_attempt = track.first_attempt or state.step
    if call.tree and any(earlier.tree == call.tree for earlier in track.history):
        alerts.notify(state, task, "circle", "The files are back at a state that already failed", call)
    failed = Attempt(
        call.key, verdict.at, call.command, track.failure.message, task.approach, task.last_tree, call.tree
    )
    track.history = [*track.history[-11:], failed]
    verdict.struck.append(track)
    if state.config.rollback_guard.error_tracking:
        state.emitted.append(
            LogEntry("patterns", f"{track.failure.signature.replace('|', '¦')}|{seen.count}", verdict.at)
        )
