"""Snapshots, diffs and restores of one working tree.

The engine that holds the tree's lock calls a `Store` from one thread at a time. `load`, `changes`, `changed_paths`,
`patch` and `read` only read, and may be called from anywhere.
"""

import hashlib
import os
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Literal

from msgspec.structs import replace

from supervisor.errors import Refused
from supervisor.places import Places
from supervisor.tree import collector, damage, diffs, mixing, planner, salvage
from supervisor.tree.disk import Unsaved, mode_of, read_file, refusing, size_of
from supervisor.tree.files import SavedFiles, usual_mode
from supervisor.tree.git import Git
from supervisor.tree.manifest import Manifest, Manifests, Notes
from supervisor.tree.restore_log import RestoreLog
from supervisor.tree.restores import Restores
from supervisor.tree.shadow import Shadow
from supervisor.tree.snapshotter import OnCount, Snapshotter
from supervisor.tree.types import FileChange, FileSwap, Head, Plan, Restore, SavedFile, Snapshot

_MOST_RECENT = 256  # snapshots that are not kept, and yet outlast the gc of another worktree
_MOST_LENT = 16 * 2**20  # bytes that those may add


class Store:
    def __init__(self, places: Places) -> None:
        self._root = places.root
        self._shadow = Shadow(places)
        self._manifests = Manifests(self._shadow)
        self._restore_log = RestoreLog(self._shadow)
        self._restores = Restores(self._shadow, self._manifests, self._restore_log)
        self._snapshotter: Snapshotter | None = None
        self._recent: dict[str, int] = {}  # snapshots that are lent, to the bytes that each added
        self._doubted: set[str] = set()  # lent before the store lost something
        self.waste = 0  # bytes, about: what snapshots added that are no longer lent

    def open(self) -> Restore | None:
        """Makes the store if need be, tidies up after a kill, and returns the restore that was interrupted."""
        self._snapshotter = None
        with self._writing("cannot open the checkpoint store"):
            self._restores.settled_record()
        return self.interrupted()

    def snapshot(self, hints: Collection[str] = (), *, full: bool = True, on_count: OnCount | None = None) -> Snapshot:
        """Without `full`, a file that was there before is read again only if it is among the `hints`.

        If those are all files that were there before, no new file is looked for either.
        """
        with self._writing("the checkpoint failed") as snapshotter:
            before = snapshotter.written
            manifest = snapshotter.update(hints, full, on_count)
            return self._lend(manifest, snapshotter.written - before).snapshot

    def tree_now(self) -> str:
        """The hash of the files as they are. It stores nothing, so it needs no lock and no right to write."""
        shadow = Shadow(self._shadow.places, dry=True)
        with refusing("cannot read the files"):
            return Snapshotter(shadow, Manifests(shadow)).update().snapshot.tree

    def is_lent(self, snapshot_id: str) -> bool:
        """A snapshot that is neither lent nor kept may be collected."""
        return snapshot_id in self._recent

    def from_commit(self) -> Snapshot | None:
        from supervisor.tree.from_commit import committed_files

        with self._writing("cannot read the last commit") as snapshotter:
            notes, writer = snapshotter.update().notes, self._shadow.writer()
            if not notes.head.commit:
                return None
            manifest = self._manifests.write(*committed_files(self._shadow, snapshotter, notes, writer), writer)
            self._shadow.hold("last/commit", manifest.id)
            return self._lend(manifest).snapshot

    def keep(self, name: str, snapshot_id: str, *, sync: bool = False) -> str:
        """Once this returns, the snapshot can be restored; with `sync`, after a power cut too.

        Returns the snapshot to restore. If the name held one of the same files, what that left alone still is.
        """
        doubted = self.mend()
        with self._writing("the checkpoint failed"):
            manifest = self._manifests.load(snapshot_id)
            if (doubted or snapshot_id in self._doubted) and not collector.is_whole(self._shadow, snapshot_id):
                raise Refused("the checkpoint failed: the store has lost a part of it", "save another")
            if (earlier := self._shadow.held(_kept(name))) not in ("", snapshot_id):
                manifest = self._with_unsaved_of(earlier, manifest)
            if sync or earlier != manifest.id:
                self._shadow.hold(_kept(name), manifest.id, sync=sync)
            return manifest.id

    def keep_step(self, step_id: str, before_id: str, after_id: str) -> None:
        """Unlike `keep`, it does not check the store, so that it takes the same time however large that is."""
        with self._writing("cannot save a step"):
            self._shadow.hold(f"steps/{step_id}-before", before_id)
            self._shadow.hold(f"steps/{step_id}", after_id)

    def drop_step(self, step_id: str, size: int = 0, tree: str = "") -> None:
        """`tree` names another worktree, which must be gone."""
        with refusing("cannot drop a step"):
            self._shadow.release(f"steps/{step_id}-before", tree)
            self._shadow.release(f"steps/{step_id}", tree)
        self.waste += size

    def still_has(self, snapshot_id: str) -> bool:
        """One that is no longer lent may be kept, or not collected yet. It is then lent again."""
        if snapshot_id in self._recent:
            return True
        with self._writing("cannot save a step"):
            return collector.is_whole(self._shadow, snapshot_id) and bool(self._lend(self._manifests.load(snapshot_id)))

    def mix(self, base_id: str, sources: Mapping[str, Collection[str]]) -> Snapshot:
        """A snapshot like the base, but for some paths. `sources` lists them under the snapshot that each is from."""
        with self._writing("cannot save a step"), self._shadow.git.reader() as reader:
            base, umask, edits = self._manifests.load(base_id), self._shadow.umask, dict[str, SavedFile | None]()
            for source, paths in sources.items():
                edits |= mixing.entries(reader, self._manifests.load(source), paths, umask)
            files = mixing.edited(reader, base, edits, umask)
            return self._lend(self._manifests.write(files, base.notes, self._shadow.writer())).snapshot

    def with_files(self, base_id: str, contents: Mapping[str, tuple[int, bytes] | None]) -> Snapshot:
        """A snapshot like the base, but with this mode and these bytes at each path, or no file."""
        with self._writing("cannot prepare the restore"), self._shadow.git.reader() as reader:
            base, writer = self._manifests.load(base_id), self._shadow.writer()
            edits = {path: new and SavedFile(new[0], writer.add("blob", new[1])) for path, new in contents.items()}
            files = mixing.edited(reader, base, edits, self._shadow.umask)
            return self._lend(self._manifests.write(files, base.notes, writer, base.copies)).snapshot

    def usual_mode(self, git_mode: int) -> int:
        return usual_mode(git_mode, self._shadow.umask)

    def ignored(self, snapshot_id: str) -> frozenset[str]:
        """The files and folders that git ignored then."""
        return self._manifests.load(snapshot_id).notes.ignored

    def copy_files(self, paths: Iterable[str], slot: int) -> tuple[str, tuple[str, ...]]:
        """Saves just these, until the slot is used again. Returns their snapshot, and those that could be read."""
        with self._writing("cannot save an ignored file"):
            writer, edits = self._shadow.writer(), dict[str, SavedFile]()
            for path in paths:
                with suppress(Unsaved):
                    if found := read_file(f"{self._root}/{path}"):
                        edits[path] = SavedFile(mode_of(found[0]), writer.add("blob", found[1]))
            files = SavedFiles(self._shadow.umask).edited(edits)
            manifest = self._manifests.write(files, Notes(Head(), {}, frozenset()), writer)
            self._shadow.hold(f"copies/{slot}", manifest.id)
            return manifest.id, tuple(edits)

    def changed_copies(self, copies_id: str, paths: Iterable[str]) -> dict[str, int]:
        """Those of the copied files that are no longer like that on disk, each with the size of its copy."""
        changed = {}
        for path, data in self.read(copies_id, paths).items():
            with suppress(Unsaved):
                if (found := read_file(f"{self._root}/{path}")) and found[1] == data:
                    continue
            changed[path] = len(data)
        return changed

    def carrying(self, snapshot_id: str, copies: Mapping[str, Collection[str]]) -> Snapshot:
        """The same snapshot, with copies of ignored files beside its own. They are listed as for `mix`."""
        with self._writing("cannot save a step"):
            writer = self._shadow.writer()
            empty = self._manifests.write(SavedFiles(self._shadow.umask), Notes(Head(), {}, frozenset()), writer)
            manifest, carried = self._manifests.load(snapshot_id), self.mix(empty.id, copies)
            return self._lend(self._manifests.with_notes(manifest, manifest.notes, writer, carried.id)).snapshot

    def read_copies(self, snapshot_id: str, paths: Iterable[str]) -> dict[str, bytes]:
        copies = self._manifests.load(snapshot_id).copies
        return self.read(copies, paths) if copies else {}

    def has_saved(self, paths: Iterable[str]) -> bool:
        """Whether the latest snapshot has these files as they are now. It may be called from any thread."""
        return bool(self._snapshotter and all(map(self._snapshotter.has_saved, paths)))

    def times_read(self) -> dict[str, float]:
        """For files that the latest snapshot had to read, when that content was written."""
        return self._snapshotter.times if self._snapshotter else {}

    def commit_time(self) -> float:
        return float(Git(self._root).text("log", "-1", "--format=%ct"))

    def mend(self, *, read_again: bool = False) -> bool:
        """Writes again what the store has lost of the files as they are. Returns whether anything may be lost."""
        with self._writing("cannot check the store"):
            pass
        with refusing("cannot check the store"):
            salvage.clear_damage(self._shadow, read_again=read_again)
        with self._writing("cannot check the store") as snapshotter:
            if doubted := self._shadow.objects.in_doubt or read_again:
                self._manifests.forget()
                self._doubted = set(self._recent)
                if not collector.is_whole(self._shadow, (snapshotter.latest or snapshotter.update()).id):
                    snapshotter.forget()
                    self._lend(snapshotter.update(), 0)
                    snapshotter.save()
            self._shadow.objects.settle(self._shadow.scratch)
        return doubted

    def damage(self, snapshot_ids: Iterable[str]) -> dict[str, list[str]]:
        """Reads every object. For each snapshot that is not whole, its lost files; none if all of it is lost."""
        return damage.find(self._shadow.places, snapshot_ids)

    def drop(self, names: Iterable[str], tree: str = "") -> None:
        """`tree` names another worktree, which must be gone."""
        with refusing("cannot drop a checkpoint"):
            for name in names:
                self._shadow.release(_kept(name), tree)

    def drop_tree(self, tree: str) -> None:
        shutil.rmtree(os.path.join(self._shadow.folder, "refs", tree), ignore_errors=True)

    def held_only_by(self, names: Iterable[str], tree: str = "") -> int:
        """The bytes that dropping these checkpoints would free."""
        with refusing("cannot measure the store"):
            refs = {f"{tree or self._shadow.places.name}/{_kept(name)}" for name in names}
            return collector.held_only_by(self._shadow, refs)

    def size(self) -> int:
        return size_of(self._shadow.folder) + size_of(self._restore_log.aside)

    def drop_waste(self, *, lent_too: bool = False) -> None:
        """The quick part of `gc`, for while the engine runs. With `lent_too`, only the latest snapshot stays lent."""
        self.mend()
        for snapshot_id in list(self._recent)[:-1] if lent_too else ():
            self._take_back(snapshot_id)
        self.waste = 0
        with refusing("cannot free space"):
            self._manifests.forget()
            collector.drop_loose_waste(self._shadow)

    def gc(self) -> int:
        """Spares what is kept, the latest snapshot, plan and commit, recent restores, and other worktrees' own."""
        with self._writing("cannot free space") as snapshotter:
            before = self.size()
            self._restores.settled_record()
            self._restore_log.prune()
            if self._shadow.held("index"):  # or it would hold on to files that are long gone
                with suppress(OSError):
                    snapshotter.update()
                    snapshotter.save()
            self._release_recent()
        self.drop_waste()
        with refusing("cannot free space"):
            collector.repack(self._shadow)
        return max(before - self.size(), 0)

    def load(self, snapshot_id: str) -> Snapshot:
        return self._manifests.load(snapshot_id).snapshot

    def changes(self, a_id: str, b_id: str) -> list[FileChange]:
        a, b = self._manifests.load(a_id), self._manifests.load(b_id)
        return diffs.describe(self._shadow, a, b, diffs.known_differences(self._shadow, a, b))

    def differences(self, a_id: str, b_id: str) -> list[FileSwap]:
        return diffs.known_differences(self._shadow, self._manifests.load(a_id), self._manifests.load(b_id))

    def changed_paths(self, a_id: str, b_id: str) -> list[str]:
        return [swap.path for swap in self.differences(a_id, b_id)]

    def patch(self, a_id: str, b_id: str, paths: Collection[str] = ()) -> str:
        a, b = self._manifests.load(a_id), self._manifests.load(b_id)
        return diffs.patch(self._shadow, a, b, planner.scope(self._root, paths))

    def read(self, snapshot_id: str, paths: Iterable[str]) -> dict[str, bytes]:
        tree = self._manifests.load(snapshot_id).files
        with self._shadow.git.reader() as reader:
            return reader.files(tree, paths)

    def sizes(self, snapshot_ids: Iterable[str], paths: Collection[str]) -> list[dict[str, int]]:
        """For each snapshot, the bytes in each of these files that it has."""
        trees = [self._manifests.load(snapshot_id).files for snapshot_id in snapshot_ids]
        with self._shadow.git.reader() as reader:
            found = [{path: oid for path in paths if (oid := reader.find(tree, path)[1])} for tree in trees]
        sizes = self._shadow.git.sizes({oid for oids in found for oid in oids.values()})
        return [{path: sizes.get(oid, 0) for path, oid in oids.items()} for oids in found]

    def plan(self, target_id: str, paths: Collection[str] = ()) -> Plan:
        limit = planner.scope(self._root, paths)
        self.mend()
        if named := list(self.read_copies(target_id, limit) if limit else ()):
            target_id = self.mix(target_id, {self._manifests.load(target_id).copies: named}).id
        with self._writing("cannot prepare the restore") as snapshotter:
            return self._restores.plan(snapshotter, target_id, limit)

    def plan_undo(self) -> Plan:
        return self._plan_again("undo")

    def plan_finish(self) -> Plan:
        return self._plan_again("finish")

    def interrupted(self) -> Restore | None:
        with refusing("cannot read the record of the last restore"):
            record = self._restore_log.last()
        return record.restore if record and not record.done else None

    def apply(self, plan: Plan, keep: Collection[str] = (), label: str = "") -> Restore:
        """A path that can only be written by removing a kept one is kept too.

        With nothing to do, the id is empty and nothing is recorded: `undo` still reverses the restore before.
        """
        doubted = self.mend()  # or what the restore replaces might not come back with an undo
        with self._writing("the restore did not start") as snapshotter:
            return self._restores.apply(snapshotter, plan, set(keep), label, doubted=doubted)

    def _plan_again(self, kind: Literal["undo", "finish"]) -> Plan:
        self.mend()
        with self._writing(f"cannot prepare the {kind}") as snapshotter:
            return self._restores.plan_again(snapshotter, kind)

    @contextmanager
    def _writing(self, failure: str) -> Iterator[Snapshotter]:
        with refusing(failure):
            if not self._snapshotter or not self._shadow.exists():
                self._shadow.create()
                self._manifests.forget()
                self._release_recent()
                self._shadow.release_all("last")
                self._snapshotter = Snapshotter(self._shadow, self._manifests)
            with self._shadow.sharing():
                yield self._snapshotter

    def _lend(self, manifest: Manifest, added: int = 0) -> Manifest:
        """Holds a snapshot that the engine may be about to use or keep."""
        if manifest.id not in self._recent:
            self._shadow.hold(f"recent/{manifest.id}", manifest.id)
        self._recent[manifest.id] = self._recent.pop(manifest.id, 0) + added
        while len(self._recent) > _MOST_RECENT or (len(self._recent) > 2 and sum(self._recent.values()) > _MOST_LENT):
            self._take_back(next(iter(self._recent)))
        return manifest

    def _take_back(self, snapshot_id: str) -> None:
        self.waste += self._recent.pop(snapshot_id)
        self._shadow.release(f"recent/{snapshot_id}")

    def _with_unsaved_of(self, earlier_id: str, manifest: Manifest) -> Manifest:
        """A file that was ignored or too large at either time must not pass for one that was absent."""
        try:
            then, now = self._manifests.load(earlier_id), manifest.notes
        except Refused:
            return manifest
        notes = replace(now, skipped=then.notes.skipped | now.skipped, ignored=then.notes.ignored | now.ignored)
        if then.files != manifest.files or notes == now:
            return manifest
        return self._manifests.with_notes(manifest, notes, self._shadow.writer())

    def _release_recent(self) -> None:
        self._recent = {}
        self._shadow.release_all("recent")


def _kept(name: str) -> str:
    """Any text can name a checkpoint, and few texts can name a ref."""
    return f"kept/{hashlib.sha256(name.encode(errors='backslashreplace')).hexdigest()[:32]}"
