"""A set of saved files, in memory. An edit gives a new set that shares every folder it did not touch."""

import os
import stat
from collections.abc import Iterator, Mapping

from msgspec import Struct, field

from supervisor.tree.disk import LINK
from supervisor.tree.objects import Writer
from supervisor.tree.types import SavedFile

Edits = Mapping[str, SavedFile | None]


def git_mode(mode: int) -> int:
    return LINK if mode == LINK else 0o100755 if mode & stat.S_IXUSR else 0o100644


def usual_mode(mode: int, umask: int) -> int:
    """What a file of this git mode gets when nothing more is known."""
    return LINK if mode == LINK else stat.S_IFREG | (0o777 if mode & stat.S_IXUSR else 0o666) & ~umask


class Folder(Struct):
    entries: dict[str, "SavedFile | Folder"] = field(default_factory=dict)
    oid: str = ""  # once written

    def edited(self, edits: Edits) -> "Folder":
        entries = dict(self.entries)
        below: dict[str, dict[str, SavedFile | None]] = {}
        for path, entry in edits.items():
            name, _, rest = path.partition("/")
            if rest:
                below.setdefault(name, {})[rest] = entry
            elif entry:
                entries[name] = entry
            elif isinstance(entries.get(name), SavedFile):
                del entries[name]
        for name, inner in below.items():
            old = entries.get(name)
            new = (old if isinstance(old, Folder) else Folder()).edited(inner)
            if new.entries:
                entries[name] = new
            elif isinstance(old, Folder):
                del entries[name]
        return Folder(entries)

    def write(self, writer: Writer) -> str:
        if not self.oid:
            rows = []
            for name, item in self.entries.items():
                raw = os.fsencode(name)
                if isinstance(item, Folder):
                    rows.append((raw + b"/", b"40000 %b\0%b" % (raw, bytes.fromhex(item.write(writer)))))
                else:
                    rows.append((raw, b"%o %b\0%b" % (git_mode(item.mode), raw, bytes.fromhex(item.oid))))
            self.oid = writer.add("tree", b"".join(row for _, row in sorted(rows)))
        return self.oid

    def walk(self, prefix: str = "") -> Iterator[tuple[str, SavedFile]]:
        for name, item in self.entries.items():
            if isinstance(item, Folder):
                yield from item.walk(f"{prefix}{name}/")
            else:
                yield prefix + name, item


class SavedFiles(Struct, frozen=True):
    umask: int
    root: Folder = field(default_factory=Folder)
    modes: dict[str, int] = field(default_factory=dict)  # the permissions that git's two modes cannot say

    def find(self, path: str) -> SavedFile | Folder | None:
        item: SavedFile | Folder | None = self.root
        for name in path.split("/"):
            item = item.entries.get(name) if isinstance(item, Folder) else None
        return item

    def get(self, path: str) -> SavedFile | None:
        item = self.find(path)
        return item if isinstance(item, SavedFile) else None

    def edited(self, edits: Edits) -> "SavedFiles":
        if not edits:
            return self
        modes = dict(self.modes)
        for path, entry in edits.items():
            if entry and entry.mode != usual_mode(entry.mode, self.umask):
                modes[path] = entry.mode
            else:
                modes.pop(path, None)
        return SavedFiles(self.umask, self.root.edited(edits), modes)
