"""The only code that writes to the working tree.

A file is never overwritten. It is renamed aside, read there, and saved if it is not what the plan expected; its
replacement then takes the name only if that is still free. Folders are opened one by one, never through a link.
"""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from supervisor.tree.disk import GONE, LINK, Unsaved, mode_of, parents, read_file, write_all
from supervisor.tree.git import Reader
from supervisor.tree.ledger import Ledger, Record
from supervisor.tree.objects import object_id
from supervisor.tree.shadow import Shadow
from supervisor.tree.survey import ASIDE
from supervisor.tree.types import Entry, Step

_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_NO_FOLDER = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)
_TRIES = 20  # against a program that keeps making the file again


class Restorer:
    def __init__(self, shadow: Shadow, ledger: Ledger, record: Record) -> None:
        self._shadow, self._ledger, self._record = shadow, ledger, record
        self._root = shadow.places.root
        self._writer = shadow.writer()
        self._numbers = {step.path: number for number, step in enumerate(record.steps)}

    def run(self, steps: list[Step], folders: dict[str, int]) -> None:
        """`folders` has the permissions of the target's empty and unusual folders."""
        for step in steps:
            if step.before:
                self._writer.sync(step.before.oid)
        self._ledger.clear_aside()
        os.makedirs(self._ledger.aside, exist_ok=True)
        self._ledger.write(self._record)
        with self._shadow.git.reader() as reader:
            for step in _in_order(steps):
                if not self._take(step, reader, folders):
                    self._record.kept.append(step.path)
        self.save_stragglers()
        self._record.done = True
        self._ledger.write(self._record)

    def recover(self) -> None:
        """After an interruption: leaves each path as it was before its step, or as it should be after it."""
        for step in self._record.steps:
            with self._parent(step.path) as folder:
                if folder is None:
                    continue
                old, new = self._spare_names(step)
                with suppress(FileNotFoundError):
                    os.unlink(new, dir_fd=folder)
                if _exists(old, folder) and not _move_if_free(old, os.path.basename(step.path), folder):
                    with suppress(Unsaved):  # it stays, under its spare name
                        self._retire(step, folder)

    def save_stragglers(self) -> None:
        """Saves what a program that had a file open wrote to it after it was moved aside."""
        for step in self._record.steps:
            with suppress(Unsaved):
                self._save(step, self._resting_place(step), None)

    def _take(self, step: Step, reader: Reader, folders: dict[str, int]) -> bool:
        """False if something that cannot be saved has got in the way since the plan."""
        name, (old, new) = os.path.basename(step.path), self._spare_names(step)
        with self._parent(step.path, folders if step.after else None) as folder:
            if folder is None:
                return not step.after
            if step.after:
                _write(new, folder, step.after, reader.read(step.after.oid), name)
            taken = False
            for _ in range(_TRIES):
                if not self._vacate(step, name, folder):
                    break
                taken = not step.after or _move_if_free(new, name, folder)
                if _exists(old, folder):
                    self._retire(step, folder, saved=True)
                if taken:
                    break
            if step.after and not taken:
                os.unlink(new, dir_fd=folder)
        if taken and not step.after:
            self._tidy(step.path, folders)
        return taken

    def _vacate(self, step: Step, name: str, folder: int) -> bool:
        old = self._spare_names(step)[0]
        try:
            if stat.S_ISDIR(os.lstat(name, dir_fd=folder).st_mode):
                return bool(step.after) and _remove_empty(name, folder)
            os.rename(name, old, src_dir_fd=folder, dst_dir_fd=folder)
        except FileNotFoundError:
            return True
        with suppress(Unsaved):
            if self._save(step, old, folder):
                return True
        if not _move_if_free(old, name, folder):
            raise OSError(errno.EBUSY, f"{step.path} keeps changing; an earlier version is beside it, as {old}")
        return False

    def _save(self, step: Step, name: str, folder: int | None) -> bool:
        """True once the file's bytes are in the store and in the record."""
        if not (found := read_file(name, folder)):
            return False
        entry = Entry(mode_of(found[0]), object_id(self._writer.algorithm, "blob", found[1]))
        late = self._record.late.get(step.path, [])
        if entry != (late[-1] if late else step.before):
            self._writer.add("blob", found[1])
            self._writer.flush()
            self._writer.sync(entry.oid)
            self._record.late[step.path] = [*late, entry]
            self._ledger.write(self._record)
        return True

    def _retire(self, step: Step, folder: int, *, saved: bool = False) -> None:
        """Takes the displaced file out of the tree. It is kept if it can be, as a program may still have it open."""
        old = self._spare_names(step)[0]
        if saved or self._save(step, old, folder):
            try:
                os.rename(old, self._resting_place(step), src_dir_fd=folder)
            except OSError:  # the store is on another file system
                with suppress(Unsaved):
                    self._save(step, old, folder)
                    os.unlink(old, dir_fd=folder)

    def _tidy(self, path: str, folders: dict[str, int]) -> None:
        """Leaves the empty folders around a deleted file as the target had them."""
        if path in folders:
            with self._parent(f"{path}/", folders):
                return
        for emptied in parents(path):
            with self._parent(emptied) as folder:
                if folder is None or emptied in folders:
                    return
                try:
                    os.rmdir(os.path.basename(emptied), dir_fd=folder)
                except OSError:
                    return

    def _spare_names(self, step: Step) -> tuple[str, str]:
        stem = f"{ASIDE}{self._record.id}-{self._numbers[step.path]}"
        return f"{stem}.old", f"{stem}.new"

    def _resting_place(self, step: Step) -> str:
        return os.path.join(self._ledger.aside, self._spare_names(step)[0])

    @contextmanager
    def _parent(self, path: str, create: dict[str, int] | None = None) -> Iterator[int | None]:
        """The folder that holds `path`, or None if a file or a link stands for a part of it."""
        folder, reached = os.open(self._root, _FOLDER), True
        try:
            for above in reversed(list(parents(path))):
                name = os.path.basename(above)
                made = create is not None and not _exists(name, folder)
                if made:
                    with suppress(FileExistsError):
                        os.mkdir(name, 0o700 if above in (create or ()) else 0o777 & ~self._shadow.umask, dir_fd=folder)
                try:
                    folder, outer = os.open(name, _FOLDER, dir_fd=folder), folder
                except OSError as error:
                    if error.errno not in _NO_FOLDER:
                        raise
                    reached = False
                    break
                os.close(outer)
                if made and create and above in create:
                    os.fchmod(folder, create[above] | 0o700)
            yield folder if reached else None
        finally:
            os.close(folder)


