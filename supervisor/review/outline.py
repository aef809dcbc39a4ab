"""What a session did, and how far it can be trusted. `report` prints this outline, and replay opens on it.

A `key` names the event that is the evidence, so that replay can go there.
"""

from typing import Literal

from msgspec import Struct

from supervisor.events import Kind, Outcome


class FileWork(Struct, frozen=True):
    """Lines are summed as the edits were made. A file that a command wrote has none."""

    path: str
    added: int = 0
    removed: int = 0
    undone: bool = False  # the person rolled back or reverted every edit to it


class Commit(Struct, frozen=True):
    hash: str  # empty where git printed none
    subject: str
    key: str


class Decision(Struct, frozen=True):
    """What the person did through the supervisor. Only a journal has these."""

    choice: str  # an answer to the dialog, a verdict, or `rolled-back`, `reverted` or `undone`
    words: str
    quoted: str  # what they typed
    paths: tuple[str, ...]
    at: float
    key: str
    order: int  # how many alerts came before it


class LastCheck(Struct, frozen=True):
    """The last word of one kind of check."""

    kind: Kind
    outcome: Outcome
    command: str
    detail: str
    key: str
    bent: bool = False
    partial: bool = False  # it was told to run only some tests
    stale: bool = False  # the files changed after it


class ChangedTest(Struct, frozen=True):
    how: Literal["bent", "deleted", "skipped"]
    name: str
    paths: tuple[str, ...]  # for a bent pass, the files that bent it; none if the command did
    failing: bool  # it failed, and nothing has shown since that it would pass
    key: str


class Work(Struct):
    """One task's part of the outline."""

    key: str
    at: float
    title: str = ""
    title_from: Literal["", "plan", "commit"] = ""  # empty for the person's own words
    follow_ups: list[tuple[str, str]] = []  # the later prompts, each with its key
    files: list[FileWork] = []
    unnamed: bool = False  # a command changed files that the log does not name
    edit_key: str = ""  # of its first edit
    check_key: str = ""  # of its last check
    edited_last: bool = False  # no check gave a result after its last edit to code
    commits: list[Commit] = []
    tests: list[ChangedTest] = []

    @property
    def changed(self) -> bool:
        return bool(self.files) or self.unnamed

    @property
    def kept(self) -> list[FileWork]:
        """The files whose edits were not all taken back."""
        return [file for file in self.files if not file.undone]


class Ending(Struct, frozen=True):
    """The files as the session left them."""

    checks: tuple[LastCheck, ...] = ()
    unchecked: tuple[str, ...] = ()  # files that were edited after the last check of any kind
