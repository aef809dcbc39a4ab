"""What counts as a change: the agent's writes, less stashes and ways back."""

from supervisor.bounded import remember
from supervisor.events import CallFinished, Effect
from supervisor.paths import is_prose, within
from supervisor.rules.rule import Rule
from supervisor.rules.state import State, Task

LASTING = ("push", "force-push", "install", "add-dependency", "migration", "data", "deploy")


def on_effect(state: State, task: Task, call: CallFinished, effect: Effect) -> None:
    if effect.kind in LASTING:
        state.lasting = [*state.lasting[-99:], (call.window[1] if call.window else call.at, effect)]
    if effect.kind == "stash":
        state.stashed = True
    elif effect.kind == "unstash":
        state.stashed = False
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
    if call.key not in approach.edits and len(approach.edits) < 50:
        approach.edits.append(call.key)
    for path in effect.paths:
        remember(task.edited, path, state.changes, 2000)
        if path not in approach.paths and len(approach.paths) < 50:
            approach.paths.append(path)
    for finding in call.findings:
        if finding.rule == "test-written":
            task.written.setdefault(finding.subject, state.step)


def _note_count(state: State, task: Task, call: CallFinished) -> None:
    state.changes_before_call = state.changes


RULE = Rule(before_steps=_note_count, on_effect=on_effect)