def _in_order(steps: list[Step]) -> list[Step]:
    """Deletions come last, but for those in a new file's way. Case is folded, as some file systems do."""
    written = {step.path.casefold() for step in steps if step.after}
    needed = written | {folder for path in written for folder in parents(path)}

    def turn(step: Step) -> int:
        path = step.path.casefold()
        return 1 if step.after else 0 if path in needed or not written.isdisjoint(parents(path)) else 2

    return sorted(steps, key=turn)


def _exists(name: str, folder: int) -> bool:
    try:
        os.lstat(name, dir_fd=folder)
    except GONE:
        return False
    return True


def _write(name: str, folder: int, entry: Entry, data: bytes, replaces: str) -> None:
    if entry.mode == LINK:
        os.symlink(data, name, dir_fd=folder)
        return
    handle = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder)
    try:
        write_all(handle, data)
        with suppress(OSError):  # so that a restore by root does not take the file from its owner
            owner = os.lstat(replaces, dir_fd=folder) if _exists(replaces, folder) else None
            if owner or os.geteuid() == 0:
                owner = owner or os.fstat(folder)
                os.fchown(handle, owner.st_uid, owner.st_gid)
        with suppress(PermissionError):  # some mounts have no permissions to set
            os.fchmod(handle, stat.S_IMODE(entry.mode))
    finally:
        os.close(handle)


def _move_if_free(source: str, name: str, folder: int) -> bool:
    """A rename that never replaces anything: making a hard link fails if the name is taken."""
    try:
        os.link(source, name, src_dir_fd=folder, dst_dir_fd=folder, follow_symlinks=False)
    except FileExistsError:
        return False
    except (OSError, NotImplementedError):  # no hard links here
        if _exists(name, folder):
            return False
        os.rename(source, name, src_dir_fd=folder, dst_dir_fd=folder)
    else:
        os.unlink(source, dir_fd=folder)
    return True


def _remove_empty(name: str, folder: int) -> bool:
    """Removes a folder that holds nothing but folders."""
    try:
        for _, inner, _, handle in os.fwalk(name, topdown=False, dir_fd=folder):
            for each in inner:
                os.rmdir(each, dir_fd=handle)
        os.rmdir(name, dir_fd=folder)
    except OSError:
        return False
    return True
