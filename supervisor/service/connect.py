"""Finds a command its client: the running engine's socket, or else an engine of its own. Quick to import."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from supervisor.places import Places
from supervisor.service.client import Client
from supervisor.service.socket_client import SocketClient, is_running

WAIT_FOR_LOCK = 120.0


@contextmanager
def connect(places: Places) -> Iterator[Client]:
    if is_running(places):
        yield SocketClient(places)
        return
    from supervisor.service.lock import TreeLock

    lock, deadline = TreeLock(places), time.monotonic() + WAIT_FOR_LOCK
    while not is_running(places):
        if lock.take("a command"):
            try:
                from supervisor.service.one_shot import one_shot

                with one_shot(places) as client:
                    yield client
            finally:
                lock.release()
            return
        if time.monotonic() > deadline:
            raise lock.held()
        time.sleep(0.05)
    yield SocketClient(places)
