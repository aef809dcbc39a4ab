"""What counts as a change: the agent's writes, less stashes and ways back."""

from supervisor.bounded import remember
from supervisor.events import CallFinished, Effect
from supervisor.paths import bears_on_checks, is_prose, within
from supervisor.rules.queries import written_at
from supervisor.rules.rule import Rule
from supervisor.rules.state import Edits, State, Task

LASTING = ("push", "force-push", "install", "add-dependency", "migration", "data", "deploy")
MAX_PATHS = 2000
MAX_APPROACH = 50


def on_effect(state: State, task: Task, call: CallFinished, effect: Effect) -> None:
    if effect.kind in LASTING:
        state.lasting = [*state.lasting[-99:], (call.window[1] if call.window else call.at, effect)]
    if effect.restores:
        _forgive_proofs(state, task, effect)
    if effect.kind == "stash":
        state.stashed = True
    elif effect.kind == "unstash":
        state.stashed = False
    elif effect.kind in ("push", "force-push"):
        task.pushed = state.serial
    elif effect.kind == "commit" and call.status == "ok":
        task.committed = state.serial
    elif effect.kind == "revert" and all(within(path, effect.paths) for path in task.edited):
        state.reverted = True
    elif effect.kind in ("write", "revert", "add-dependency"):
        _write(state, task, call, effect)


def _write(state: State, task: Task, call: CallFinished, effect: Effect) -> None:
    state.changes += 1
    if not effect.paths or not all(map(is_prose, effect.paths)):
        state.code_change = state.changes
    state.stashed = state.reverted = False
    task.changed = True
    approach = task.approach
    if call.key not in approach.edits and len(approach.edits) < MAX_APPROACH:
        approach.edits.append(call.key)
    for path in effect.paths:
        remember(task.edited, path, state.changes, MAX_PATHS)
        if path not in approach.paths and len(approach.paths) < MAX_APPROACH:
            approach.paths.append(path)
    for finding in call.findings:
        if finding.rule == "test-written":
            note_written(state, task, finding.subject)
    _note(state.edits, state.changes, call, effect, set())
    # More tests are no fix for one that already fails.
    failing = any(track.open for track in task.tracks.values())
    if not call.by_person:
        _note(task.fixes, state.changes, call, effect, _found(call, "only-new-tests") if failing else set())


def _found(call: CallFinished, rule: str) -> set[str]:
    return {finding.path for finding in call.findings if finding.rule == rule}


def note_written(state: State, task: Task, test: str) -> None:
    task.written.setdefault(test, state.serial)
    task.tested_before.setdefault(test, task.tested)


def _note(edits: Edits, change: int, call: CallFinished, effect: Effect, but: set[str]) -> None:
    for path in effect.paths:
        if bears_on_checks(path) and path not in but:
            remember(edits.paths, path, change, MAX_PATHS)
            if path not in _found(call, "only-assertions"):
                remember(edits.beyond_assertions, path, change, MAX_PATHS)
    if effect.paths:
        return
    if effect.guessed:
        edits.guessed = change
    else:
        edits.scripted = change


def _forgive_proofs(state: State, task: Task, effect: Effect) -> None:
    """A new test passed, one edit broke it, and that edit is now taken back: the agent has proved its test."""
    for signature, track in list(task.tracks.items()):
        once = len(track.history) == 1 and track.passed is not None and written_at(task, track.failure)
        if once and all(within(path, effect.paths) for path in track.history[0].approach.paths):
            del task.tracks[signature]
            state.occurrences.pop(signature, None)


def _note_count(state: State, task: Task, call: CallFinished) -> None:
    state.changes_before_call = state.changes


RULE = Rule(before_deeds=_note_count, on_effect=on_effect)
