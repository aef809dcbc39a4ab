"""What a search tells its front end: how far it is, and what it found."""

from typing import Literal

from msgspec import Struct

from supervisor.events import Failure

MOST_RUNS = 40
MOST_SECONDS = 300.0
Result = Literal["found", "step-only", "never-passed", "flaky", "cannot-reproduce"]


class FirstFailing(Struct, frozen=True):
    """The step or checkpoint at which the failure began."""

    id: str
    words: str
    paths: tuple[str, ...]


class Place(Struct, frozen=True):
    """A hunk."""

    id: str
    path: str
    line: int
    changes: tuple[str, ...]  # its first lines, each after `-` or `+`


class Progress(Struct, frozen=True, tag=True):
    doing: str
    runs: int = 0
    step: FirstFailing | None = None


class Conclusion(Struct, frozen=True, tag=True):
    result: Result
    why: str  # a sentence for the person
    runs: int = 0
    step: FirstFailing | None = None
    hunks: tuple[Place, ...] = ()  # only once the whole command has confirmed them
    suspects: tuple[Place, ...] = ()  # the best so far, when it stopped early
    since: str = ""  # the checkpoint that the hunks are measured from, if it is one
    failures: tuple[Failure, ...] = ()  # those that the search was about in the end
    output: str = ""  # the end of a run that went otherwise than the log says


class Trouble(Struct, frozen=True, tag=True):
    cause: str
    hint: str = ""
