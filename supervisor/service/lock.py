"""One engine per working tree. The kernel drops the lock when its holder dies, so it is never stale."""

import fcntl
import os

from supervisor.errors import Refused
from supervisor.places import Places


class TreeLock:
    def __init__(self, places: Places) -> None:
        self._places = places
        self._file: int | None = None

    def take(self, role: str) -> bool:
        self._places.create()
        try:
            file = os.open(self._places.lock, os.O_RDWR | os.O_CREAT, 0o600)
        except OSError as error:
            raise Refused(f"cannot open {self._places.lock}: {error.strerror}", "it must be writable by you") from None
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(file)
            return False
        self._file = file
        terminal = f" on {os.ttyname(0)}" if os.isatty(0) else ""
        try:
            os.ftruncate(file, 0)
            os.write(file, f"{role}, process {os.getpid()}{terminal}".encode())
        except OSError:
            pass  # on a full disk the lock still holds, and only its holder's name is missing
        return True

    def release(self) -> None:
        if self._file is not None:
            os.close(self._file)
            self._file = None

    def held(self) -> Refused:
        with open(self._places.lock, errors="replace") as file:
            holder = file.read(200) or "another process"
        return Refused(f"this tree is already supervised by {holder}", "use that one, or `supervisor status`")
