"""Finds a command its client: the running engine's socket, or else an engine of its own. Quick to import."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

from supervisor.errors import NotRunning, Unreachable
from supervisor.places import Places
from supervisor.service.client import Client
from supervisor.service.socket_client import SocketClient, is_running

if TYPE_CHECKING:
    from supervisor.agents.directory import LogDirectory

T = TypeVar("T")

WAIT_FOR_LOCK = 10.0  # seconds, for another command, or for a supervisor that is starting
WAIT_TO_LOOK = 3.0


@contextmanager
def connect(places: Places, limit: float = float("inf"), directory: "LogDirectory | None" = None) -> Iterator[Client]:
    """`limit` is the most seconds to wait for another process. One that is frozen is given up on anyway."""
    if is_running(places):
        yield SocketClient(places, limit)
        return
    from supervisor.workspace.lock import TreeLock

    lock, deadline = TreeLock(places), time.monotonic() + min(limit, WAIT_FOR_LOCK)
    while not is_running(places):
        if lock.take("a command"):
            try:
                from supervisor.service.one_shot import one_shot

                with one_shot(places, directory) as client:
                    yield client
            finally:
                lock.release()
            return
        if time.monotonic() > deadline:
            hint = "it is busy, out of a sandbox's reach, or of another version: wait for it, or restart it"
            raise Unreachable(f"this tree is held by {lock.holder()}, which cannot be reached", hint)
        time.sleep(0.05)
    yield SocketClient(places, limit)


def look(places: Places, question: Callable[[Client], T], directory: "LogDirectory | None" = None) -> T:
    """For `status`, `sessions` and `tests_item`, which are answered from the journal when no engine can be had."""
    try:
        with connect(places, WAIT_TO_LOOK, directory) as client:
            return question(client)
    except (Unreachable, NotRunning) as error:
        from supervisor.service.onlooker import OnlookerClient

        return question(OnlookerClient(places, error.cause))
