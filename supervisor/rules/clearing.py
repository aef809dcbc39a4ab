"""What a check does to the failures that it no longer reports: it clears them, closes them, or leaves them waiting."""

from collections.abc import Iterable

from supervisor.events import CallFinished, Check, Effect
from supervisor.rules import alerts, bent
from supervisor.rules.covers import covers
from supervisor.rules.endings import Signs, why_it_ended
from supervisor.rules.queries import DAY, attempt, is_back, reported_by
from supervisor.rules.relation import relate
from supervisor.rules.state import Approach, Run, State, Task, Track, Verdict

MAX_PASSES = 50


def on_pass(state: State, task: Task, call: CallFinished, verdict: Verdict, run: Run) -> None:
    check = verdict.check
    if state.stashed and any(isinstance(deed, Effect) and deed.kind == "unstash" for deed in call.deeds):
        verdict.back, verdict.relation = True, "first"
        return
    task.last_tree = call.tree
    origins = {name: origin for owner in state.tasks.values() for name, origin in reported_by(owner).items()}
    for owner in state.tasks.values():
        bent.on_pass(state, owner, call, verdict)
        _end_tracks(state, owner, call, verdict, origins)
    if not (verdict.bent or (task.removed and check.kind == "test")):
        task.passes = [*task.passes, run][-MAX_PASSES:]
    if verdict.back or state.stashed or state.reverted:
        return
    tracks = (track for owner in state.tasks.values() for track in owner.tracks.values())
    unearned = {*task.removed, *(track.failure.id for track in tracks if track.bent)}
    for signature, seen in list(state.occurrences.items()):
        name = seen.failure.id
        lapsed = verdict.at - seen.at > DAY
        if lapsed or (covers(check, seen.failure, seen.kind, origins.get(name)) and name not in unearned):
            del state.occurrences[signature]
    for key, failed in list(task.failing.items()):
        if relate(check, failed.check, changed=True) == "fixed" and not verdict.bent:
            del task.failing[key]
    if verdict.cleared and not any(track.open and track.attempts for track in task.tracks.values()):
        task.strict_attempts = 0
    if not any(track.open for track in task.tracks.values()):
        task.approach = Approach()


def on_fail(
    state: State, task: Task, verdict: Verdict, reported: list[Track], origins: dict[str, Check], known_from: set[int]
) -> None:
    """`known_from` holds the serials at which the reported failures were seen before."""
    check = verdict.check
    ids, here = {failure.id for failure in check.failures}, set(map(id, reported))
    others = [t for t in task.tracks.values() if t.open and id(t) not in here and t.failure.id not in task.removed]
    gone = [t for t in others if t.failure.id in ids or covers(check, t.failure, t.kind, origins.get(t.failure.id))]
    for track in gone:
        # It keeps its count, in case the error goes round in a circle.
        track.open = False
    _leave_waiting(others, known_from - {state.serial})
    if verdict.relation == "progress":
        _close_if_answered(state, task, gone, verdict)


def _end_tracks(state: State, task: Task, call: CallFinished, verdict: Verdict, origins: dict[str, Check]) -> None:
    covered = [t for t in task.tracks.values() if covers(verdict.check, t.failure, t.kind, origins.get(t.failure.id))]
    passed = []
    for track in covered:
        why = why_it_ended(_signs(state, task, track, call.tree))
        if why in ("fixed", "flaky"):
            verdict.cleared.append(task.tracks.pop(track.failure.signature))
        if why == "bent":
            # A test that was brought up to date looks the same, so only an open dialog or halt keeps it in view.
            verdict.bent, track.open = True, track.open and (task.halted or task.proposal is not None)
        elif why != "removed":
            verdict.back |= why in ("stashed", "back")
            passed.append(track)
    _leave_waiting(task.tracks.values(), {track.seen.serial for track in verdict.cleared})
    _close_if_answered(state, task, passed, verdict)


def _signs(state: State, task: Task, track: Track, tree: str) -> Signs:
    if track.failure.id in task.removed:
        return Signs(removed=True)
    if tree and tree == track.first_tree:
        return Signs(unchanged=True)  # even after a rollback: it failed on these very files
    went_back = is_back(state, task, track, tree)
    return Signs(stashed=state.stashed, went_back=went_back, bent=track.bent is not None, changed=True)


def _leave_waiting(tracks: Iterable[Track], serials: set[int]) -> None:
    """The agent has picked some failures out of a list, so the rest of that list waits its turn."""
    for track in tracks:
        if track.open and track.seen.serial in serials:
            track.waiting = True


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
