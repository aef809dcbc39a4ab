"""The connection to one waiting hook: heartbeats while the engine lives, and then one answer."""

import socket
import threading
import time
from collections.abc import Callable

from supervisor import hook

BEAT_EVERY = 0.25


class HookConnection:
    def __init__(self, connection: socket.socket) -> None:
        self.since = self.answered = time.time()
        self.held = self.denied = False
        self.output: bytes | None = None  # once it has its answer
        self._connection = connection
        self._over = threading.Event()
        self._sending = threading.Lock()

    def is_open(self) -> bool:
        return self._send(hook.HEARTBEAT)

    def answer(self, output: bytes = b"", on_sent: Callable[[], None] = lambda: None) -> bool:
        """Returns whether this was the answer that the hook got. With no output, the call goes through.

        `on_sent` is called before any other thread can learn that it is too late.
        """

        def sent() -> None:
            self.output, self.answered = output, time.time()
            on_sent()

        return self._send(hook.ANSWER + output + b"\n", sent)

    def is_over(self, wait: float) -> bool:
        return self._over.wait(wait)

    def _send(self, data: bytes, last: Callable[[], None] | None = None) -> bool:
        with self._sending:
            if self._over.is_set():
                return False
            try:
                self._connection.sendall(data, getattr(socket, "MSG_NOSIGNAL", 0))
            except OSError:
                self._over.set()
                return False
            if last:
                last()
                self._over.set()
            return True
