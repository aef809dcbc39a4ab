"""A snapshot as it is stored: a tree that holds `files`, `modes` and `notes`, and for some steps `copies`."""

import hashlib
import json
import re

from msgspec import Struct, field
from msgspec.structs import asdict

from supervisor.errors import Refused
from supervisor.text import one_line
from supervisor.tree.files import Folder, SavedFiles
from supervisor.tree.git import GitFailed
from supervisor.tree.objects import Writer
from supervisor.tree.shadow import Shadow
from supervisor.tree.types import Head, SavedFile, Snapshot

_MOST_CACHED = 16


class Notes(Struct, frozen=True):
    """What was there and is not among the saved files. A path stands for all that is below it too."""

    head: Head
    skipped: dict[str, str]
    ignored: frozenset[str]
    folders: dict[str, int] = field(default_factory=dict)  # permissions of those that are empty or unusual


class Manifest(Struct, frozen=True):
    id: str
    files: str
    modes: dict[str, int]
    notes: Notes
    copies: str = ""  # a snapshot of ignored files. No diff reads it, and a restore only for a file that is named

    @property
    def snapshot(self) -> Snapshot:
        tree = hashlib.sha256(self.files.encode() + _encode(self.modes)).hexdigest()[:40]
        return Snapshot(self.id, tree, self.notes.head, dict(self.notes.skipped))


class Manifests:
    def __init__(self, shadow: Shadow) -> None:
        self._shadow = shadow
        self._cache: dict[str, Manifest] = {}

    def write(self, files: SavedFiles, notes: Notes, writer: Writer, copies: str = "") -> Manifest:
        fields = {
            "head": asdict(notes.head),
            "skipped": notes.skipped,
            "ignored": sorted(notes.ignored),
            "folders": notes.folders,
        }
        modes, text = (SavedFile(0o100644, writer.add("blob", _encode(part))) for part in (files.modes, fields))
        carried = {"copies": Folder(oid=copies)} if copies else {}
        oid = Folder({"files": files.root, "modes": modes, "notes": text, **carried}).write(writer)
        writer.flush()
        return self._remember(Manifest(oid, files.root.oid, files.modes, notes, copies))

    def with_notes(self, manifest: Manifest, notes: Notes, writer: Writer, copies: str = "") -> Manifest:
        files = SavedFiles(self._shadow.umask, Folder(oid=manifest.files), manifest.modes)
        return self.write(files, notes, writer, copies)

    def load(self, oid: str) -> Manifest:
        if known := self._cache.get(oid):
            return known
        hint = "`supervisor doctor` says which checkpoints are whole"
        missing = Refused(f"the store has no snapshot {one_line(oid, 64)}: it was pruned, or is damaged", hint)
        if not re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", oid):
            raise missing
        try:
            with self._shadow.git.reader() as reader:
                parts = reader.tree(oid)
                modes, fields = (json.loads(reader.read(parts[name][1])) for name in ("modes", "notes"))
            notes = Notes(Head(**fields["head"]), fields["skipped"], frozenset(fields["ignored"]), fields["folders"])
            return self._remember(Manifest(oid, parts["files"][1], modes, notes, parts.get("copies", (0, ""))[1]))
        except (GitFailed, KeyError, ValueError):
            raise missing from None

    def forget(self) -> None:
        self._cache = {}

    def _remember(self, manifest: Manifest) -> Manifest:
        # A new dict each time, since other threads read it.
        self._cache = dict([*list(self._cache.items())[-_MOST_CACHED:], (manifest.id, manifest)])
        return manifest


def _encode(value: object) -> bytes:
    return json.dumps(value, sort_keys=True).encode()
