"""One engine per working tree. The kernel drops the lock when its holder dies, so it is never stale."""

import fcntl
import os

from supervisor.errors import Refused, Unreachable
from supervisor.places import Places, first_line


class TreeLock:
    def __init__(self, places: Places) -> None:
        self._places = places
        self._file: int | None = None

    def take(self, role: str) -> bool:
        hint = "it must be writable by you; a sandbox may keep .git read-only"
        try:
            self._places.create()
            file = os.open(self._places.lock, os.O_RDWR | os.O_CREAT, 0o600)
        except Refused as error:
            raise Unreachable(error.cause, hint) from None
        except OSError as error:
            raise Unreachable(f"cannot open {self._places.lock}: {error.strerror}", hint) from None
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

    def holder(self) -> str:
        return first_line(self._places.lock)[:200] or "another process"


def is_held(lock: str) -> bool:
    """It needs no right to write."""
    try:
        with open(lock, "rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except OSError:
        pass
    return False
