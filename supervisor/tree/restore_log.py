"""The record of each restore. It is on disk before the first file is touched, so that any start can go on from it."""

import json
import os
import shutil
import time

import msgspec
from msgspec import Struct, field

from supervisor.tree.disk import flush_path, names_in, write_whole
from supervisor.tree.files import Folder
from supervisor.tree.shadow import Shadow
from supervisor.tree.types import FileSwap, Restore, SavedFile

KEPT_RESTORES = 20
KEPT_DAYS = 14


class RestoreRecord(Struct):
    id: str
    label: str
    before: str  # snapshots
    after: str
    swaps: list[FileSwap] = field(name="steps")
    kept: list[str]
    late: dict[str, list[SavedFile]] = field(default_factory=dict)  # what others wrote meanwhile, oldest first
    done: bool = False

    @property
    def restore(self) -> Restore:
        return Restore(self.id, self.label, tuple(self.finished()), tuple(sorted(self.kept)), tuple(sorted(self.late)))

    def finished(self) -> dict[str, SavedFile | None]:
        """What each path holds when the restore is complete."""
        kept = set(self.kept)
        return {swap.path: swap.after for swap in self.swaps if swap.path not in kept}

    def undone(self) -> dict[str, SavedFile | None]:
        """What each path held when the restore reached it."""
        kept = set(self.kept)
        found = {swap.path: swap.before for swap in self.swaps if swap.path not in kept}
        return found | {path: versions[-1] for path, versions in self.late.items()}


class RestoreLog:
    def __init__(self, shadow: Shadow) -> None:
        self._shadow = shadow
        self._folder = os.path.join(shadow.places.own, "restores")
        self.aside = os.path.join(shadow.places.own, "aside")  # the files that the last restore displaced

    def next_id(self) -> str:
        return f"{int(max(self._ids(), default=0)) + 1:06}"

    def is_damaged(self) -> bool:
        return bool(self._ids()) and self.last() is None

    def last(self) -> RestoreRecord | None:
        """None if there is none, or it is damaged. The one before must not pass for the last."""
        if not (ids := self._ids()):
            return None
        path = os.path.join(self._folder, ids[-1])
        try:
            with open(path, "rb") as file:
                record = msgspec.convert(json.load(file), RestoreRecord)
        except ValueError:
            return None
        return record

    def write(self, record: RestoreRecord) -> None:
        """Also holds every object that the record names."""
        writer = self._shadow.writer(urgent=True)
        # Each version by its id, as some are in neither snapshot; late ones by name too, for a person to find.
        files = {f"late/{n}/{path}": entry for path, late in record.late.items() for n, entry in enumerate(late, 1)}
        versions = [*files.values(), *(entry for swap in record.swaps for entry in swap[1:] if entry)]
        files |= {f"versions/{entry.oid}": entry for entry in versions}
        root = Folder({"before": Folder(oid=record.before), "after": Folder(oid=record.after)}).edited(files)
        oid = root.write(writer)
        writer.flush()
        self._shadow.hold(f"restores/{record.id}", oid)
        text = json.dumps(msgspec.to_builtins(record)).encode()
        write_whole(os.path.join(self._folder, record.id), text, self._shadow.scratch, sync=True)
        if not record.done:
            flush_path(self._folder)

    def clear_aside(self) -> None:
        shutil.rmtree(self.aside, ignore_errors=True)

    def prune(self) -> None:
        self.clear_aside()
        for name in self._ids()[:-KEPT_RESTORES]:
            path = os.path.join(self._folder, name)
            if os.path.getmtime(path) < time.time() - KEPT_DAYS * 86400:
                self._shadow.release(f"restores/{name}")
                os.unlink(path)

    def _ids(self) -> list[str]:
        return [name for name in names_in(self._folder) if name.isascii() and name.isdigit()]
