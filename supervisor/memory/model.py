"""What the error memory holds. The fields are a stored and exported format: add one with a default, never rename."""

import hashlib
from typing import Annotated, Literal

from msgspec import Meta, Struct

from supervisor.events import Edit
from supervisor.text import show_path

TWO_STRIKES = 2
MAX_IMPORTANCE = 5
# `gone` stopped failing, with no evidence of why.
PatternStatus = Literal["open", "solved", "flaky", "gone"]
Count = Annotated[int, Meta(ge=0, le=10**9)]
Time = Annotated[float, Meta(ge=0, le=1e11)]


class FixDiff(Struct, frozen=True):
    edits: tuple[Edit, ...] = ()
    commands: tuple[str, ...] = ()  # those whose effect no diff shows

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(edit.path for edit in self.edits))

    @property
    def diff(self) -> str:
        files = [f"--- a/{show_path(e.path)}\n+++ b/{show_path(e.path)}\n{e.diff.rstrip()}" for e in self.edits]
        return "\n".join([*(f"$ {command}" for command in self.commands), *files])


class FailedAttempt(Struct, frozen=True):
    key: str
    at: Time
    agent: str
    text: str  # in the agent's words
    result: str = ""  # what the check then said; empty for an attempt that was only reported
    change: FixDiff = FixDiff()


class Solution(Struct, frozen=True):
    verified: bool  # a check proved it; otherwise it is only claimed
    at: Time
    agent: str
    text: str
    steps: tuple[str, ...] = ()  # how to verify it; for a verified one, the command that did
    change: FixDiff = FixDiff()
    tree: str = ""  # the working tree that it was made in; empty once exported
    branch: str = ""


class Pattern(Struct):
    id: str
    signature: str
    message: str = ""
    failure: str = ""  # the id of the failure, where a check reported it
    files: tuple[str, ...] = ()
    project: str = ""
    context: str = ""
    tried: str = ""  # what its first report said was being tried
    status: PatternStatus = "open"
    solution: Literal["none", "unverified", "verified"] = "none"
    flaky: bool = False
    importance: Annotated[int, Meta(ge=1, le=MAX_IMPORTANCE)] = 1
    attempts: Count = 0  # all that failed
    strikes: Count = 0  # those since it was last fixed
    seen: Count = 0
    first_seen: Time = 0.0
    last_seen: Time = 0.0
    came_back: bool = False  # it failed again after it had stopped
    minor: bool = False  # its fix was not worth remembering: it stays out of sight unless the error comes back

    @property
    def how(self) -> str:
        return self.signature.removeprefix(self.failure).strip()


class PatternRecord(Struct, frozen=True):
    """A pattern with all that is known of it: one line of an export."""

    pattern: Pattern
    attempts: tuple[FailedAttempt, ...] = ()
    solutions: tuple[Solution, ...] = ()  # the verified one first


class AgentStrikes(Struct, frozen=True):
    agent: str
    strikes: int  # its most on one pattern

    @property
    def status(self) -> str:
        return "struggling" if self.strikes >= TWO_STRIKES else "active"


def pattern_id(signature: str) -> str:
    """The same on every machine, so that a team's memories merge."""
    return f"err-{hashlib.sha256(signature.encode()).hexdigest()[:12]}"
