"""The connection to one waiting hook: heartbeats while the engine lives, and then one answer."""

import socket
import threading
import time
from collections.abc import Callable

from supervisor import hook

BEAT_EVERY = 0.25


class HookConnection:
    def __init__(self, connection: socket.socket) -> None:
        self.since = time.time()
        self.held = False
        self._connection = connection
        self._over = threading.Event()
        self._sending = threading.Lock()

    def is_open(self) -> bool:
        return self._send(hook.HEARTBEAT)

    def answer(self, output: bytes = b"") -> bool:
        """Returns whether the hook was still there. With no output, the call goes through."""
        return self._send(hook.ANSWER + output + b"\n", last=True)

    def wait(self, engine_lives: Callable[[bool], bool]) -> None:
        """On the connection's own thread, until it is over."""
        while not self._over.wait(BEAT_EVERY):
            if engine_lives(self.held):
                self.is_open()
            else:
                self.answer()

    def _send(self, data: bytes, last: bool = False) -> bool:
        with self._sending:
            if self._over.is_set():
                return False
            try:
                self._connection.sendall(data, getattr(socket, "MSG_NOSIGNAL", 0))
            except OSError:
                self._over.set()
                return False
            if last:
                self._over.set()
            return True
