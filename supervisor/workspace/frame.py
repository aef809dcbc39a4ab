"""Everything that the pane draws at one moment. Quick to import."""

from msgspec import Struct

from supervisor.places import Places, project_name
from supervisor.rules.activity import Row
from supervisor.rules.standing import Standing
from supervisor.rules.state import State
from supervisor.rules.view import View, view
from supervisor.tree.types import FileChange


class Changes(Struct, frozen=True):
    since: str = ""  # a checkpoint's id, or words
    files: tuple[FileChange, ...] = ()
    snapshots: tuple[str, str] = ("", "")
    at: float = 0.0  # of that checkpoint


class Tried(Struct, frozen=True):
    """One attempt, as the dialog lists it."""

    number: int
    paths: tuple[str, ...]
    size: tuple[int, int] | None  # lines added and removed, if the files were saved on both sides
    words: str
    error: str
    failing: int


class Question(Struct, frozen=True):
    """Something that waits for the person's yes or no."""

    id: str
    text: str
    session: str = ""


class Frame(Struct, frozen=True):
    view: View
    project: str
    branch: str = ""
    rows: tuple[Row, ...] = ()
    changes: Changes = Changes()
    in_git: bool = True
    ready: bool = True  # the history is read and the first checkpoint taken
    catching_up: bool = False  # a little of the logs is still to be read
    progress: str = ""
    waiting: tuple[tuple[str, str], ...] = ()  # with no session yet, where we look
    problems: tuple[str, ...] = ()
    unsaved: tuple[tuple[str, str], ...] = ()  # files too large or unreadable, and why
    interrupted: str = ""
    questions: tuple[Question, ...] = ()
    tried: tuple[Tried, ...] = ()  # while a dialog is open
    board: tuple[Standing, ...] = ()  # every session of the tree
    serial: int = 0  # of a published frame: it rises with each


def first_frame(places: Places) -> Frame:
    """For before the engine has published one."""
    progress = "First checkpoint…" if places.in_git else ""
    return Frame(view(State()), project_name(places), in_git=places.in_git, ready=False, progress=progress)
