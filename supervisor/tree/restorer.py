"""The only code that writes to the working tree.

A file is never overwritten. It is renamed aside, read there, and saved if it is not what the plan expected; its
replacement then takes the name only if that is still free. Folders are opened one by one, never through a link.
"""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from msgspec.structs import replace

from supervisor.errors import Refused
from supervisor.progress import progress
from supervisor.text import show_path
from supervisor.tree.disk import Unsaved, mode_of, parents, read_file, same_name
from supervisor.tree.git import ObjectReader
from supervisor.tree.listing import ASIDE
from supervisor.tree.manifest import Manifests
from supervisor.tree.objects import object_id
from supervisor.tree.restore_log import RestoreLog, RestoreRecord
from supervisor.tree.safe_writes import FOLDER, create, exists, make_folder, move_if_free, remove_empty
from supervisor.tree.shadow import Shadow
from supervisor.tree.types import FileSwap, SavedFile

_NO_FOLDER = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)
_TRIES = 20  # against a program that keeps making the file again


class Restorer:
    def __init__(self, shadow: Shadow, manifests: Manifests, restore_log: RestoreLog, record: RestoreRecord) -> None:
        self._shadow, self._manifests, self._restore_log, self._record = shadow, manifests, restore_log, record
        self._writer = shadow.writer(urgent=True)
        self._numbers = {swap.path: number for number, swap in enumerate(record.swaps)}

    def run(self, swaps: list[FileSwap]) -> None:
        folders = self._manifests.load(self._record.after).notes.folders
        for swap in swaps:
            progress()
            if swap.before:
                self._writer.sync(swap.before.oid)
        self._restore_log.clear_aside()
        os.makedirs(self._restore_log.aside, exist_ok=True)
        self._restore_log.write(self._record)
        where = ""
        try:
            with self._shadow.git.reader() as reader:
                for swap in _in_order(swaps):
                    progress()
                    where = f" at {show_path(swap.path)}"
                    if not self._take(swap, reader, folders):
                        self._record.kept.append(swap.path)
            where = ""
            self.save_stragglers()
            self._restore_log.write(replace(self._record, done=True))
        except BaseException as error:
            with suppress(OSError, Refused):  # the next start tries again
                self.recover()
            if not isinstance(error, OSError | Refused):
                raise
            cause = error.cause if isinstance(error, Refused) else error.strerror
            raise Refused(f"the restore stopped{where}: {cause}", "nothing is lost: finish it or undo it") from error

    def recover(self) -> None:
        """After an interruption: leaves each path as it was before its swap, or as it should be after it."""
        folders: dict[str, int] = {}
        for oid in (self._record.before, self._record.after):
            with suppress(Refused):  # a damaged snapshot must not keep a file aside
                folders |= self._manifests.load(oid).notes.folders
        for swap in self._record.swaps:
            progress()
            with self._parent(swap.path) as folder:
                if folder is not None:
                    old, new = self._spare_names(swap)
                    if exists(new, folder):
                        os.unlink(new, dir_fd=folder)
                    if exists(old, folder) and not move_if_free(old, os.path.basename(swap.path), folder):
                        with suppress(Unsaved):  # it stays, under its spare name
                            self._retire(swap, folder)
            self._remove_emptied(swap.path, folders)

    def save_stragglers(self) -> None:
        """Saves what a program that had a file open wrote to it after it was moved aside."""
        for swap in self._record.swaps:
            progress()
            with suppress(Unsaved):
                self._save(swap, self._resting_place(swap), None)

    def _take(self, swap: FileSwap, reader: ObjectReader, folders: dict[str, int]) -> bool:
        """False if something that cannot be saved has got in the way since the plan."""
        name, (old, new) = os.path.basename(swap.path), self._spare_names(swap)
        with self._parent(swap.path, folders if swap.after else None) as folder:
            if folder is None:
                return not swap.after
            if swap.after:
                create(new, folder, swap.after, reader.read(swap.after.oid), name)
            taken = False
            for _ in range(_TRIES):
                if not self._vacate(swap, name, folder):
                    break
                taken = not swap.after or move_if_free(new, name, folder)
                if exists(old, folder):
                    self._retire(swap, folder, saved=True)
                if taken:
                    break
            if swap.after and not taken:
                os.unlink(new, dir_fd=folder)
        if taken and not swap.after:
            if swap.path in folders:  # the file had taken an empty folder's place
                with self._parent(f"{swap.path}/", folders):
                    pass
            self._remove_emptied(swap.path, folders)
        return taken

    def _vacate(self, swap: FileSwap, name: str, folder: int) -> bool:
        old = self._spare_names(swap)[0]
        try:
            if stat.S_ISDIR(os.lstat(name, dir_fd=folder).st_mode):
                return bool(swap.after) and remove_empty(name, folder)
            os.rename(name, old, src_dir_fd=folder, dst_dir_fd=folder)
        except FileNotFoundError:
            return True
        with suppress(Unsaved):
            if self._save(swap, old, folder):
                return True
        if not move_if_free(old, name, folder):
            raise OSError(errno.EBUSY, f"it keeps changing, and an earlier version is beside it as {old}")
        return False

    def _save(self, swap: FileSwap, name: str, folder: int | None) -> bool:
        """True once the file's bytes are in the store and in the record."""
        if not (found := read_file(name, folder)):
            return False
        entry = SavedFile(mode_of(found[0]), object_id(self._writer.algorithm, "blob", found[1]))
        late = self._record.late.get(swap.path, [])
        if entry != (late[-1] if late else swap.before):
            self._writer.add("blob", found[1])
            self._writer.flush()
            self._writer.sync(entry.oid)
            self._record.late[swap.path] = [*late, entry]
            self._restore_log.write(self._record)
        return True

    def _retire(self, swap: FileSwap, folder: int, *, saved: bool = False) -> None:
        """Takes the displaced file out of the tree. It is kept if it can be, as a program may still have it open."""
        old = self._spare_names(swap)[0]
        if saved or self._save(swap, old, folder):
            try:
                os.rename(old, self._resting_place(swap), src_dir_fd=folder)
            except OSError:  # the store is on another file system
                with suppress(Unsaved):
                    self._save(swap, old, folder)
                    os.unlink(old, dir_fd=folder)

    def _remove_emptied(self, path: str, spared: dict[str, int]) -> None:
        for emptied in parents(path):
            if emptied in spared:
                return
            with self._parent(emptied) as folder:
                try:
                    if folder is not None:
                        os.rmdir(os.path.basename(emptied), dir_fd=folder)
                except FileNotFoundError:
                    continue
                except OSError:
                    return

    def _spare_names(self, swap: FileSwap) -> tuple[str, str]:
        stem = f"{ASIDE}{self._record.id}-{self._numbers[swap.path]}"
        return f"{stem}.old", f"{stem}.new"

    def _resting_place(self, swap: FileSwap) -> str:
        return os.path.join(self._restore_log.aside, self._spare_names(swap)[0])

    @contextmanager
    def _parent(self, path: str, modes: dict[str, int] | None = None) -> Iterator[int | None]:
        """The folder that holds `path`, or None if a file or a link is in the way. With `modes`, it is made."""
        folder, reached = self._shadow.places.open_root(), True
        try:
            for above in reversed(list(parents(path))):
                name = os.path.basename(above)
                if modes is not None and not exists(name, folder):
                    make_folder(name, folder, modes.get(above), self._shadow.umask)
                try:
                    folder, outer = os.open(name, FOLDER, dir_fd=folder), folder
                except OSError as error:
                    if error.errno not in _NO_FOLDER:
                        raise
                    reached = False
                    break
                os.close(outer)
            yield folder if reached else None
        finally:
            os.close(folder)


def _in_order(swaps: list[FileSwap]) -> list[FileSwap]:
    """Deletions come last, but for those in a new file's way. A name is in the way under any spelling."""
    written = {same_name(swap.path) for swap in swaps if swap.after}
    needed = written | {folder for path in written for folder in parents(path)}

    def turn(swap: FileSwap) -> int:
        path = same_name(swap.path)
        return 1 if swap.after else 0 if path in needed or not written.isdisjoint(parents(path)) else 2

    return sorted(swaps, key=turn)
