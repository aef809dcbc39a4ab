"""The client for an engine in another process. Quick to import."""

import json
import socket
from collections.abc import Callable
from typing import IO, TYPE_CHECKING, Any, TypeVar

from supervisor import errors
from supervisor.errors import NotRunning
from supervisor.places import Places
from supervisor.service.client import Client, Subscriber

if TYPE_CHECKING:
    from supervisor.service.publishing import Subscription

T = TypeVar("T")


def is_running(places: Places) -> bool:
    try:
        _dial(places).close()
    except NotRunning:
        return False
    return True


class SocketClient(Client):
    def __init__(self, places: Places) -> None:
        super().__init__(places)
        self._subscriptions: list[Subscription] = []

    def subscribe(self, subscriber: Subscriber) -> Callable[[], None]:
        from supervisor.service.publishing import Subscription

        connection = _dial(self.places)
        stream = connection.makefile("rb")
        wanted = {"frames": bool(subscriber.on_frame), "events": bool(subscriber.on_event)}
        try:
            _exchange(connection, stream, "subscribe", wanted)
        except BaseException:
            stream.close()
            connection.close()
            raise
        subscription = Subscription(connection, stream, subscriber)
        self._subscriptions = [*(other for other in self._subscriptions if not other.ended), subscription]
        return subscription.cancel

    def _send(self, command: str, /, **arguments: object) -> object:
        with _dial(self.places) as connection, connection.makefile("rb") as stream:
            reply = _exchange(connection, stream, command, arguments)
        for subscription in self._subscriptions:
            subscription.wait_for_frame(reply["serial"])
        return reply["result"]

    def _typed(self, kind: type[T], sent: object) -> T:
        import msgspec

        return msgspec.convert(sent, kind)


def _dial(places: Places) -> socket.socket:
    connection = socket.socket(socket.AF_UNIX)
    try:
        with open(places.address, "rb") as file:
            connection.connect(file.read())
    except OSError:
        connection.close()
        raise NotRunning("the supervisor has stopped", "run the command again") from None
    return connection


def _exchange(connection: socket.socket, stream: IO[bytes], command: str, arguments: object) -> Any:
    try:
        connection.sendall(json.dumps({"command": command, "arguments": arguments}).encode() + b"\n")
        reply = json.loads(stream.readline())
    except (OSError, ValueError):
        hint = "`supervisor status` says how things stand"
        raise NotRunning("the supervisor stopped before it answered", hint) from None
    if "error" in reply:
        raise errors.KINDS.get(reply.get("kind"), errors.Refused)(reply["error"], reply["hint"])
    return reply
