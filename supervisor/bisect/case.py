"""All that a search needs from the engine: the failing check, and the saved files from before it failed."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from msgspec import Struct

from supervisor.bisect.command import RUN_ALONE, Command, command_of
from supervisor.bisect.passing import Read, holds_test
from supervisor.errors import Refused
from supervisor.events import CallFinished, Check, Failure
from supervisor.progress import progress
from supervisor.rules.covers import covers
from supervisor.rules.queries import checkpoint_at, open_tracks, written_at
from supervisor.rules.state import Checkpoint, State, Task, Track
from supervisor.rules.way_back import last_checkpoint
from supervisor.tree.comparisons import Comparisons
from supervisor.workspace.checkpointer import Checkpointer
from supervisor.workspace.steps import agent_steps
from supervisor.workspace.workspace import Workspace

MOST_EVENTS = 20_000  # how far back the journal is read
MOST_FAILURES = 20
MOST_STARTS = 3
LAST_COMMIT = "the last commit"  # in place of an id


class Saved(Struct, frozen=True):
    """The files at one time."""

    id: str  # of a step or a checkpoint
    snapshot: str
    tree: str
    at: float = 0.0
    words: str = ""  # what led to them


class Start(Struct, frozen=True):
    """Files on which the failure may be absent."""

    saved: Saved
    later: tuple[Saved, ...]  # oldest first, up to the first on which it is known to fail


class Case(Struct, frozen=True):
    root: str
    command: Command
    check: Check  # as it was logged
    configured: dict[str, str]
    failures: tuple[Failure, ...]  # the first is the one that the search is about
    now: Saved
    starts: tuple[Start, ...]  # the best first. With none, there is nothing to run
    seen_passing: bool


Logged = list[tuple[CallFinished, Check]]


def case_of(workspace: Workspace, checkpointer: Checkpointer, task: Task) -> Case:
    workspace.require_git()
    state, root = workspace.state, workspace.places.root
    if not (tracks := [track for track in open_tracks(task) if not track.problem]):
        if open_tracks(task):
            raise Refused("only you can check this problem, so there is no command to run again")
        raise Refused("no check is failing", "run the failing one with `supervisor run -- COMMAND`")
    logged, configured = _logged_checks(workspace), state.config.checks.commands()
    now = _saved(checkpointer.checkpoint(checkpointer.refresh(), "check", "bisect", task.session))
    starts = ((track, list(_starts(workspace, task, track, logged, now))) for track in tracks[:MOST_FAILURES])
    track, found = next((pair for pair in starts if pair[1]), (tracks[0], []))
    check, command = _last_run(track.failure, logged, root, configured)
    still_open = {other.failure.id for other in tracks} - {track.failure.id}
    others = [failure for failure in check.failures if failure.id in still_open][:MOST_FAILURES]
    beside = [failure for failure in others if found and _holds(workspace, failure, found[0], now)]
    for start in found[:MOST_STARTS]:
        Comparisons(workspace.places).remember(start.snapshot, now.snapshot)  # so that `revert` knows the hunks' ids
    later = tuple(Start(start, _later(workspace, track, start, now)) for start in found[:MOST_STARTS])
    return Case(root, command, check, configured, (track.failure, *beside), now, later, _seen_passing(task, track))


def _logged_checks(workspace: Workspace) -> Logged:
    """Newest first."""
    found = []
    for event in workspace.journal.events(workspace.journal.last_seq() - MOST_EVENTS):
        progress()
        if isinstance(event, CallFinished):
            found += [(event, deed) for deed in event.deeds if isinstance(deed, Check)]
    return found[::-1]


def _reports(check: Check, failure: Failure) -> bool:
    return any(other.id == failure.id for other in check.failures)


def _last_run(failure: Failure, logged: Logged, root: str, configured: Mapping[str, str]) -> tuple[Check, Command]:
    """Agents often run one test after the suite. The widest command confirms the most."""
    runs = [(call, check) for call, check in logged if _reports(check, failure)][:MOST_FAILURES]
    runs.sort(key=lambda run: (bool(run[1].scope.names), bool(run[1].scope.paths)))
    refusal = None
    for call, check in runs:
        try:
            if command := command_of(check, call.command, call.cwd, root, configured):
                return check, command
        except Refused as error:
            refusal = refusal or error
    raise refusal or Refused("the check has no command of its own, as when a git hook or CI ran it", RUN_ALONE)


def _seen_passing(task: Task, track: Track) -> bool:
    since = written_at(task, track.failure)
    return any(run.when.serial > since and covers(run.check, track.failure, track.kind) for run in task.passes)


def _failing_trees(track: Track, now: Saved) -> set[str]:
    return {now.tree, track.first_tree, track.seen.tree, *(attempt.tree for attempt in track.history)}


def _starts(workspace: Workspace, task: Task, track: Track, logged: Logged, now: Saved) -> Iterator[Saved]:
    tried = _failing_trees(track, now)
    for saved in _earlier(workspace, task, track, logged, now):
        if saved.tree not in tried and _holds(workspace, track.failure, saved, now):
            yield saved
        tried.add(saved.tree)


def _earlier(workspace: Workspace, task: Task, track: Track, logged: Logged, now: Saved) -> Iterator[Saved]:
    """The last checkpoint comes first, so that hunks have the ids that `diff` gives them."""
    state, last = workspace.state, last_checkpoint(workspace.state, task)
    without = (
        c.tree for c, check in logged if not _reports(check, track.failure) and covers(check, track.failure, track.kind)
    )
    for checkpoint in (
        last and state.checkpoints[last.checkpoint],
        next(filter(None, (checkpoint_at(state, tree) for tree in without)), None),
        task.start and state.checkpoints.get(task.start.checkpoint),
    ):
        if checkpoint:
            yield _saved(checkpoint)
    commit = None
    with suppress(Refused):  # as in a partial clone, which lacks the commit's files
        commit = workspace.last_commit()
    if commit:
        # If it failed before the task's edits, only other changes can have broken it.
        untouched = track.baseline and task.edited.keys() >= set(workspace.changed_paths(commit.id, now.snapshot))
        if not untouched or _seen_passing(task, track):
            yield Saved(LAST_COMMIT, commit.id, commit.tree, task.started)


def _holds(workspace: Workspace, failure: Failure, saved: Saved, now: Saved) -> bool:
    """Whether the test was there at that time. False too if the store has lost those files."""
    try:
        paths = workspace.changed_paths(saved.snapshot, now.snapshot)
        return holds_test(failure, paths, *(_reader(workspace, side) for side in (now, saved)))
    except Refused:
        return False


def _reader(workspace: Workspace, saved: Saved) -> Read:
    return lambda paths: workspace.store.read(saved.snapshot, paths)


def _later(workspace: Workspace, track: Track, start: Saved, now: Saved) -> tuple[Saved, ...]:
    states = _after(start, _step_states(workspace))
    known = {saved.tree for saved in states} | {start.tree}
    for checkpoint in sorted(workspace.state.checkpoints.values(), key=lambda checkpoint: checkpoint.at):
        if checkpoint.at > start.at and checkpoint.tree not in known:
            states.insert(sum(saved.at <= checkpoint.at for saved in states), _saved(checkpoint))
    found, failing = [start], _failing_trees(track, now)
    for saved in (*states, now):
        if saved.tree != found[-1].tree:
            found.append(saved)
        if saved.tree in failing:
            break
    return tuple(found[1:])


def _step_states(workspace: Workspace) -> list[Saved]:
    """The files before each step too, since the person's own edits lie between steps."""
    states = []
    for step in agent_steps(workspace):
        if step.tree != step.tree_before:
            before = _named(workspace.state, step.tree_before) or f"before-{step.id}"
            states.append(Saved(before, step.before, step.tree_before, step.at, "edits outside the agent's calls"))
            states.append(Saved(step.id, step.after, step.tree, step.at, step.words or step.command))
    return states


def _after(start: Saved, states: list[Saved]) -> list[Saved]:
    same = [n for n, saved in enumerate(states) if saved.tree == start.tree]
    return states[same[-1] + 1 :] if same else [saved for saved in states if saved.at >= start.at]


def _named(state: State, tree: str) -> str:
    checkpoint = checkpoint_at(state, tree)
    return checkpoint.id if checkpoint else ""


def _saved(checkpoint: Checkpoint) -> Saved:
    return Saved(checkpoint.id, checkpoint.snapshot, checkpoint.tree, checkpoint.at)
