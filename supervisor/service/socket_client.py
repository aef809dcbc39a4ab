"""The client for an engine in another process. Quick to import."""

import json
import os
import time
from collections.abc import Callable
from typing import IO, TYPE_CHECKING, Any, TypeVar

from supervisor import errors
from supervisor.errors import NotRunning, Unreachable
from supervisor.places import Places, first_line
from supervisor.service.client import Client, Subscriber

if TYPE_CHECKING:
    import socket

    from supervisor.service.publishing import Subscription

T = TypeVar("T")

SILENCE = 5.0  # seconds with no heartbeat, after which the supervisor counts as frozen


def is_running(places: Places) -> bool:
    try:
        _dial(places).close()
    except NotRunning:
        return False
    return True


class SocketClient(Client):
    def __init__(self, places: Places, limit: float = float("inf")) -> None:
        """A call fails after `limit` seconds even if the engine is at work."""
        super().__init__(places)
        self._limit = limit
        self._subscriptions: list[Subscription] = []

    def subscribe(self, subscriber: Subscriber) -> Callable[[], None]:
        from supervisor.service.publishing import Subscription

        connection = _dial(self.places)
        stream = connection.makefile("rb")
        wanted = {"events": bool(subscriber.on_event), "attends": subscriber.attends}
        try:
            self._exchange(connection, stream, "subscribe", wanted)
        except BaseException:
            stream.close()
            connection.close()
            raise
        connection.settimeout(None)
        subscription = Subscription(connection, stream, subscriber)
        self._subscriptions = [*(other for other in self._subscriptions if not other.ended), subscription]
        return subscription.cancel

    def _send(self, command: str, /, **arguments: object) -> object:
        with _dial(self.places) as connection, connection.makefile("rb") as stream:
            reply = self._exchange(connection, stream, command, arguments)
        for subscription in self._subscriptions:
            subscription.wait_for_frame(reply["serial"])
        return reply["result"]

    def _exchange(self, connection: "socket.socket", stream: IO[bytes], command: str, arguments: object) -> Any:
        """A request that we give up on is not carried out, unless it has begun."""
        request = {"command": command, "arguments": arguments, "tree": self.places.identity}
        deadline = time.monotonic() + self._limit
        try:
            connection.settimeout(min(SILENCE, self._limit))
            connection.sendall(json.dumps(request).encode() + b"\n")
            while (line := stream.readline()) == b"\n":  # a heartbeat
                if time.monotonic() > deadline:
                    raise Unreachable("the supervisor is busy", "try again")
            reply = json.loads(line)
        except TimeoutError:
            cause = f"the supervisor does not answer ({first_line(self.places.lock)[:200]})"
            raise Unreachable(cause, "if it is suspended, resume it; otherwise end it") from None
        except (OSError, ValueError):
            hint = "`supervisor status` says how things stand"
            raise NotRunning("the supervisor stopped before it answered", hint) from None
        if "error" in reply:
            raise errors.KINDS.get(reply.get("kind"), errors.Refused)(reply["error"], reply["hint"])
        return reply

    def _typed(self, kind: type[T], sent: object) -> T:
        import msgspec

        return msgspec.convert(sent, kind)


def _dial(places: Places) -> "socket.socket":
    """The address in a copy of the tree is the original's, and so names another owner."""
    path, owner = first_line(places.address), first_line(places.owner)
    beside = os.path.join(places.own, "socket")  # where it is just after the tree was renamed
    for place in (beside, path) if path and owner == places.identity else ():
        import socket

        try:
            connection = socket.socket(socket.AF_UNIX)
        except OSError:
            break
        try:
            connection.settimeout(SILENCE)
            connection.connect(place)
        except OSError:
            connection.close()
        else:
            return connection
    raise NotRunning("the supervisor has stopped", "run the command again")
