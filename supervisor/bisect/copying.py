"""Copies what no snapshot holds, ignored files and git's own, into the scratch copy."""

import ctypes
import errno
import fcntl
import os
import re
import shutil
import stat
from collections.abc import Callable
from contextlib import suppress

from supervisor.disk_space import room_in
from supervisor.places import git_folders, is_linked_worktree

SMALL = 128 * 2**10  # a larger file is not searched for the tree's path
_FICLONE = 0x40049409
_libc = ctypes.CDLL(None)
_GIT_SHARED = ("config", "packed-refs", "shallow", "refs", "reftable", "info")


class Relocation:
    """Replaces the real tree's path by the copy's, as in a virtual environment's scripts and `.pth` files."""

    def __init__(self, root: str, seen_at: str) -> None:
        # macOS reaches /tmp and /var through links, and tools write either spelling.
        self._short = os.fsencode(root[len("/private") :] if root.startswith("/private/") else root)
        either = b"|".join(map(re.escape, (os.fsencode(root), self._short)))
        self._path = re.compile(rb"(?<![\w.])(?:" + either + rb")(?![\w.-])")
        self._seen_at = os.fsencode(seen_at) if seen_at != root else b""

    def in_file(self, data: bytes) -> bytes:
        if not self._seen_at or self._short not in data or b"\0" in data:
            return data
        return self._path.sub(lambda _: self._seen_at, data)

    def in_text(self, text: str) -> str:
        return os.fsdecode(self.in_file(os.fsencode(text)))


class Copier:
    """Nothing is ever linked: a check could write through a link. `tick` is called for each file, and may raise."""

    def __init__(self, scratch: str, relocation: Relocation, tick: Callable[[], None]) -> None:
        self._relocation, self._tick = relocation, tick
        self._room = room_in(scratch)

    def copy(self, source: str, target: str) -> None:
        """Sockets, what cannot be read and what has just gone are left out."""
        self._tick()
        with suppress(FileNotFoundError, PermissionError, NotADirectoryError, FileExistsError):
            info = os.lstat(source)
            if stat.S_ISLNK(info.st_mode):
                os.symlink(self._relocation.in_text(os.readlink(source)), target)
            elif stat.S_ISREG(info.st_mode):
                self._copy_file(source, target, info)
            elif stat.S_ISDIR(info.st_mode) and not is_linked_worktree(source):
                os.mkdir(target, stat.S_IMODE(info.st_mode) | 0o700)
                for name in os.listdir(source):
                    self.copy(f"{source}/{name}", f"{target}/{name}")

    def copy_git(self, root: str, copy: str, seen_at: str, objects: str) -> None:
        """A repository of the copy's own, which borrows the real one's objects. A test's `git tag` stays in it."""
        (own, common), folder = git_folders(root), os.path.join(copy, ".git")
        os.makedirs(f"{folder}/objects/info")
        for name in _GIT_SHARED:
            self.copy(os.path.realpath(f"{common}/{name}"), f"{folder}/{name}")
        for name in os.listdir(own):
            if name in ("HEAD", "index") or name.startswith("sharedindex."):
                self.copy(os.path.realpath(f"{own}/{name}"), f"{folder}/{name}")
        with open(f"{folder}/objects/info/alternates", "wb") as file:
            file.write(os.fsencode(objects) + b"\n")
        quoted = os.fsencode(seen_at.replace("\\", "\\\\").replace('"', '\\"'))
        with open(f"{folder}/config", "ab") as file:
            file.write(b'\n[core]\nbare = false\nfsmonitor = false\nworktree = "%s"\n' % quoted)

    def take_room(self, size: int) -> None:
        self._room -= size
        if self._room < 0:
            raise OSError(errno.ENOSPC, "the disk is nearly full")

    def _copy_file(self, source: str, target: str, info: os.stat_result) -> None:
        if info.st_size <= SMALL:
            self.take_room(info.st_size)
            with open(source, "rb", buffering=0) as old, open(target, "xb") as new:
                new.write(self._relocation.in_file(old.readall()))
        elif not _cloned(source, target):
            self.take_room(info.st_size)
            shutil.copyfile(source, target)
        os.chmod(target, stat.S_IMODE(info.st_mode) & 0o777)
        os.utime(target, ns=(info.st_atime_ns, info.st_mtime_ns))  # build tools go by it


def _cloned(source: str, target: str) -> bool:
    """A clone shares the disk's blocks until one side is written. APFS, Btrfs and XFS make them."""
    if clonefile := getattr(_libc, "clonefile", None):
        return bool(clonefile(os.fsencode(source), os.fsencode(target), 0) == 0)
    with open(source, "rb") as old, open(target, "xb") as new, suppress(OSError):
        fcntl.ioctl(new, _FICLONE, old.fileno())
        return True
    return False
