"""Checkpoints with their marks and gates, and which one is "the last checkpoint"."""

from msgspec import Struct

from supervisor.events import Checkpointed, CheckpointFailed, Outcome, Pruned
from supervisor.rules import alerts
from supervisor.rules.coverage import covers, names_test
from supervisor.rules.queries import open_tracks, task_of
from supervisor.rules.state import Checkpoint, Gate, Mark, State, Task, Track, Verdict
from supervisor.rules.strikes import reported_by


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


def on_check(state: State, task: Task, verdict: Verdict, tree_after: str) -> None:
    check = verdict.check
    if check.kind == "run" or state.stashed:
        return
    outcome: Outcome = check.outcome
    left = [track for track in task.tracks.values() if track.open and track.kind == check.kind]
    if outcome == "pass" and left and not verdict.back:
        # A narrower run says nothing about the failures that it left out.
        outcome = "fail" if any(track.seen_change == state.changes for track in left) else "unknown"
    partial = bool(check.scope.names) or any("." in path.rpartition("/")[2][1:] for path in check.scope.paths)
    gate = Gate(outcome, check.summary, tree_after or verdict.tree, state.changes, partial)
    earlier = state.gates.get(check.kind)
    says_less = earlier and (outcome in ("unknown", "blocked") or (outcome == earlier.outcome and partial))
    if earlier and says_less and (earlier.change, earlier.tree) == (gate.change, gate.tree):
        return
    state.gates[check.kind] = gate
    if checkpoint := state.checkpoints.get(state.checkpoint_of.get(verdict.tree, "")):
        checkpoint.gates[check.kind] = outcome


def last_checkpoint(state: State, task: Task) -> Target | None:
    """None when we started too late to have one: the last commit then stands in."""
    track = next(iter(open_tracks(task)), None)
    broken = {state.tree, *(attempt.tree for attempt in (track.history if track else ()))}
    written = next((step for name, step in task.written.items() if track and names_test(track.failure, name)), 0)
    origin = reported_by(task).get(track.failure.id) if track else None
    found: list[tuple[int, str, str]] = []
    for run in task.passes:
        if (
            run.step > written
            and run.tree not in broken
            and (not track or covers(run.check, track.failure, track.kind, origin))
        ):
            found.append((run.step, state.checkpoint_of.get(run.tree, ""), f"the {run.check.kind} passed"))
    if track and written and not found and track.first_tree != state.tree:
        found.append((track.since, state.checkpoint_of.get(track.first_tree, ""), "the new test first failed"))
    found += [(mark.step, mark.checkpoint, "you saved it") for mark in _saved(state, task, track)]
    found = [candidate for candidate in found if candidate[1] in state.checkpoints]
    if found:
        step, checkpoint_id, why = max(found)
        marked = [mark.at for mark in task.marks if mark.checkpoint == checkpoint_id and mark.step <= step]
        return Target(checkpoint_id, marked[-1] if marked else state.checkpoints[checkpoint_id].at, why)
    if task.start and task.start.checkpoint in state.checkpoints:
        return Target(task.start.checkpoint, task.start.at, "the task began")
    return None


def _saved(state: State, task: Task, track: Track | None) -> list[Mark]:
    """What the person saved before the first attempt."""
    limit = track.first_attempt if track and track.first_attempt else state.step + 1
    marks = [mark for mark in task.marks if mark.reason == "request" and mark.step < limit]
    failed = {state.checkpoint_of.get(attempt.tree) for attempt in (track.history if track else ())}
    earlier = [mark for mark in marks if mark.checkpoint not in {state.checkpoint_of.get(state.tree), *failed}]
    return earlier or ([] if track or task.start else marks)
