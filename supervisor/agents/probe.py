"""What an agent's own files and processes say of a session, beyond its log."""

from msgspec import Struct

from supervisor.events import AgentState


class Subject(Struct, frozen=True):
    """A session, as far as it is known."""

    session: str
    log: str
    root: str
    task: str
    state: AgentState
    active: float  # when it last did anything
    pid: int
    call_since: float  # of a call that has no result yet
    command: str


class Sighting(Struct, frozen=True):
    state: AgentState | None  # None when only its process was seen
    at: float = 0.0  # since when, if that is known
    detail: str = ""
    pid: int = 0  # -1 for a process that lives, but not in its terminal


class Probe:
    """One serves every tree of a process, from their threads."""

    def look(self, subject: Subject, *, fresh: bool) -> Sighting | None:
        """None when nothing can be told. Without `fresh`, what was read a moment ago will do."""
        raise NotImplementedError

    def sources(self, subject: Subject) -> list[str]:
        """The files that change when the answer does."""
        return []
