"""From the ids of steps and hunks to the plan that takes out just those."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from supervisor.errors import BadInput, Refused, TreeMoved
from supervisor.outgoing import shareable
from supervisor.rules.agent_messages import quote
from supervisor.rules.queries import step_named
from supervisor.rules.state import AgentStep, Task
from supervisor.rules.way_back import last_checkpoint
from supervisor.text import count, one_line, show_path
from supervisor.tree.comparisons import Comparisons
from supervisor.tree.hunks import Content, FileHunks, is_hunk_id, text_of
from supervisor.tree.taking_out import take_out
from supervisor.tree.types import FileSwap, Plan, Snapshot
from supervisor.workspace.workspace import Workspace

MOST_TOLD = 12  # hunks, in the agent's note
_MOST_SUSPECTS = 20  # steps to look through for the one that is in the way
_LISTED_BY = "`supervisor steps` and `supervisor diff --json` list them"


class Wanted(NamedTuple):
    """Hunks of one file that are to go."""

    file: FileHunks
    ids: set[str]
    step: str = ""  # if they are a step's


def plan(workspace: Workspace, current: Snapshot, task: Task, ids: Collection[str], since: str) -> tuple[Plan, str]:
    """Returns it with a name for what it takes out. It takes out all of that, or is refused."""
    comparisons = Comparisons(workspace.places)
    hunk_ids = list(dict.fromkeys(filter(is_hunk_id, ids)))
    steps = _steps(workspace, [name for name in ids if not is_hunk_id(name)])
    if not ids:
        raise BadInput("there is nothing to revert", _LISTED_BY)
    wanted = _hunks(comparisons, _likely_pairs(workspace, comparisons, current, task, since), hunk_ids)
    for step in reversed(steps):
        files = comparisons.between(step.before, step.after)
        wanted += [Wanted(file, {hunk.id for hunk in file.hunks}, step.id) for file in files]
    names = [step.id for step in steps] if len(steps) <= 3 else [count(len(steps), "step")]
    named = ", ".join([*names, *([count(len(hunk_ids), "hunk")] if hunk_ids else [])])
    now = comparisons.contents(current.id, {item.file.path for item in wanted})
    result = {path: new for path, new in _without(workspace, comparisons, wanted, now).items() if new != now[path]}
    if not result:
        raise Refused(f"nothing is left to take out: the files are as they would be without {named}")
    planned = workspace.store.plan(workspace.store.with_files(current.id, result).id, tuple(result))
    for path, why in planned.untouched.items():
        raise Refused(f"nothing was changed: {show_path(path)} cannot be written ({why})")
    for path in {swap.path for swap in planned.swaps} - result.keys():
        raise Refused(f"nothing was changed: {show_path(path)} is in the way")
    # The plan looks at the tree afresh. What was written in between is not in the result, and would be lost.
    seen = comparisons.contents(planned.current.id, result)
    for path in result:
        if seen[path] != now[path]:
            raise TreeMoved(f"{show_path(path)} changed just now, or is ignored", "try again")
    ignored = [
        f"{show_path(path)} is ignored, and stays. `supervisor rollback before-{step.id} -- PATH` brings it back."
        for step in steps
        for path in step.copied
    ]
    return replace(planned, warnings=(*planned.warnings, *ignored)), named


def in_words(workspace: Workspace, swaps: Collection[FileSwap]) -> tuple[str, ...]:
    """What these swaps of a restore took out, for an agent that knows no ids."""
    files = Comparisons(workspace.places).of(FileSwap(path, after, before) for path, before, after in swaps)
    told = [shareable(words) for words in islice((words for file in files for words in _told(file)), MOST_TOLD)]
    more = sum(len(file.hunks) for file in files) - len(told)
    return (*told, f"and {more} more") if more else tuple(told)


def _told(file: FileHunks) -> Iterator[str]:
    path = show_path(file.path)
    old, new = (text_of(side.data) if side else [] for side in (file.before, file.after))
    for hunk in file.hunks:
        back, gone = "".join(old[hunk.old.start : hunk.old.stop]), "".join(new[hunk.new.start : hunk.new.stop])
        if hunk.kind != "lines":
            what = {"added": "is deleted", "deleted": "is back", "mode": "has its earlier permissions"}
            yield f"{path} {what.get(hunk.kind, 'is as it was before')}"
        else:
            parts = [*([f"{quote(gone)} is gone"] if gone else []), *([f"{quote(back)} is back"] if back else [])]
            yield f"{path} line {hunk.old.start + 1}: {', and '.join(parts)}"


def _steps(workspace: Workspace, names: list[str]) -> list[AgentStep]:
    """Oldest first."""
    found = set()
    for name in names:
        if (step := step_named(workspace.state, name)) is None:
            raise BadInput(f"there is no step or hunk {one_line(name, 80)}", _LISTED_BY)
        if step.copied and not step.paths:
            hint = f"`supervisor rollback before-{step.id} -- {show_path(step.copied[0])}` brings it back"
            raise Refused(f"{step.id} changed only an ignored file", hint)
        found.add(step.id)
    return [step for step in workspace.state.agent_steps.values() if step.id in found]


def _likely_pairs(
    workspace: Workspace, comparisons: Comparisons, current: Snapshot, task: Task, since: str
) -> Iterator[tuple[str, str]]:
    """The snapshots between which a hunk may have been listed, the likeliest first."""
    if since:
        yield workspace.find_checkpoint(since).snapshot, current.id
    for before, after in comparisons.remembered():
        yield before, after
        yield before, current.id  # the store keeps checkpoints, but not the files as they happened to be
    if last := last_checkpoint(workspace.state, task):
        yield workspace.state.checkpoints[last.checkpoint].snapshot, current.id
    yield workspace.task_base(task)[0], current.id


def _hunks(comparisons: Comparisons, pairs: Iterator[tuple[str, str]], ids: list[str]) -> list[Wanted]:
    missing, seen, found = set(ids), set[FileSwap](), []
    while missing and (pair := next(pairs, None)):
        with suppress(Refused):  # the store has dropped one of the two
            differences = [swap for swap in comparisons.differences(*pair) if swap not in seen]
            for file in comparisons.of(differences):
                if here := missing & {hunk.id for hunk in file.hunks}:
                    found.append(Wanted(file, here))
                    missing -= here
            seen.update(differences)
    if missing:
        cause = f"there is no hunk {', '.join(sorted(missing)[:5])}: its lines have changed, or the id is mistyped"
        raise BadInput(cause, "`supervisor diff --json` lists the hunks as they are now")
    return found


def _without(
    workspace: Workspace, comparisons: Comparisons, wanted: list[Wanted], now: dict[str, Content | None]
) -> dict[str, Content | None]:
    """One that is overlapped waits for the others, since the edit in its way may be among them."""
    result = dict(now)
    for item in wanted:
        if not item.step and (gone := take_out(item.file, item.ids, now[item.file.path]).gone):
            raise Refused(f"nothing was changed: {gone[0].id} has been taken out already", "leave it out")
    while wanted:
        waiting = []
        for item in wanted:
            taken = take_out(item.file, item.ids, result[item.file.path])
            if taken.overlapped:
                waiting.append(item)
            else:
                result[item.file.path] = taken.content
        if len(waiting) == len(wanted):
            raise _overlap(workspace, comparisons, waiting, result)
        wanted = waiting
    return result


def _overlap(
    workspace: Workspace, comparisons: Comparisons, waiting: list[Wanted], now: dict[str, Content | None]
) -> Refused:
    places, culprits = [], []
    for item in waiting[:3]:
        hunk = take_out(item.file, item.ids, now[item.file.path]).overlapped[0]
        culprit = _step_in_the_way(workspace, comparisons, item.file, hunk.id)
        culprits += [culprit] if culprit else []
        where = show_path(hunk.path) + (f" line {hunk.line}" if hunk.kind == "lines" else "")
        places.append(f"{culprit or 'a later edit'} overlaps {item.step or hunk.id} in {where}")
    more = f", and so in {len(waiting) - 3} more" if waiting[3:] else ""
    hint = (
        f"revert {' '.join(dict.fromkeys(culprits))} with it" if culprits else "revert hunks of the diff as it is now"
    )
    return Refused(f"nothing was changed: {'; '.join(places)}{more}", hint)


def _step_in_the_way(workspace: Workspace, comparisons: Comparisons, file: FileHunks, hunk_id: str) -> str:
    """The step before which the hunk could be taken out, and after which it could not."""
    steps = [step for step in workspace.state.agent_steps.values() if file.path in step.paths]
    for step in reversed(steps[-_MOST_SUSPECTS:]):
        with suppress(Refused):
            for changed in comparisons.between(step.before, step.after, [file.path]):
                then, after = (take_out(file, [hunk_id], side) for side in (changed.before, changed.after))
                if after.overlapped and not (then.overlapped or then.gone):
                    return step.id
    return ""
