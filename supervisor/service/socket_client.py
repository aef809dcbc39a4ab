"""The client for an engine in another process. Quick to import."""

import contextlib
import json
import socket
import threading
from collections.abc import Callable
from typing import IO, Any, TypeVar

from supervisor import errors
from supervisor.errors import NotRunning
from supervisor.places import Places
from supervisor.service.client import Client, Subscriber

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
        self._delivered: dict[socket.socket, int] = {}  # by subscription, the serial of its latest frame
        self._arrived = threading.Condition()

    def subscribe(self, subscriber: Subscriber) -> Callable[[], None]:
        connection = _dial(self.places)
        stream = connection.makefile("rb")
        wanted = {"frames": bool(subscriber.on_frame), "events": bool(subscriber.on_event)}
        try:
            _exchange(connection, stream, "subscribe", wanted)
        except BaseException:
            stream.close()
            connection.close()
            raise
        cancelled = threading.Event()
        if subscriber.on_frame:
            with self._arrived:
                self._delivered[connection] = 0

        def listen() -> None:
            ending: BaseException = NotRunning("the supervisor has stopped", "start it again")
            try:
                with connection, stream, contextlib.suppress(OSError):
                    self._deliver(connection, stream, subscriber)
            except Exception as error:
                ending = error
            with self._arrived:
                self._delivered.pop(connection, None)
                self._arrived.notify_all()
            if subscriber.on_end and not cancelled.is_set():
                subscriber.on_end(ending)

        def cancel() -> None:
            cancelled.set()
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

        threading.Thread(target=listen, name="subscription", daemon=True).start()
        return cancel

    def _deliver(self, connection: socket.socket, stream: IO[bytes], subscriber: Subscriber) -> None:
        from supervisor.service.publishing import decode_news
        from supervisor.workspace.frame import Frame

        while (line := stream.readline()).endswith(b"\n"):
            news = decode_news(line)
            if isinstance(news, Frame) and subscriber.on_frame:
                subscriber.on_frame(news)
                with self._arrived:
                    self._delivered[connection] = news.serial
                    self._arrived.notify_all()
            elif isinstance(news, tuple) and subscriber.on_event:
                subscriber.on_event(*news)

    def _send(self, command: str, /, **arguments: object) -> object:
        with _dial(self.places) as connection, connection.makefile("rb") as stream:
            reply = _exchange(connection, stream, command, arguments)
        with self._arrived:
            self._arrived.wait_for(lambda: all(serial >= reply["serial"] for serial in self._delivered.values()))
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
