"""Long work says here that it is moving, so that whoever waits for it can tell slow from stuck."""

from collections.abc import Callable
from contextvars import ContextVar

# The watchdog sets it on the engine's thread. It is told how long the next sign may take.
listener: ContextVar[Callable[[float], None] | None] = ContextVar("listener", default=None)


def progress(next_within: float = 0.0) -> None:
    """`next_within` is for before a wait that can give no sign, as for git: the seconds that it may take."""
    if tell := listener.get():
        tell(next_within)
