"""Questions about the state that several rules and front ends ask."""

from supervisor.events import Check, Failure
from supervisor.rules.covers import names_test
from supervisor.rules.state import AgentStep, Attempt, Checkpoint, Gate, Proposal, Session, State, Task, Track

ACTIVE_FOR = 3600.0
DAY = 86400.0


def session_of(state: State, session_id: str) -> Session:
    if session_id not in state.sessions:
        state.sessions[session_id] = Session(session_id)
    return state.sessions[session_id]


def task_of(state: State, session_id: str) -> Task:
    """The session's task; for an event of no session, the task that most needs attention."""
    session = state.sessions.get(session_id)
    return (session and state.tasks.get(session.task)) or focus(state)


def focus(state: State) -> Task:
    return max(state.tasks.values(), key=lambda task: (task.halted, task.proposal is not None, task.active))


def is_active(state: State, session: Session) -> bool:
    return not session.at or state.now - session.at < ACTIVE_FOR


def active_tasks(state: State) -> list[Task]:
    """Those that a session has lately worked on, and the one that most needs attention. The most recent first."""
    worked_on = {session.task for session in state.sessions.values() if is_active(state, session)} | {focus(state).id}
    tasks = [task for task in state.tasks.values() if task.id in worked_on and task_of(state, task.session) is task]
    return sorted(tasks or [focus(state)], key=lambda task: -task.active)


def open_tracks(task: Task) -> list[Track]:
    """The task's open failures, the most attempted first."""
    tracks = [track for track in task.tracks.values() if track.open]
    return sorted(tracks, key=lambda track: (track.failure.id in task.muted, -track.attempts, track.baseline))


def lead_track(task: Task) -> Track | None:
    """The open failure that the attempts were about."""
    tracks = open_tracks(task)
    return next((track for track in tracks if track.history), None) or next(iter(tracks), None)


def whole_error(message: str) -> str:
    """Empty if the check's output had cut it off, as pytest does at the terminal's width."""
    return "" if message.rstrip().endswith("...") else message.strip()


def reported_by(task: Task) -> dict[str, Check]:
    """By failure id, the check that last reported it."""
    runs = sorted(task.failing.values(), key=lambda run: run.when.serial)
    return {failure.id: run.check for run in runs for failure in run.check.failures}


def written_at(task: Task, failure: Failure) -> int:
    """The serial at which the task wrote this test, or 0."""
    return next((serial for name, serial in task.written.items() if names_test(failure, name)), 0)


def is_back(state: State, task: Task, track: Track, tree: str) -> bool:
    """Whether these files are from before the failure, or from before any fix for it."""
    if state.stashed or state.reverted:
        return True
    if tree and tree == track.first_tree:
        return track.first_attempt != track.since and tree not in (track.seen.tree, track.seen.tree_after)
    # Files that were never seen to move have not gone back.
    return task.trees.get(tree, state.serial) < min(track.since, state.tree_serial)


def attempt(state: State, task: Task) -> int:
    most = state.config.attempts.max_attempts
    if state.config.attempts.strict:
        highest = task.strict_attempts
    else:
        highest = max((_shown(t, most) for t in task.tracks.values() if t.open), default=0)
    return min(highest, most)


def _shown(track: Track, most: int) -> int:
    """Prompts alone never halt, so they never use up the last attempt."""
    return min(track.attempts, most - 1) if track.problem and not track.problem.halted else track.attempts


def problem_of(task: Task) -> Track | None:
    """The failure whose check is the person. A task has at most one."""
    return next((track for track in task.tracks.values() if track.problem), None)


def open_proposal(state: State, task: Task | None = None) -> Proposal | None:
    """The budget's, which is every task's; or else that of this task, or of the one that most needs attention."""
    return state.spending.proposal or (task or focus(state)).proposal


def halted(state: State) -> bool:
    return state.spending.halted or focus(state).halted


def checkpoint_at(state: State, tree: str) -> Checkpoint | None:
    return state.checkpoints.get(state.checkpoint_of.get(tree, ""))


def step_named(state: State, wanted: str) -> AgentStep | None:
    """By id, with or without its zeros."""
    return state.agent_steps.get(f"step-{wanted[5:].lstrip('0').zfill(3)}") if wanted.startswith("step-") else None


def snapshot_at(state: State, tree: str) -> str:
    """Empty when no checkpoint holds that tree."""
    checkpoint = checkpoint_at(state, tree)
    return checkpoint.snapshot if checkpoint else ""


def is_stale(state: State, gate: Gate) -> bool:
    if gate.tree and state.tree:
        return gate.tree != state.tree
    return gate.change != state.changes or state.reverted


def short_name(failure: Failure) -> str:
    """The id without its folders."""
    if failure.path and failure.id.startswith(failure.path):
        return failure.path.rpartition("/")[2] + failure.id[len(failure.path) :]
    return failure.id


def reason_given(state: State, attempt: Attempt, number: int) -> str:
    """Before the first attempt there may be much good work, and its words are not the reason for the last edit."""
    steps = reversed(state.agent_steps.values()) if number == 1 and attempt.tree else ()
    return next((step.words for step in steps if step.tree == attempt.tree), "") or attempt.approach.words
