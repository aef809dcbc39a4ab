"""Frames and events on their way to subscribers, in this process or over the socket."""

import contextlib
import select
import socket
import threading
from collections import deque
from collections.abc import Callable
from typing import IO

import msgspec
from msgspec.structs import replace

from supervisor.errors import NotRunning
from supervisor.events import AnyEvent
from supervisor.records.codec import decode, encode
from supervisor.rules.state import Emitted
from supervisor.service.client import Subscriber
from supervisor.workspace.frame import Frame

News = Frame | tuple[AnyEvent, list[Emitted]]

MOST_WAITING = 100_000  # events for one connection, past which its reader counts as gone
_LOOK_EVERY = 1.0  # seconds between looks at whether a quiet connection is still open
_decoder: msgspec.json.Decoder[News] = msgspec.json.Decoder(News)


class Publisher:
    def __init__(self) -> None:
        self.serial = 0
        self._subscribers: list[Subscriber] = []
        self._latest: Frame | None = None
        self._ending: BaseException | None = None
        self._in_order = threading.Lock()  # a new subscriber's first frame must not overtake a newer one

    @property
    def attended(self) -> bool:
        return any(subscriber.attends for subscriber in self._subscribers)

    def subscribe(self, subscriber: Subscriber) -> Callable[[], None]:
        def cancel() -> None:
            with self._in_order:
                self._subscribers = [other for other in self._subscribers if other is not subscriber]

        with self._in_order:
            self._subscribers = [*self._subscribers, subscriber]
            if self._latest and subscriber.on_frame:
                subscriber.on_frame(self._latest)
        if self._ending and subscriber.on_end:
            subscriber.on_end(self._ending)
        return cancel

    def frame(self, frame: Frame) -> None:
        with self._in_order:
            self.serial += 1
            self._latest = replace(frame, serial=self.serial)
            for subscriber in self._subscribers:
                if subscriber.on_frame:
                    subscriber.on_frame(self._latest)

    def event(self, event: AnyEvent, emitted: list[Emitted]) -> None:
        for subscriber in self._subscribers:
            if subscriber.on_event:
                subscriber.on_event(event, emitted)

    def end(self, error: BaseException) -> None:
        self._ending = error
        for subscriber in self._subscribers:
            if subscriber.on_end:
                subscriber.on_end(error)


class Outbox:
    """What waits for one connection. The engine only queues, and a slow reader skips to the latest frame."""

    def __init__(self, *, events: bool, attends: bool) -> None:
        # Frames always go, since they tell the reader that the events before them have arrived.
        self.subscriber = Subscriber(
            self._on_frame, self._on_event if events else None, lambda _: self.close(), attends
        )
        self._waiting: deque[Frame | bytes] = deque()
        self._changed = threading.Condition()
        self._closed = False

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()

    def send_to(self, connection: socket.socket) -> None:
        """On the connection's own thread, until either end closes."""
        with contextlib.suppress(OSError, ValueError):
            closing = select.poll()
            closing.register(connection, select.POLLIN)
            while not closing.poll(0):
                with self._changed:
                    self._changed.wait_for(lambda: self._waiting or self._closed, _LOOK_EVERY)
                    items, self._waiting, closed = self._waiting, deque(), self._closed
                for item in items:
                    connection.sendall((item if isinstance(item, bytes) else encode(item)) + b"\n")
                if closed:
                    return

    def _on_frame(self, frame: Frame) -> None:
        with self._changed:
            if self._waiting and isinstance(self._waiting[-1], Frame):
                self._waiting.pop()
            self._put(frame)

    def _on_event(self, event: AnyEvent, emitted: list[Emitted]) -> None:
        with self._changed:
            self._put(encode((event, emitted)))  # now, since a verdict holds parts of the state

    def _put(self, item: Frame | bytes) -> None:
        self._closed |= len(self._waiting) >= MOST_WAITING
        if not self._closed:
            self._waiting.append(item)
        self._changed.notify()


class Subscription:
    """The other end of an `Outbox`: hands what arrives to the subscriber, on a thread of its own."""

    def __init__(self, connection: socket.socket, stream: IO[bytes], subscriber: Subscriber) -> None:
        self.ended = self._cancelled = False
        self._connection, self._stream, self._subscriber = connection, stream, subscriber
        self._serial = 0
        self._arrived = threading.Condition()
        threading.Thread(target=self._listen, name="subscription", daemon=True).start()

    def cancel(self) -> None:
        self._cancelled = True
        with contextlib.suppress(OSError):
            self._connection.shutdown(socket.SHUT_RDWR)

    def wait_for_frame(self, serial: int) -> None:
        with self._arrived:
            self._arrived.wait_for(lambda: self._serial >= serial or self.ended)

    def _listen(self) -> None:
        ending: BaseException = NotRunning("the supervisor has stopped", "start it again")
        try:
            with self._connection, self._stream, contextlib.suppress(OSError):
                while (line := self._stream.readline()).endswith(b"\n"):
                    self._deliver(decode(line, _decoder))
        except Exception as error:
            ending = error
        with self._arrived:
            self.ended = True
            self._arrived.notify_all()
        if self._subscriber.on_end and not self._cancelled:
            self._subscriber.on_end(ending)

    def _deliver(self, news: News) -> None:
        if isinstance(news, Frame):
            if self._subscriber.on_frame:
                self._subscriber.on_frame(news)
            with self._arrived:
                self._serial = news.serial
                self._arrived.notify_all()
        elif self._subscriber.on_event:
            self._subscriber.on_event(*news)
