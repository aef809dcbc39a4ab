"""Keeps watching from storing every write to a large file, such as a database that a program keeps rewriting."""

import os
import time
from collections.abc import Iterable

SMALL = 128 * 1024  # bytes; such a file is read at each change
BYTES_A_SECOND = 10_000  # so a 10 MB file is read again after a quarter of an hour


class Throttle:
    """A checkpoint reads every file, whatever waits here."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._due: dict[str, float] = {}  # by path, when it may next be read
        self.waiting: set[str] = set()

    def admit(self, changed: Iterable[str] = ()) -> set[str]:
        """Of these and of those that wait, the ones to read now."""
        now = time.monotonic()
        self._due = {path: due for path, due in self._due.items() if due > now}
        self.waiting.update(changed)
        admitted = self.waiting - self._due.keys()
        self.waiting -= admitted
        for path in admitted:
            try:
                size = os.lstat(os.path.join(self._root, path)).st_size
            except OSError:
                continue
            if size > SMALL:
                self._due[path] = now + size / BYTES_A_SECOND
        return admitted
