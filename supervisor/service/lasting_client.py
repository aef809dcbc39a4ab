"""The client for whatever stays open. It joins the tree's supervisor; if there is none, or that one ends, it is one."""

import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar, cast

import msgspec

from supervisor.errors import Busy, NotRunning
from supervisor.places import Places
from supervisor.service.client import Client, Subscriber
from supervisor.service.host import Host, Neighbours
from supervisor.service.socket_client import SocketClient, is_running

T = TypeVar("T")


class LastingClient(Client):
    """`open`, `start`, and at last `close`. A subscriber hears of an end only when it could not be made good."""

    def __init__(
        self, places: Places, role: str, log: Path | None = None, neighbours: Neighbours | None = None
    ) -> None:
        super().__init__(places)
        self.host: Host | None = None
        self._role, self._log, self._neighbours = role, log, neighbours
        self._inner: Client | None = None
        self._subscriptions: dict[Subscriber, Callable[[], None]] = {}
        self._in_front, self.started, self._closed = True, False, False
        self._lock = threading.RLock()

    def open(self) -> None:
        """Raises what keeps this tree from being supervised."""
        with self._lock:
            try:
                self.host = Host(self.places, self._log, role=self._role, neighbours=self._neighbours)
            except Busy:
                # The one that runs follows other logs than one that is named.
                if self._log or not is_running(self.places):
                    raise
                self._inner = SocketClient(self.places)
            else:
                self._inner, self.host.in_front = self.host.client, self._in_front
                self.host.on_moved = self._on_moved

    def start(self) -> None:
        with self._lock:
            if self.host and not self._closed:
                self.host.start()
            self.started = True

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for cancel in self._subscriptions.values():
                cancel()
            if self.host:
                self.host.stop()
                self.host = None

    def show(self, in_front: bool) -> None:
        self._in_front = in_front
        if (host := self.host) and host.in_front != in_front:
            host.in_front = in_front
            host.wake()

    def subscribe(self, subscriber: Subscriber) -> Callable[[], None]:
        with self._lock:
            self._subscriptions[subscriber] = lambda: None
            try:
                self._relay_to(subscriber)
            except NotRunning:
                self._take_over(self._inner)
        return lambda: self._subscriptions.pop(subscriber, lambda: None)()

    def _on_moved(self, places: Places) -> None:
        self.places = places

    def _relay_to(self, subscriber: Subscriber) -> None:
        inner = self._inner

        def on_end(error: BaseException) -> None:
            if isinstance(inner, SocketClient) and isinstance(error, NotRunning):
                try:
                    self._take_over(inner)
                    return
                except Exception as failure:
                    error = failure
            if subscriber.on_end and not self._closed:
                subscriber.on_end(error)

        if inner:
            relay = Subscriber(subscriber.on_frame, subscriber.on_event, on_end, subscriber.attends)
            self._subscriptions[subscriber] = inner.subscribe(relay)

    def _take_over(self, ended: Client | None) -> None:
        """Or joins whichever was quicker to."""
        with self._lock:
            while self._inner is ended and not self._closed:
                self.open()
                ended = self._inner
                with suppress(NotRunning):
                    for subscriber, cancel in list(self._subscriptions.items()):
                        cancel()
                        self._relay_to(subscriber)
                    if self.started:
                        self.start()
                    return

    def _send(self, command: str, /, **arguments: object) -> object:
        inner = self._inner
        assert inner, "it is not open"
        try:
            return inner._send(command, **arguments)
        except NotRunning:
            if self.host and inner is self.host.client:
                raise
        self._take_over(inner)
        assert self._inner
        self._inner.catch_up()
        return self._inner._send(command, **arguments)

    def _typed(self, kind: type[T], sent: object) -> T:
        return msgspec.convert(sent, kind) if isinstance(sent, dict | list) else cast(T, sent)
