"""Single files on disk: has one changed, what does it hold, and how to write one whole or not at all."""

import errno
import fcntl
import os
import stat
import unicodedata
from collections.abc import Container, Iterator
from contextlib import contextmanager, nullcontext, suppress

from supervisor.errors import Refused
from supervisor.tree.types import SIZE_CAP

LINK = stat.S_IFLNK
ABSENT = 0  # the stamp of a path with nothing there
OURS = ".kiro/refactor"
TOO_LARGE = f"over the {SIZE_CAP >> 20} MB size cap"
GONE = (FileNotFoundError, NotADirectoryError)


class Unsaved(Exception):
    """A file cannot be saved. The message says why."""


def stamp(info: os.stat_result) -> int:
    """Differs after any write or chmod: a program can put back a file's mtime, but not its ctime."""
    return hash((info.st_ctime_ns, info.st_mtime_ns, info.st_size, info.st_mode, info.st_ino))


def settled_stamp(info: os.stat_result, since: int) -> int | None:
    """The stamp, or None if a write after the time `since` could fall in the same tick of the file system's clock."""
    tick = 20_000_000 if info.st_ctime_ns % 10**9 else 2 * 10**9
    return stamp(info) if info.st_ctime_ns < since - tick else None


def stamp_at(path: str, *, follow: bool = False) -> int:
    try:
        return stamp(os.stat(path, follow_symlinks=follow))
    except OSError:
        return ABSENT


def read_file(path: str, folder: int | None = None) -> tuple[os.stat_result, bytes] | None:
    """A file's status and bytes, or a link's and its target. None if neither is there."""
    try:
        info = os.lstat(path, dir_fd=folder)
        if stat.S_ISLNK(info.st_mode):
            return info, os.fsencode(os.readlink(path, dir_fd=folder))
        if stat.S_ISDIR(info.st_mode):
            return None
        if not stat.S_ISREG(info.st_mode):
            raise Unsaved("not a regular file")
        if info.st_size > SIZE_CAP:
            raise Unsaved(TOO_LARGE)
        handle = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
        try:
            data = os.read(handle, info.st_size + 1)
            while len(data) != info.st_size and (more := os.read(handle, 2**16)):  # it is being written
                data += more
                if len(data) > SIZE_CAP:
                    raise Unsaved(TOO_LARGE)
        finally:
            os.close(handle)
    except GONE:
        return None
    except OSError as error:
        raise Unsaved(unreadable(error)) from None
    return info, data


def unreadable(error: OSError) -> str:
    """Why a path is skipped. If the trouble is ours and not the path's, the whole snapshot fails instead."""
    if error.errno in (errno.EMFILE, errno.ENFILE, errno.ENOMEM):
        raise error
    return f"unreadable: {error.strerror}"


def mode_of(info: os.stat_result) -> int:
    return LINK if stat.S_ISLNK(info.st_mode) else info.st_mode


def flush_to_drive(handle: int) -> None:
    """On macOS `fsync` stops at the drive's cache. Some file systems there refuse the call that does not."""
    if full := getattr(fcntl, "F_FULLFSYNC", 0):
        with suppress(OSError):
            fcntl.fcntl(handle, full)
            return
    os.fsync(handle)


def flush_path(path: str) -> None:
    """A file's bytes, or a folder's names."""
    with suppress(*GONE):
        handle = os.open(path, os.O_RDONLY)
        try:
            with suppress(OSError) if os.path.isdir(path) else nullcontext():  # not every file system flushes a folder
                flush_to_drive(handle)
        finally:
            os.close(handle)


def same_name(path: str) -> str:
    """Equal for two spellings that some file systems take for one name, as macOS does with case and accents."""
    return unicodedata.normalize("NFD", path.casefold())


def write_all(handle: int, data: bytes | bytearray) -> None:
    view = memoryview(data)
    while view:
        view = view[os.write(handle, view) :]


def write_whole(path: str, data: bytes | bytearray, scratch: str, *, sync: bool = False) -> None:
    """Replaces `path` in one step, by way of the folder `scratch`."""
    draft = os.path.join(scratch, os.urandom(8).hex())
    try:
        handle = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        try:
            write_all(handle, data)
            if sync:
                flush_to_drive(handle)
        finally:
            os.close(handle)
        try:
            os.replace(draft, path)
        except FileNotFoundError:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            os.replace(draft, path)
    except OSError:
        with suppress(OSError):
            os.unlink(draft)
        raise


def names_in(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except GONE:
        return []


def size_of(top: str) -> int:
    total = 0
    for folder, _, names in os.walk(top):
        for name in names:
            with suppress(*GONE):
                total += os.lstat(os.path.join(folder, name)).st_size
    return total


def parents(path: str) -> Iterator[str]:
    """The folders above a path, innermost first, without the root."""
    while path := path.rpartition("/")[0]:
        yield path


def covering(paths: Container[str], path: str) -> str | None:
    """Which of `paths` is this one, or a folder above it."""
    return path if path in paths else next((folder for folder in parents(path) if folder in paths), None)


@contextmanager
def refusing(what: str, hint: str = "") -> Iterator[None]:
    """Turns a failure of the disk into an error for a person."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            hint = f"free some disk space; {hint or '`supervisor gc` may help'}"
        raise Refused(f"{what}: {error.strerror or error}", hint) from error
