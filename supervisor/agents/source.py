"""What the engine needs from any agent's log."""

from pathlib import Path
from typing import Protocol

from msgspec import Struct

from supervisor.events import AnyEvent


class Log(Struct, frozen=True):
    """One log, or one session inside a store that holds many."""

    path: Path
    agent: str = ""  # empty until the content says
    session: str = ""
    modified: float = 0.0
    subagent: bool = False
    folders: tuple[str, ...] = ()  # where it started and where it works now; none for a log that lies in its tree

    @property
    def id(self) -> str:
        """Names its position in the journal."""
        return f"{self.path}#{self.session}" if self.path.suffix in (".db", ".sqlite") else str(self.path)


class Source(Protocol):
    """A log that may still be growing, and may not exist yet."""

    log: Log

    def read(self, final: bool = False) -> list[AnyEvent]:
        """The next events, from a bounded stretch of the log; one `stat` when nothing is new.

        With `final`, a last line with no newline is taken as whole. Raises BadInput for a file that is no agent log.
        """

    @property
    def behind(self) -> int:
        """Bytes that can be read now. Zero while only half a line waits."""

    def position(self) -> bytes:
        """Opaque: given to `open_log`, reading goes on after the last event returned."""


class Described(Struct, frozen=True):
    log: Log
    cwd: str  # where it started
