"""How a command reaches the engine: over its socket, or by being the engine for a moment. Quick to import."""

import json
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from supervisor import errors
from supervisor.errors import Refused
from supervisor.places import Places

Call = Callable[..., Any]
WAIT_FOR_LOCK = 120.0


class NotRunning(Refused):
    pass


def _dial(places: Places) -> socket.socket:
    connection = socket.socket(socket.AF_UNIX)
    try:
        with open(places.address, "rb") as file:
            connection.connect(file.read())
    except OSError:
        connection.close()
        raise NotRunning("the supervisor has stopped", "run the command again") from None
    return connection


def is_running(places: Places) -> bool:
    try:
        _dial(places).close()
    except NotRunning:
        return False
    return True


def ask(places: Places, name: str, /, **arguments: object) -> Any:
    """One request to the running engine."""
    with _dial(places) as connection:
        try:
            connection.sendall(json.dumps({"command": name, "arguments": arguments}).encode() + b"\n")
            reply = json.loads(connection.makefile("rb").readline())
        except (OSError, ValueError):
            raise NotRunning(
                "the supervisor stopped before it answered", "`supervisor status` says how things stand"
            ) from None
    if "error" in reply:
        raise (errors.BadInput if reply["status"] == errors.BAD_INPUT else Refused)(reply["error"], reply["hint"])
    return reply["result"]


@contextmanager
def connect(places: Places) -> Iterator[Call]:
    """Yields `call(name, **arguments)`, for the methods of `Commands`. Results are plain JSON values."""
    from supervisor.service.lock import TreeLock

    lock, deadline = TreeLock(places), time.monotonic() + WAIT_FOR_LOCK
    while not is_running(places):
        if lock.take("a command"):
            try:
                from supervisor.engine.commands import in_process

                with in_process(places) as call:
                    yield call
            finally:
                lock.release()
            return
        if time.monotonic() > deadline:
            raise lock.held()
        time.sleep(0.05)
    yield lambda name, /, **arguments: ask(places, name, **arguments)
