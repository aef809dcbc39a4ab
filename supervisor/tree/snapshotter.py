"""Saves the working tree. It remembers each file's stamp, so that only files that changed are read."""

import json
import os
import time
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress

from msgspec.structs import replace

from supervisor.progress import progress
from supervisor.tree.disk import Unsaved, mode_of, read_file, settled_stamp, stamp, stamp_at, write_whole
from supervisor.tree.files import SavedFiles
from supervisor.tree.listing import FolderListing, TreeListing
from supervisor.tree.manifest import Manifest, Manifests, Notes
from supervisor.tree.objects import object_id
from supervisor.tree.repo import Repo
from supervisor.tree.shadow import Shadow
from supervisor.tree.types import SavedFile

OnCount = Callable[[int, int], None]  # how many files are read, and of how many
Stamps = dict[str, int | None]  # by name; None for a file that must be read again
_MOST_TIMED = 100  # files in one update; each takes a second look, to see that it held still while it was read
_WORTH_SAVING = 200  # files read since the index was last written to disk


class Snapshotter:
    def __init__(self, shadow: Shadow, manifests: Manifests) -> None:
        self._shadow, self._manifests = shadow, manifests
        self._root = shadow.places.root
        self._path = os.path.join(shadow.places.own, "index.json")
        self._repo = Repo(shadow.places)
        self.listing = TreeListing(self._root)
        self.files = SavedFiles(shadow.umask)
        self.latest: Manifest | None = None
        self._stamps: dict[str, Stamps] = {}
        self._skipped: dict[str, str] = {}
        self._unsaved = 0
        self.times: dict[str, float] = {}  # for files that the last update read, when they had changed
        self.written = 0  # bytes, in all
        self._load()

    def update(self, hints: Collection[str] = (), full: bool = True, on_count: OnCount | None = None) -> Manifest:
        """Nothing is remembered until all is stored, so a failure or a cancellation leaves the index sound."""
        head = self._repo.head()
        if in_place := not full and self._are_rewritten(hints):
            stamps, gone, stale = self._just(hints)
        else:
            self.listing.refresh()
            stamps, gone, stale = self._compare(hints, full)
        edits: dict[str, SavedFile | None] = dict.fromkeys(gone)
        skipped = {path: why for path, why in self._skipped.items() if path not in edits}
        writer, since, self.times = self._shadow.writer(), time.time_ns(), {}
        for done, (prefix, name) in enumerate(stale):
            progress()
            if on_count and done % 100 == 0:
                on_count(done, len(stale))
            path, entry = prefix + name, None
            stamps[prefix][name] = None
            skipped.pop(path, None)
            try:
                if found := read_file(f"{self._root}/{path}"):
                    entry = SavedFile(mode_of(found[0]), writer.add("blob", found[1]))
                    stamps[prefix][name] = settled_stamp(found[0], since)
                    if len(stale) <= _MOST_TIMED and stamp_at(f"{self._root}/{path}") == stamp(found[0]):
                        self.times[path] = found[0].st_ctime
                    self._unsaved += 1
            except Unsaved as why:
                skipped[path] = str(why)
            if entry != self.files.get(path):
                edits[path] = entry
        if on_count and stale:
            on_count(len(stale), len(stale))
        files = self.files.edited(edits)
        if in_place and self.latest and skipped == self._skipped:
            notes = replace(self.latest.notes, head=head)
        else:
            notes = Notes(head, *self._notes(skipped))
        if self.latest and not edits and notes == self.latest.notes:
            writer.flush()
            manifest = self.latest
        else:
            manifest = self._manifests.write(files, notes, writer)
            self._shadow.hold("last/snapshot", manifest.id)
        self.written += writer.written
        self.files, self.latest, self._stamps, self._skipped = files, manifest, stamps, skipped
        if self._unsaved >= _WORTH_SAVING:
            self.save()
        return manifest

    def has_saved(self, path: str) -> bool:
        name, full = path.rpartition("/")[2], f"{self._root}/{path}"
        if self._stamps.get(path.removesuffix(name), {}).get(name) == stamp_at(full):
            return True
        try:
            found = read_file(full)
        except Unsaved:
            return True  # another look would not save it either
        now = found and SavedFile(mode_of(found[0]), object_id(self._shadow.objects.algorithm, "blob", found[1]))
        return now == self.files.get(path)

    def forget(self) -> None:
        """The next update reads every file, and so writes again whatever the store has lost."""
        self.files, self.latest, self._stamps = SavedFiles(self._shadow.umask), None, {}
        self._shadow.release("index")

    def _are_rewritten(self, hints: Collection[str]) -> bool:
        """Whether each is a file that is saved already and is still there. No folder has to be looked at for those."""
        if not (hints and self.latest and all(map(self.files.get, hints))) or self.listing.stale():
            return False
        paths = (f"{self._root}/{path}" for path in hints)
        return all(os.path.isfile(path) and os.path.realpath(path) == path for path in paths)

    def _just(self, hints: Collection[str]) -> tuple[dict[str, Stamps], list[str], list[tuple[str, str]]]:
        stale = [(path.removesuffix(name := path.rpartition("/")[2]), name) for path in set(hints)]
        return self._stamps | {prefix: dict(self._stamps[prefix]) for prefix in dict(stale)}, [], stale

    def _compare(
        self, hints: Collection[str], full: bool
    ) -> tuple[dict[str, Stamps], list[str], list[tuple[str, str]]]:
        """The stamps to go on from, the paths that are gone, and the files to read."""
        folders = self.listing.folders
        hinted: dict[str, set[str]] = {}
        for path in hints:
            name = path.rpartition("/")[2]
            hinted.setdefault(path.removesuffix(name), set()).add(name)
        stamps, stale = {}, []
        gone = [prefix + name for prefix, known in self._stamps.items() if prefix not in folders for name in known]
        for prefix, listing in folders.items():
            progress()
            known = self._stamps.get(prefix, {})
            names = listing.files.intersection(hinted.get(prefix, ()))
            if known.keys() != listing.files:
                gone += [prefix + name for name in known.keys() - listing.files]
                names |= listing.files - known.keys()
                known = {name: value for name, value in known.items() if name in listing.files}
            if full and known:
                names.update(self._changed(prefix, known))
            stamps[prefix] = dict(known) if names else known
            stale += [(prefix, name) for name in names]
        return stamps, gone, stale

    def _changed(self, prefix: str, known: Stamps) -> Iterable[str]:
        try:
            folder = os.open(f"{self._root}/{prefix}", os.O_RDONLY | os.O_DIRECTORY)
            try:
                return [name for name, value in known.items() if value != stamp(os.lstat(name, dir_fd=folder))]
            finally:
                os.close(folder)
        except OSError:
            return known  # reading them tells which, and why

    def _notes(self, skipped: dict[str, str]) -> tuple[dict[str, str], frozenset[str], dict[str, int]]:
        listings = self.listing.folders.items()
        worktrees = [prefix[:-1] for prefix, listing in listings if listing.worktree]
        return (
            skipped | {prefix[:-1]: listing.error for prefix, listing in listings if listing.error},
            frozenset(prefix + name for prefix, listing in listings for name in listing.ignored).union(worktrees),
            {prefix[:-1]: listing.mode for prefix, listing in listings if prefix and self._notable(prefix, listing)},
        )

    def _notable(self, prefix: str, listing: FolderListing) -> bool:
        if prefix == ".kiro/" and not listing.files:
            return False  # made for our own folder
        return not (listing.files or listing.folders) or listing.mode != 0o777 & ~self.files.umask

    def save(self) -> None:
        """The index on disk only spares the next start some reading, so it may be old, or fail to be written."""
        if self.latest and not self._shadow.dry:
            rows = {path: (*entry, self._stamp_of(path)) for path, entry in self.files.root.walk()}
            with suppress(OSError):
                self._shadow.hold("index", self.latest.id)
                write_whole(self._path, json.dumps([self.latest.id, rows]).encode(), self._shadow.scratch)
            self._unsaved = 0

    def _stamp_of(self, path: str) -> int | None:
        name = path.rpartition("/")[2]
        return self._stamps[path.removesuffix(name)][name]

    def _load(self) -> None:
        try:
            with open(self._path, "rb") as file:
                snapshot, rows = json.load(file)
            if snapshot != self._shadow.held("index"):
                return  # nothing vouches for its objects
            entries, stamps = {}, dict[str, Stamps]()
            for path, (mode, oid, value) in rows.items():
                name = path.rpartition("/")[2]
                entries[path] = SavedFile(mode, oid)
                stamps.setdefault(path.removesuffix(name), {})[name] = value
        except (OSError, ValueError, TypeError, AttributeError):
            return
        self.files, self._stamps = self.files.edited(entries), stamps
