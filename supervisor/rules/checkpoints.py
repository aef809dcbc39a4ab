"""Checkpoints with their marks and gates."""

from supervisor.events import CallFinished, Checkpointed, CheckpointFailed, Outcome, Pruned
from supervisor.rules import alerts
from supervisor.rules.queries import checkpoint_at, task_of
from supervisor.rules.rule import Rule
from supervisor.rules.state import Checkpoint, Gate, Mark, State, Task, Verdict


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
    if event.reason in ("commit", "discard"):
        return  # these need not be the files as they are
    task = task_of(state, event.session)
    mark = Mark(event.id, event.reason, event.at, state.serial, task.prompts)
    task.marks = [*task.marks[-199:], mark]
    state.settled = mark, state.changes
    if event.reason in ("prompt", "request"):
        # The others are taken even when in doubt, and may hold edits that the log has yet to tell of.
        task.trees.setdefault(event.tree, state.serial)
    editing = any(call.action == "edit" for session in state.sessions.values() for call in session.running.values())
    if not task.changed and (event.reason == "prompt" or (event.reason == "start" and not editing)):
        task.start, task.last_tree = mark, event.tree
        task.trees[event.tree] = state.serial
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
    # One that passes only because it was bent shows as that, and not as failing.
    left = [track for track in task.tracks.values() if track.open and track.kind == check.kind and not track.bent]
    if outcome == "pass" and left and not verdict.back:
        # A narrower run says nothing about the failures that it left out.
        outcome = "fail" if any(track.seen.change == state.changes for track in left) else "unknown"
    partial = bool(check.scope.names or check.scope.left_out) or any(
        "." in path.rpartition("/")[2][1:] for path in check.scope.paths
    )
    earlier, tree = state.gates.get(check.kind), call.tree_after or verdict.tree
    unchanged = earlier is not None and (earlier.change, earlier.tree) == (state.changes, tree)
    # Running it again, even in the next task, does not earn it.
    bent = verdict.bent or (
        outcome == "pass" and unchanged and bool(earlier and earlier.bent) and not verdict.cleared and not verdict.back
    )
    gate = Gate(outcome, check.summary, tree, state.changes, partial, bent)
    says_less = earlier and (outcome in ("unknown", "blocked") or (outcome == earlier.outcome and partial))
    if says_less and unchanged and not verdict.bent:
        return
    state.gates[check.kind] = gate
    if checkpoint := checkpoint_at(state, verdict.tree):
        checkpoint.gates[check.kind] = "unknown" if bent and outcome == "pass" else outcome
        checkpoint.bent |= bent


RULE = Rule({Checkpointed: on_checkpoint, CheckpointFailed: on_failed, Pruned: on_pruned}, on_verdict=on_check)
