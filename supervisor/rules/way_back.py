"""Which checkpoint is "the last": the newest state in which the failure at hand was absent."""

from msgspec import Struct

from supervisor.rules import aim, fixes
from supervisor.rules.covers import covers
from supervisor.rules.queries import checkpoint_at, open_tracks, reported_by, written_at
from supervisor.rules.state import Mark, Run, State, Task, Track


class Target(Struct, frozen=True):
    checkpoint: str
    at: float
    why: str
    prompts: int = 1  # how many prompts' work lies after it


Found = tuple[int, Target]  # with its serial


def last_checkpoint(state: State, task: Task) -> Target | None:
    """None when we started too late to have one: the last commit then stands in."""
    bent = [track for track in task.tracks.values() if track.bent is not None]
    track = next(iter(open_tracks(task) or bent), None)
    broken = {attempt.tree for attempt in track.history} if track else set()
    if track is None and not state.reverted:
        broken.add(state.tree)  # with nothing failing, the person wants away from the files as they are
    limit = track.first_attempt if track and track.history else state.serial + 1
    marks = [m for m in task.marks if m.serial < limit and m.checkpoint in state.checkpoints]
    sound = [mark for mark in marks if state.checkpoints[mark.checkpoint].tree not in broken]
    found = [(mark.serial, _marked(task, mark, "you saved it")) for mark in sound if mark.reason == "request"]
    found += _passes(state, task, track, broken) or (_before_first_fix(state, task, track) if track else [])
    if found:
        return max(found, key=lambda candidate: candidate[0])[1]
    if task.start and task.start.checkpoint in state.checkpoints:
        return Target(task.start.checkpoint, task.start.at, "the task began", _spanned(task, task.first_prompt))
    # Either of these discards less than the last commit would.
    late = [_marked(task, mark, "watching began") for mark in sound if mark.reason == "start"]
    saved = [_marked(task, mark, "you saved it") for mark in marks if mark.reason == "request"]
    return next(iter(late or ([] if track else saved[::-1])), None)


def _passes(state: State, task: Task, track: Track | None, broken: set[str]) -> list[Found]:
    """Where a check that covers the failure passed."""
    written = written_at(task, track.failure) if track else 0
    origin = reported_by(task).get(track.failure.id) if track else None
    found = []
    for run in task.passes:
        checkpoint = checkpoint_at(state, run.when.tree)
        if checkpoint is None or checkpoint.bent or checkpoint.tree in broken or run.when.serial <= written:
            continue
        if track and not covers(run.check, track.failure, track.kind, origin):
            continue
        if run.when.serial < task.began.serial and not (track and _began_broken(state, task, track, run)):
            continue
        # Work of the pass's own prompt lies after it, unless nothing changed before the next.
        first = run.prompt + 1 if run.when.change == task.changes_at_prompt.get(run.prompt + 1) else run.prompt
        why = "you said that it works" if run.check.kind == "person" else f"the {run.check.kind} passed"
        found.append((run.when.serial, Target(checkpoint.id, run.at, why, _spanned(task, first))))
    return found


def _began_broken(state: State, task: Task, track: Track, run: Run) -> bool:
    """Whether the failure may be older than the task. If not, the task's start is newer than this pass, and as good."""
    start = state.checkpoints.get(task.start.checkpoint if task.start else "")
    passed = checkpoint_at(state, run.when.tree)
    if start and passed and start.branch != passed.branch:
        return False
    if track.baseline:
        return True
    unchecked = fixes.edits_since(task.inherited, run.when.change)
    tried = {path for attempt in track.history for path in attempt.approach.paths}
    suspect = aim.touches(track.failure, unchecked.paths) or aim.is_under_test(track.failure, unchecked.paths)
    return suspect or unchecked.scripted or not tried.isdisjoint(unchecked.paths)


def _before_first_fix(state: State, task: Task, track: Track) -> list[Found]:
    """For a failure that was never absent: an old one, or that of a new test, which then stays."""
    if track.problem:
        # It may have been stated in an earlier task, whose marks are gone.
        stated = checkpoint_at(state, track.first_tree)
        idle = task.changes_at_prompt.get(task.prompts) == state.changes  # the latest prompt has no work yet
        spanned = _spanned(task, track.problem.prompt + 1 if idle else track.problem.prompt)
        return (
            [(track.since, Target(stated.id, track.problem.stated, "no fix had been tried", spanned))]
            if stated and track.history
            else []
        )
    if written_at(task, track.failure):
        if track.first_tree == state.tree and len(track.history) <= 1 and not state.reverted:
            return []  # nothing has been tried since, so this would undo nothing
        serial, tree, why = track.since, track.first_tree, "the new test first failed"
    elif track.baseline and track.before_fix:
        serial, tree, why = track.before_fix.serial, track.before_fix.tree, "no fix had been tried"
    else:
        return []
    checkpoint = checkpoint_at(state, tree)
    marks = [mark for mark in task.marks if checkpoint and mark.checkpoint == checkpoint.id and mark.serial <= serial]
    return [(serial, _marked(task, marks[-1], why))] if marks else []


def _marked(task: Task, mark: Mark, why: str) -> Target:
    return Target(mark.checkpoint, mark.at, why, _spanned(task, mark.prompt))


def _spanned(task: Task, first: int) -> int:
    return max(task.prompts - first + 1, 1)
