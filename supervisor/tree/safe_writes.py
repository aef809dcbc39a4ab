"""The moves that a restore is made of. Each works on one name in an open folder, and none replaces anything."""

import os
import stat
from contextlib import suppress

from supervisor.tree.disk import GONE, LINK, write_all
from supervisor.tree.types import SavedFile

FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


def _status(name: str, folder: int) -> os.stat_result | None:
    try:
        return os.lstat(name, dir_fd=folder)
    except GONE:
        return None


def exists(name: str, folder: int) -> bool:
    return _status(name, folder) is not None


def create(name: str, folder: int, entry: SavedFile, data: bytes, replaces: str) -> None:
    if entry.mode == LINK:
        os.symlink(data, name, dir_fd=folder)
        return
    handle = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder)
    try:
        write_all(handle, data)
        old, new = _status(replaces, folder), os.fstat(handle)
        if old and (old.st_size, int(old.st_mtime)) == (new.st_size, int(new.st_mtime)):
            # Python's bytecode cache, for one, would take it for the file that it replaces.
            os.utime(handle, (new.st_atime, int(new.st_mtime) + 1))
        _adopt(handle, old, folder, stat.S_IMODE(entry.mode))
    finally:
        os.close(handle)


def make_folder(name: str, folder: int, mode: int | None, umask: int) -> None:
    """Its owner can always write to it, or the files could not go in."""
    mode = None if mode is None else mode | stat.S_IRWXU
    with suppress(FileExistsError):
        os.mkdir(name, 0o777 & ~umask if mode is None else mode, dir_fd=folder)
        handle = os.open(name, FOLDER, dir_fd=folder)
        try:
            _adopt(handle, None, folder, mode)
        finally:
            os.close(handle)


def _adopt(handle: int, replaced: os.stat_result | None, folder: int, mode: int | None) -> None:
    """Sets permissions and owner, where the mount has any: a restore by root must not take files from their owner."""
    if owner := replaced or (os.fstat(folder) if os.geteuid() == 0 else None):
        with suppress(OSError):
            os.fchown(handle, owner.st_uid, owner.st_gid)
    if mode is not None:
        with suppress(PermissionError):
            os.fchmod(handle, mode)


def move_if_free(source: str, name: str, folder: int) -> bool:
    """A rename that never replaces anything: making a hard link fails if the name is taken."""
    try:
        os.link(source, name, src_dir_fd=folder, dst_dir_fd=folder, follow_symlinks=False)
    except FileExistsError:
        return False
    except (OSError, NotImplementedError):  # no hard links here
        if exists(name, folder):
            return False
        os.rename(source, name, src_dir_fd=folder, dst_dir_fd=folder)
    else:
        os.unlink(source, dir_fd=folder)
    return True


def remove_empty(name: str, folder: int) -> bool:
    """Removes a folder that holds nothing but folders."""
    try:
        for _, inner, _, handle in os.fwalk(name, topdown=False, dir_fd=folder):
            for each in inner:
                os.rmdir(each, dir_fd=handle)
        os.rmdir(name, dir_fd=folder)
    except OSError:
        return False
    return True
