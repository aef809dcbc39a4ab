"""Counting: which failures gain an attempt and an occurrence, and what clears them."""

import re

from supervisor.events import CallFinished, Check, Effect, Failure
from supervisor.rules import alerts
from supervisor.rules.coverage import covers, names_test, same_failure
from supervisor.rules.queries import attempt, remember
from supervisor.rules.relation import relate
from supervisor.rules.state import Approach, Attempt, Line, Occurrence, Run, State, Task, Track, Verdict

DAY = 86400.0
MAX_TRACKS = 500
_ASKS_FOR_A_FIX = re.compile(r"\b(?:fix|repair|failing|fails?|broken|red|green|pass)\b", re.IGNORECASE)
_CHECK_WORDS = re.compile(r"\b(?:tests?|specs?|suite|build|lint\w*|type\w*|errors?|ci|failures?)\b", re.IGNORECASE)


def count(state: State, task: Task, call: CallFinished, check: Check) -> Verdict:
    verdict = Verdict(check, call.call_id, call.key, call.at or state.now, call.tree)
    before = task.failing.get(check.kind)
    changed = before is None or _changed(state, call, before.change, (before.tree, before.tree_after))
    verdict.relation = relate(check, before.check if before else None, changed)
    run = Run(check, state.step, state.changes, call.tree, call.tree_after)
    if check.outcome == "pass":
        _on_pass(state, task, call, verdict, run)
    elif check.outcome == "fail":
        _on_fail(state, task, call, verdict, changed)
        if not state.stashed:
            task.failing[check.kind] = run
    if call.tree and check.outcome in ("pass", "fail"):
        task.trees.setdefault(call.tree, state.step)
    verdict.attempt = attempt(state, task)
    return verdict


def occurrences(state: State, failure: Failure) -> int:
    seen = state.occurrences.get(failure.signature)
    return seen.count if seen else 0


def _changed(state: State, call: CallFinished, change: int, trees: tuple[str, ...]) -> bool:
    return state.changes != change and not (call.tree and call.tree in trees)


def _is_back(state: State, task: Task, track: Track, tree: str) -> bool:
    if state.stashed or state.reverted:
        return True
    if tree and tree == track.first_tree:
        return track.first_attempt != track.since
    return task.trees.get(tree, state.step) < track.since


def _on_pass(state: State, task: Task, call: CallFinished, verdict: Verdict, run: Run) -> None:
    check = verdict.check
    if state.stashed and any(isinstance(step, Effect) and step.kind == "unstash" for step in call.steps):
        verdict.back, verdict.relation = True, "first"
        return
    task.passes = [*task.passes[-49:], run]
    task.last_tree = call.tree
    for owner in state.tasks.values():
        covered = [t for t in owner.tracks.values() if t.failure.id not in owner.removed]
        covered = [t for t in covered if covers(check, t.failure, t.kind)]
        for track in covered:
            # A pass on the very tree where it first failed is a flaky failure going away, not a way back.
            flaky = bool(call.tree) and call.tree == track.first_tree
            if _is_back(state, owner, track, call.tree) and not flaky:
                verdict.back = True
            else:
                verdict.cleared.append(owner.tracks.pop(track.failure.signature))
        _close_if_answered(state, owner, covered, verdict)
    if verdict.back or state.stashed or state.reverted:
        return
    for signature, seen in list(state.occurrences.items()):
        if covers(check, seen.failure, seen.kind) and seen.failure.id not in task.removed:
            del state.occurrences[signature]
    if verdict.relation == "fixed":
        del task.failing[check.kind]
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
    tracks = {id(track): track for track in (_track(state, task, call, check, f) for f in check.failures)}
    for track in tracks.values():
        if state.stashed:
            _was_there_before(state, track)
        elif _is_back(state, task, track, call.tree) and track.since != state.step:
            verdict.back = True
        elif verdict.relation != "progress" and _gains(state, task, call, check, track):
            _strike(state, task, call, verdict, track)
        track.open, track.seen_change, track.seen_trees = True, state.changes, (call.tree, call.tree_after)
        _occurrence(state, track, verdict.at).at = verdict.at
    if state.stashed:
        verdict.back = True
        return
    ids = {failure.id for failure in check.failures}
    gone = [t for t in task.tracks.values() if t.open and id(t) not in tracks and t.failure.id not in task.removed]
    gone = [t for t in gone if t.failure.id in ids or covers(check, t.failure, t.kind)]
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
        track.failure = failure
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
    if track.since != state.step:
        return _changed(state, call, track.seen_change, track.seen_trees)
    if state.reverted or (track.baseline and task.start and task.trees.get(call.tree) == task.start.step):
        return False
    if _is_written_to_fail(task, track):
        return False
    # It passed on these very files, so it is flaky.
    return not any(
        covers(run.check, failure, track.kind) and not _changed(state, call, run.change, (run.tree, run.tree_after))
        for run in task.passes
    )


def _is_written_to_fail(task: Task, track: Track) -> bool:
    new = any(names_test(track.failure, name) for name in task.written)
    return new and all(path == track.failure.path for path in task.approach.paths)


def _is_worked_on(task: Task, check: Check, track: Track) -> bool:
    failure = track.failure
    name = re.split(r"::|[/ ]", failure.id.partition("[")[0])[-1]
    asked = (len(name) > 3 and name in task.prompt) or bool(failure.path and failure.path in task.prompt)
    if asked or (_ASKS_FOR_A_FIX.search(task.prompt[:300]) and _CHECK_WORDS.search(task.prompt[:300])):
        return True
    if any(name in failure.id for name in check.scope.names) or (
        "." in failure.path and check.scope.paths == (failure.path,)
    ):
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
        state.emitted.append(Line("patterns", f"{track.failure.signature.replace('|', '¦')}|{seen.count}", verdict.at))
