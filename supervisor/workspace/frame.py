"""Everything that the pane draws at one moment, and how it is put together."""

import os

from msgspec import Struct

from supervisor.bounded import remember
from supervisor.errors import Refused
from supervisor.places import Places
from supervisor.rules.activity import Row
from supervisor.rules.queries import task_of
from supervisor.rules.state import State, Task
from supervisor.rules.view import View, view
from supervisor.text import count
from supervisor.tree.types import FileChange
from supervisor.workspace.workspace import Workspace


class Changes(Struct, frozen=True):
    since: str = ""  # a checkpoint's id, or words
    files: tuple[FileChange, ...] = ()
    snapshots: tuple[str, str] = ("", "")


class Question(Struct, frozen=True):
    """Something that waits for the person's yes or no."""

    id: str
    text: str


class Frame(Struct, frozen=True):
    view: View
    project: str
    branch: str = ""
    rows: tuple[Row, ...] = ()
    changes: Changes = Changes()
    in_git: bool = True
    ready: bool = True  # the history is read and the first checkpoint taken
    progress: str = ""
    waiting: tuple[tuple[str, str], ...] = ()  # with no session yet, where we look
    problems: tuple[str, ...] = ()
    unsaved: tuple[tuple[str, str], ...] = ()  # files too large or unreadable, and why
    interrupted: str = ""
    questions: tuple[Question, ...] = ()
    serial: int = 0  # of a published frame: it rises with each


def first_frame(places: Places) -> Frame:
    """For before the engine has published one."""
    progress = "First checkpoint…" if places.in_git else ""
    return Frame(view(State()), os.path.basename(places.root), in_git=places.in_git, ready=False, progress=progress)


class FrameMaker:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._changes: dict[tuple[str, str, str], Changes] = {}  # the latest few, since each takes git

    def frame(self, session: str) -> Frame:
        """All that the workspace knows. The engine adds how its own work stands."""
        workspace = self._workspace
        shown, current, interrupted = view(workspace.state, session), workspace.current, workspace.interrupted
        return Frame(
            view=shown,
            project=os.path.basename(workspace.places.root),
            branch=(current.head.branch or current.head.commit[:8]) if current else "",
            rows=tuple(workspace.recorder.rows),
            changes=self._changes_of(shown, task_of(workspace.state, session)),
            in_git=workspace.places.in_git,
            unsaved=tuple(current.skipped.items()) if current else (),
            interrupted=f"A rollback of {count(len(interrupted.paths), 'file')} was interrupted" if interrupted else "",
        )

    def _changes_of(self, shown: View, task: Task) -> Changes:
        """While something fails, what a rollback would discard; otherwise all that the task has done."""
        workspace = self._workspace
        if workspace.current is None:
            return Changes()
        try:
            if shown.last and (shown.attempt or shown.proposal):
                base, since = workspace.state.checkpoints[shown.last.checkpoint].snapshot, shown.last.checkpoint
            else:
                base, since = workspace.task_base(task)
            now = workspace.current.id
            if (known := self._changes.get((base, now, since))) is None:
                files = workspace.store.changes(base, now) if base and base != now else []
                known = Changes(since, tuple(files), (base, now))
            remember(self._changes, (base, now, since), known, 2)
        except Refused as error:
            return Changes(f"? ({error.cause})")
        return known
