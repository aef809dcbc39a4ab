"""Tells an engine that is busy from one that hangs, as seen from another thread."""

import sys
import threading
import time
import traceback
from types import FrameType

STALL = 3.0  # seconds in which the engine finishes no piece of work
STALL_WHEN_HELD = 8.0  # a busy moment should not undo a halt
STALL_IN_TREE = 10.0  # the same for a checkpoint or a restore that stands still, as it does while git runs
LONGEST_IN_TREE = 600.0


class Watchdog:
    def __init__(self, thread: threading.Thread) -> None:
        self._thread = thread
        self._beat = self._moved = self._in_tree = time.monotonic()
        self._place: tuple[FrameType, int] | None = None

    def beat(self) -> None:
        """The engine's thread has finished something."""
        self._beat = time.monotonic()

    def alive(self, held: bool) -> bool:
        now, frame = time.monotonic(), sys._current_frames().get(self._thread.ident or 0)
        if frame is None:
            return False
        # Work on the tree takes as long as the tree is large, so there it is enough that the thread moves.
        stack = [outer for outer, _ in traceback.walk_stack(frame)]
        if inner := next((f for f in stack if f.f_globals.get("__name__", "").startswith("supervisor.tree.")), None):
            if (place := (inner, inner.f_lasti)) != self._place:
                self._place, self._moved = place, now
            self._in_tree = now
            return now - self._moved < STALL_IN_TREE and now - self._beat < LONGEST_IN_TREE
        self._place = None
        return now - max(self._beat, self._in_tree) < (STALL_WHEN_HELD if held else STALL)
