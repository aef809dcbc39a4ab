"""Checkpoints with their marks and gates, and which one is "the last checkpoint"."""

from msgspec import Struct

from supervisor.events import CallFinished, Checkpointed, CheckpointFailed, Outcome, Pruned
from supervisor.rules import alerts
from supervisor.rules.counting import reported_by
from supervisor.rules.covers import covers, names_test
from supervisor.rules.queries import checkpoint_at, open_tracks, task_of
from supervisor.rules.rule import Rule
from supervisor.rules.state import Checkpoint, Gate, Mark, State, Task, Track, Verdict


class Target(Struct, frozen=True):
    checkpoint: str
    at: float
    why: str


def on_checkpoint(state: State, event: Checkpointed) -> None:
    checkpoint = state.checkpoints.get(event.id)
    if checkpoint is None:
        checkpoint = Checkpoint(event.id, event.tree, event.snapshot, event.session, event.at, event.at)
        checkpoint.files_changed = event.files_changed
        state.checkpoints[event.id], state.checkpoint_of[event.tree] = checkpoint, event.id
        state.checkpoints_made += 1
    checkpoint.at, checkpoint.snapshot, checkpoint.skipped = event.at, event.snapshot, event.skipped
    checkpoint.branch, checkpoint.commit = event.branch, event.commit
    checkpoint.users.add(event.session)
    if event.reason not in checkpoint.marks:
        checkpoint.marks.append(event.reason)
    if event.name and event.name not in checkpoint.names:
        checkpoint.names.append(event.name)
    state.checkpoint_failure = ""
    if event.reason == "commit":
        return
    task = task_of(state, event.session)
    mark = Mark(event.id, event.reason, event.at, state.step)
    task.marks = [*task.marks[-199:], mark]
    state.settled = mark, state.changes
    if event.reason in ("prompt", "request"):
        # The others are taken even when in doubt, and may hold edits that the log has yet to tell of.
        task.trees.setdefault(event.tree, state.step)
    editing = any(call.action == "edit" for session in state.sessions.values() for call in session.running.values())
    if not task.changed and (event.reason == "prompt" or (event.reason == "start" and not editing)):
        task.start, task.last_tree = mark, event.tree
        task.trees[event.tree] = state.step
    if state.stabilization and not state.stabilization.base and event.tree == state.tree:
        state.stabilization.base = event.id


def on_failed(state: State, event: CheckpointFailed) -> None:
    state.checkpoint_failure = event.cause
    alerts.notify(state, task_of(state, event.session), "checkpoint-failed", f"Checkpoint failed: {event.cause}", event)


def on_pruned(state: State, event: Pruned) -> None:
    for checkpoint_id in event.ids:
        if checkpoint := state.checkpoints.pop(checkpoint_id, None):
            del state.checkpoint_of[checkpoint.tree]


def on_check(state: State, task: Task, call: CallFinished, verdict: Verdict) -> None:
    check = verdict.check
    if check.kind == "run" or state.stashed:
        return
    outcome: Outcome = check.outcome
    left = [track for track in task.tracks.values() if track.open and track.kind == check.kind]
    if outcome == "pass" and left and not verdict.back:
        # A narrower run says nothing about the failures that it left out.
        outcome = "fail" if any(track.seen_change == state.changes for track in left) else "unknown"
    partial = bool(check.scope.names or check.scope.left_out) or any(
        "." in path.rpartition("/")[2][1:] for path in check.scope.paths
    )
    gate = Gate(outcome, check.summary, call.tree_after or verdict.tree, state.changes, partial)
    earlier = state.gates.get(check.kind)
    says_less = earlier and (outcome in ("unknown", "blocked") or (outcome == earlier.outcome and partial))
    if earlier and says_less and (earlier.change, earlier.tree) == (gate.change, gate.tree):
        return
    state.gates[check.kind] = gate
    if checkpoint := checkpoint_at(state, verdict.tree):
        checkpoint.gates[check.kind] = outcome


def last_checkpoint(state: State, task: Task) -> Target | None:
    """None when we started too late to have one: the last commit then stands in."""
    track = next(iter(open_tracks(task)), None)
    broken = {attempt.tree for attempt in track.history} if track else set()
    if track is None and not state.reverted:
        broken.add(state.tree)  # with nothing failing, the person wants away from the files as they are
    limit = track.first_attempt if track and track.first_attempt else state.step + 1
    marks = [m for m in task.marks if m.step < limit and m.checkpoint in state.checkpoints]
    sound = [mark for mark in marks if state.checkpoints[mark.checkpoint].tree not in broken]
    found = [(mark.step, mark.checkpoint, "you saved it") for mark in sound if mark.reason == "request"]
    found += [candidate for candidate in _proven(state, task, track, broken) if candidate[1] in state.checkpoints]
    if found:
        step, checkpoint_id, why = max(found)
        marked = [mark.at for mark in task.marks if mark.checkpoint == checkpoint_id and mark.step <= step]
        return Target(checkpoint_id, marked[-1] if marked else state.checkpoints[checkpoint_id].at, why)
    if task.start and task.start.checkpoint in state.checkpoints:
        return Target(task.start.checkpoint, task.start.at, "the task began")
    # Either of these discards less than the last commit would.
    late = [Target(mark.checkpoint, mark.at, "watching began") for mark in sound if mark.reason == "start"]
    saved = [Target(mark.checkpoint, mark.at, "you saved it") for mark in marks if mark.reason == "request"]
    return next(iter(late or ([] if track else saved[::-1])), None)


def _proven(state: State, task: Task, track: Track | None, broken: set[str]) -> list[tuple[int, str, str]]:
    """Where a covering check passed; for a new test that never has, where it first failed."""
    written = next((step for name, step in task.written.items() if track and names_test(track.failure, name)), 0)
    passes = [run for run in task.passes if run.step > written and run.tree not in broken]
    if track:
        origin = reported_by(task).get(track.failure.id)
        passes = [run for run in passes if covers(run.check, track.failure, track.kind, origin)]
        if written and not passes and (track.first_tree != state.tree or len(track.history) > 1 or state.reverted):
            return [(track.since, state.checkpoint_of.get(track.first_tree, ""), "the new test first failed")]
    return [(run.step, state.checkpoint_of.get(run.tree, ""), f"the {run.check.kind} passed") for run in passes]


RULE = Rule({Checkpointed: on_checkpoint, CheckpointFailed: on_failed, Pruned: on_pruned}, on_verdict=on_check)
