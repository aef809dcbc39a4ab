"""Whose change was it? One that no call of an agent accounts for may be the person's."""

from supervisor.bounded import remember
from supervisor.events import CallFinished, Effect, TreeChanged
from supervisor.paths import is_artefact, within
from supervisor.rules.rule import Rule
from supervisor.rules.state import Claim, State, Task

# A log's times trail the files: an edit can land before its call is written down.
BEFORE, AFTER = 1.0, 0.5
MAX_PATHS = 20_000
_WRITING = ("write", "revert", "stash", "unstash", "add-dependency", "install")


def on_tree(state: State, event: TreeChanged) -> None:
    state.tree, state.tree_serial = event.tree, state.serial
    for path, at in event.touched.items():
        if is_artefact(path):
            continue
        state.retries.clear()
        if not any(_accounts_for(claim, path, at, event.unwatched) for claim in state.claims):
            remember(state.unclaimed, path, [*state.unclaimed.get(path, [])[-7:], at], MAX_PATHS)


def on_result(state: State, task: Task, call: CallFinished) -> None:
    for deed in call.deeds if call.status != "denied" else ():
        if isinstance(deed, Effect) and deed.kind in _WRITING:
            claim = Claim(deed.paths, call.window)
            if call.action == "edit" and call.window and len(deed.paths) == 1:
                claim = Claim(deed.paths, (_written_at(state, deed.paths[0], *call.window), call.window[1]))
            state.claims = [*state.claims[-199:], claim]
            for path, times in list(state.unclaimed.items()):
                times[:] = [at for at in times if not _accounts_for(claim, path, at, False)]
                if not times:
                    del state.unclaimed[path]


def changed_outside(state: State, path: str, since: float) -> bool:
    return any(at > since for at in state.unclaimed.get(path, ()))


def not_the_tasks(state: State, task: Task, path: str, since: float) -> bool:
    """It changed outside any call, or a session at work on another task wrote it meanwhile."""
    meanwhile = path not in task.edited and state.rewritten.get(path, 0) > max(since, task.started)
    return changed_outside(state, path, since) or (meanwhile and any(path in t.edited for t in state.tasks.values()))


def _written_at(state: State, path: str, start: float, end: float) -> float:
    """An edit surely wrote its file, so the last change to it is the edit's, however late the log was."""
    last = max((at for at in state.unclaimed.get(path, ()) if at <= end + AFTER), default=start)
    taken = any(path in claim.paths and claim.window and claim.window[1] > last for claim in state.claims)
    return start if taken else min(start, last + BEFORE - 0.001)


def _accounts_for(claim: Claim, path: str, at: float, unwatched: bool) -> bool:
    if claim.paths and not within(path, claim.paths):
        return False
    if claim.window is None or (unwatched and claim.paths):
        return bool(claim.paths) and unwatched
    return claim.window[0] - BEFORE <= at <= claim.window[1] + AFTER


RULE = Rule({TreeChanged: on_tree}, before_deeds=on_result)
