"""Whole lines from a file that may be growing, compressed, or hold a line too long to keep."""

import io
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from supervisor.errors import BadInput
from supervisor.text import show_path

STRETCH = 1024 * 1024
LONGEST = 32 * 1024 * 1024
_ZSTD = b"\x28\xb5\x2f\xfd"


def unreadable(path: Path, cause: str, hint: str = "name a session log of a supported agent") -> BadInput:
    return BadInput(f"{show_path(str(path))} {cause}", hint)


def signature(path: Path) -> tuple[int, int, int] | None:
    """Changes when the file does: its inode, size and time. None while it does not exist."""
    try:
        found = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise unreadable(path, f"cannot be read: {error.strerror}", "check the path and its permissions") from None
    if not stat.S_ISREG(found.st_mode):
        raise unreadable(path, "is a folder" if stat.S_ISDIR(found.st_mode) else "is not a regular file")
    return found.st_ino, found.st_size, found.st_mtime_ns


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    try:
        with open(path, "rb") as file:
            yield file
    except OSError as error:
        raise unreadable(path, f"cannot be read: {error.strerror}", "check its permissions") from None


def is_compressed(file: IO[bytes]) -> bool:
    return os.pread(file.fileno(), 4, 0) == _ZSTD


def unpacked(path: Path) -> IO[bytes]:
    """The text of a zstd file, from its start."""
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    class Text(io.RawIOBase):
        def __init__(self) -> None:
            self._frames = zstd.ZstdFile(_Reopened(path))

        def readable(self) -> bool:
            return True

        def readinto(self, buffer: memoryview, /) -> int:  # type: ignore[override]
            try:
                return self._frames.readinto1(buffer)
            except EOFError:
                return 0  # the rest is not written yet
            except zstd.ZstdError:
                raise unreadable(path, "is a damaged zstd file", "test it with zstd -t") from None

    return io.BufferedReader(Text(), 64 * 1024)


class _Reopened(io.RawIOBase):
    """Opens the file for each read, so that a source holds no descriptor between two."""

    def __init__(self, path: Path) -> None:
        self._path, self._taken = path, 0

    def read(self, size: int = -1, /) -> bytes:
        with open(self._path, "rb") as file:
            data = os.pread(file.fileno(), size, self._taken)
        self._taken += len(data)
        return data


def next_lines(file: IO[bytes], final: bool, size: int = STRETCH) -> tuple[list[bytes | None], int, bool]:
    """About `size` bytes of whole lines with their ends, how many bytes they took, and whether there may be more.

    None stands for a line that is too long.
    """
    data = file.read(size)
    more = len(data) == size
    lines: list[bytes | None] = []
    lines += io.BytesIO(data)  # several times quicker than `split`
    last = (lines.pop() or b"") if data and not data.endswith(b"\n") else b""
    taken = len(data) - len(last)
    if last and more:
        last += file.readline(LONGEST)
    length, too_long = len(last), len(last) > LONGEST
    while too_long and not last.endswith(b"\n") and (last := file.readline(STRETCH)):
        length += len(last)
    if length and (final or last.endswith(b"\n")):
        lines.append(None if too_long else last)
        return lines, taken + length, more
    return lines, taken, more and not length
