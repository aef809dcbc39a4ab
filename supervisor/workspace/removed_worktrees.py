"""What the store still holds of worktrees that are gone. No engine will run there again, so the others see to it."""

import os
import shutil
import time
from collections.abc import Iterator

from supervisor.events import Checkpointed, Pruned, Stepped
from supervisor.places import first_line, worktree_name
from supervisor.tree.disk import names_in
from supervisor.workspace.lock import is_held
from supervisor.workspace.workspace import Workspace


def expire(workspace: Workspace, age: float) -> int:
    """Forgets those last used longer ago than this. Returns how many."""
    names = list(_removed(workspace, age))
    for name in names:
        workspace.journal.of_tree(name).erase()
        workspace.store.drop_tree(name)
        shutil.rmtree(os.path.join(os.path.dirname(workspace.places.own), name), ignore_errors=True)
    return len(names)


def thin_out(workspace: Workspace, age: float) -> int:
    """Drops their checkpoints, but for those that a person named. Returns how many."""
    dropped = 0
    for name in _removed(workspace, age):
        journal, listed, named = workspace.journal.of_tree(name), set[str](), set[str]()
        for event in journal.events():
            if isinstance(event, Checkpointed):
                (named if event.name else listed).add(event.id)
            elif isinstance(event, Pruned):
                listed -= set(event.ids)
        if going := tuple(sorted(listed - named)):
            journal.append([Pruned(key=f"pruned:{time.time_ns()}", at=journal.last_time(), ids=going)], [], {})
            workspace.store.drop(going, name)
            dropped += len(going)
    return dropped


def drop_steps(workspace: Workspace, age: float) -> int:
    """Returns how many went."""
    dropped = 0
    for name in _removed(workspace, age):
        journal, listed = workspace.journal.of_tree(name), set[str]()
        for event in journal.events():
            if isinstance(event, Stepped):
                listed.add(event.id)
            elif isinstance(event, Pruned):
                listed -= set(event.ids)
        if going := tuple(sorted(listed)):
            journal.append([Pruned(key=f"pruned:{time.time_ns()}", at=journal.last_time(), ids=going)], [], {})
            for step_id in going:
                workspace.store.drop_step(step_id, tree=name)
            dropped += len(going)
    return dropped


def _removed(workspace: Workspace, age: float) -> Iterator[str]:
    places = workspace.places
    common, trees = os.path.dirname(places.store), os.path.dirname(places.own)
    git_dirs = [os.path.join(common, "worktrees", name) for name in names_in(os.path.join(common, "worktrees"))]
    present = {"main", places.name, *(worktree_name(git_dir, common) for git_dir in git_dirs if _has_tree(git_dir))}
    for name in set(names_in(trees)) - present:
        if not is_held(f"{trees}/{name}/lock") and time.time() - workspace.journal.of_tree(name).last_time() > age:
            yield name


def _has_tree(git_dir: str) -> bool:
    """A worktree on a drive that is not always there is locked, as git advises."""
    link = os.path.join(git_dir, first_line(os.path.join(git_dir, "gitdir")))
    return os.path.exists(link) or os.path.exists(os.path.join(git_dir, "locked"))
