"""Hooks that are installed twice, as for the user and in a project, send each payload twice. They act once."""

import threading
import time

from supervisor.bounded import remember
from supervisor.engine.hook_connection import BEAT_EVERY, HookConnection

_SOON = 2.0  # seconds after an answer, for an agent that runs its hooks one after the other
_MOST_SESSIONS = 100


class RepeatedHooks:
    def __init__(self) -> None:
        self._open: dict[int, HookConnection] = {}  # by the hash of its payload
        self._latest: dict[str, tuple[int, HookConnection]] = {}  # by session
        self._lock = threading.Lock()

    def earlier(self, data: bytes, session: str, connection: HookConnection) -> HookConnection | None:
        """The hook that this one repeats."""
        with self._lock:
            self._open = {digest: other for digest, other in self._open.items() if not other.is_over(0)}
            digest, (latest, last) = hash(data), self._latest.get(session, (0, None))
            if first := self._open.get(digest):
                return first
            if last and latest == digest and time.time() - last.answered < _SOON:
                return last
            self._open[digest] = connection
            remember(self._latest, session, (digest, connection), _MOST_SESSIONS)
            return None


def answer_alike(first: HookConnection, connection: HookConnection) -> bool:
    """Waits for the first one's answer, if that is still to come, and passes on a denial. Returns whether it did."""
    if first.is_over(0):
        return False
    while not first.is_over(BEAT_EVERY):
        if not connection.is_open():
            return True
    if first.output is not None:
        connection.answer(first.output if first.denied else b"")
    return first.output is not None
