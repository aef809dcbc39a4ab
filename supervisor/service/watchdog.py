"""Tells an engine that is busy from one that hangs, as seen from another thread."""

import time

from supervisor import progress

STALL = 3.0  # seconds in which the engine neither finishes a piece of work nor declares progress
STALL_WHEN_HELD = 8.0  # a busy moment should not undo a halt
LONGEST_WORK = 600.0


class Watchdog:
    def __init__(self) -> None:
        self._beat = self._moved = time.monotonic()
        self._next_within = 0.0

    def watch_this_thread(self) -> None:
        progress.listener.set(self.progress)

    def beat(self) -> None:
        """The engine's thread has finished something."""
        self._beat = self._moved = time.monotonic()
        self._next_within = 0.0

    def progress(self, next_within: float = 0.0) -> None:
        self._moved, self._next_within = time.monotonic(), next_within

    def alive(self, held: bool) -> bool:
        now, patience = time.monotonic(), max(self._next_within, STALL_WHEN_HELD if held else STALL)
        return now - self._moved < patience and now - self._beat < LONGEST_WORK
