"""Where each scope of the diff starts."""

import time

from supervisor.errors import Refused
from supervisor.rules.activity import short_id
from supervisor.rules.queries import checkpoint_at, open_tracks
from supervisor.rules.state import Task
from supervisor.rules.way_back import last_checkpoint
from supervisor.text import duration
from supervisor.workspace.results import ScopeName
from supervisor.workspace.review_marks import ReviewMarks
from supervisor.workspace.workspace import Workspace


def start_of(workspace: Workspace, task: Task, name: ScopeName) -> tuple[str, str]:
    """In words that follow "since", and as a snapshot."""
    return {"turn": _turn, "looked": _looked, "good": _good, "task": _task}[name](workspace, task)


def _turn(workspace: Workspace, task: Task) -> tuple[str, str]:
    state = workspace.state
    session = state.sessions.get(task.session)
    if not session or not session.turns:
        raise Refused("no prompt has been seen yet, so there is no turn")
    turn = next((turn for turn in session.turns if turn.prompt == session.turns[-1].prompt), session.turns[-1])
    since = f"your prompt, {_ago(turn.at)}"
    for mark in task.marks:
        if mark.reason == "prompt" and mark.prompt == turn.prompt and mark.checkpoint in state.checkpoints:
            return since, state.checkpoints[mark.checkpoint].snapshot
    if checkpoint := checkpoint_at(state, turn.began.tree):
        return since, checkpoint.snapshot
    if turn.prompt == task.first_prompt:
        return _task(workspace, task)
    hint = "keep `supervisor` open while the agent works"
    raise Refused("the files were not saved when this turn began", hint)


def _looked(workspace: Workspace, task: Task) -> tuple[str, str]:
    marks = ReviewMarks(workspace)
    if not marks.snapshot:
        return "the task began (first look)", _task(workspace, task)[1]
    try:
        return f"you looked, {_ago(marks.at)}", workspace.store.load(marks.snapshot).id
    except Refused:
        raise Refused("the store has lost the files as you last saw them", "look at another scope") from None


def _good(workspace: Workspace, task: Task) -> tuple[str, str]:
    """While something fails, where a rollback would go. Otherwise the latest pass, which may be the present."""
    state = workspace.state
    for run in () if open_tracks(task) or task.proposal else reversed(task.passes):
        if (checkpoint := checkpoint_at(state, run.when.tree)) and not checkpoint.bent:
            why = "you said that it works" if run.check.kind == "person" else f"the {run.check.kind} passed"
            return f"{short_id(checkpoint.id)}: {why}", checkpoint.snapshot
    if last := last_checkpoint(state, task):
        return f"{short_id(last.checkpoint)}: {last.why}", state.checkpoints[last.checkpoint].snapshot
    since, snapshot = _task(workspace, task)
    return f"{since}: no check has passed", snapshot


def _task(workspace: Workspace, task: Task) -> tuple[str, str]:
    snapshot, name = workspace.task_base(task)
    if not snapshot:
        raise Refused("there is no checkpoint of this task, and no commit", "save one with `supervisor checkpoint`")
    return short_id(name), snapshot


def _ago(at: float) -> str:
    return f"{duration(time.time() - at)} ago"
