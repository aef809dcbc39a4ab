"""What the commands take and give back. It imports little, since every client needs it."""

from collections.abc import Collection
from typing import Literal

from msgspec import Struct

from supervisor.text import count

Answer = Literal["manual", "escalate", "tell", "mute", "dismiss", "extend"]
StabilizationChange = Literal["on", "off", "approve", "waive", "status"]
Purpose = Literal["last", "specific", "undo", "finish", "revert", "bring-back"]
# Of the files that changed outside the task's calls, which start as kept.
Keeping = Literal["all", "never-edited", "none"]
ScopeName = Literal["turn", "looked", "good", "task"]
_SHORT = 40  # changed lines


def hunk_to_keep(path: str, hunk_id: str) -> str:
    """How one hunk is named among the paths that a restore keeps. No path has two slashes in a row."""
    return f"{path}//{hunk_id}"


def kept_hunks(keep: Collection[str]) -> dict[str, set[str]]:
    """Their ids by path, but for the files that are kept whole."""
    found: dict[str, set[str]] = {}
    for path, _, hunk_id in (name.partition("//") for name in keep):
        if hunk_id and path not in keep:
            found.setdefault(path, set()).add(hunk_id)
    return found


class PreviewFile(Struct, frozen=True):
    path: str
    status: str  # what the restore does: `A` brings back, `D` deletes
    added: int
    removed: int
    note: str
    outside: bool  # it changed outside this task's calls, so it may be the person's or another session's
    edited: bool  # this task's agent wrote it, whoever else did
    test: bool


class Preview(Struct, frozen=True):
    token: str
    purpose: Purpose
    target: str
    title: str
    age: str  # of the work that goes, where that is known
    files: tuple[PreviewFile, ...]
    untouched: dict[str, str]
    warnings: tuple[str, ...]
    advice: tuple[str, ...]
    paths: tuple[str, ...]
    snapshots: tuple[str, str]  # current and target, for the diff
    session: str  # whose task it is for
    kept: tuple[str, ...]  # the files that stay as they are, unless the person chooses otherwise

    @property
    def by_hunk(self) -> bool:
        """Whether single hunks can be kept. An undo or a finish follows the record of a restore."""
        return self.purpose not in ("undo", "finish")

    @property
    def shows_diff(self) -> bool:
        """An id says little, so a short revert shows its lines unasked."""
        return self.purpose == "revert" and sum(file.added + file.removed + 1 for file in self.files) <= _SHORT

    def cost(self, keep: Collection[str], kept_lines: int = 0) -> str:
        going = [file for file in self.files if file.path not in keep]
        files = count(len(going), "file")
        lines = count(max(sum(file.added + file.removed for file in going) - kept_lines, 0), "line")
        if self.purpose == "bring-back":
            return f"restores {files} as in {self.target}"
        if self.purpose == "revert":
            return f"changes {lines} in {files}"
        return f"discards {', '.join(filter(None, [files, lines, self.age]))}" if going else "discards nothing"


class DiffScope(Struct, frozen=True):
    """A stretch of the work to review."""

    name: ScopeName
    since: str  # where it starts, in words
    snapshots: tuple[str, str]
    viewed: dict[str, str]  # by path, the fingerprint of the file that the person marked as viewed


class CommandResult(Struct, frozen=True):
    summary: str
    note: str = ""  # for the agent
    note_file: str = ""
