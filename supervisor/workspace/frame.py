"""Everything that the pane draws at one moment."""

from msgspec import Struct

from supervisor.rules.activity import Row
from supervisor.rules.view import View
from supervisor.tree.types import FileChange


class Changes(Struct, frozen=True):
    since: str = ""  # a checkpoint's id, or words
    files: tuple[FileChange, ...] = ()
    snapshots: tuple[str, str] = ("", "")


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
