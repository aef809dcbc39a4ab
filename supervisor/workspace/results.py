"""What the commands take and give back. It imports little, since every client needs it."""

from typing import Literal

from msgspec import Struct

Answer = Literal["manual", "escalate", "tell", "mute", "dismiss", "extend"]
StabilizationChange = Literal["on", "off", "approve", "waive", "status"]
Purpose = Literal["last", "specific", "undo", "finish"]
# Of the files that changed outside the task's calls, which start as kept.
Keeping = Literal["all", "never-edited", "none"]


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
    cost: str
    files: tuple[PreviewFile, ...]
    untouched: dict[str, str]
    warnings: tuple[str, ...]
    advice: tuple[str, ...]
    paths: tuple[str, ...]
    snapshots: tuple[str, str]  # current and target, for the diff
    session: str  # whose task it is for
    kept: tuple[str, ...]  # the files that stay as they are, unless the person chooses otherwise


class CommandResult(Struct, frozen=True):
    summary: str
    note: str = ""  # for the agent
    note_file: str = ""
