"""What the live view's screens ask of their app. `Actions` carries it out."""

from dataclasses import dataclass
from typing import Literal

from textual.message import Message

from supervisor.events import Finding
from supervisor.rules.activity import Row
from supervisor.rules.standing import Standing

PaneAction = Literal[
    "approve",
    "bring-back",
    "broken",
    "checkpoint",
    "copy-directive",
    "diff",
    "different",
    "errors",
    "extend",
    "finish",
    "history",
    "keep-stabilizing",
    "put-back",
    "report",
    "run-checks",
    "same",
    "stabilize",
    "undo",
    "verify",
    "works",
]


@dataclass
class Do(Message):
    action: PaneAction


@dataclass
class ShowDiff(Message):
    path: str


@dataclass
class ShowEvidence(Message):
    row: Row


@dataclass
class ShowSession(Message):
    row: Standing


@dataclass
class JumpToAgent(Message):
    row: Standing | None = None  # or else the session on screen


class ShowBoard(Message):
    pass


class ShowNextSession(Message):
    pass


@dataclass
class SettleViolation(Message):
    finding: Finding
    how: Literal["waive", "revert"]


@dataclass
class Answered(Message):
    choice: str


class OpenDialog(Message):
    pass
