"""Snapshots that were never on disk as such: one snapshot, with some files as they are elsewhere."""

from collections.abc import Collection

from supervisor.tree.files import Edits, Folder, SavedFiles, usual_mode
from supervisor.tree.git import ObjectReader
from supervisor.tree.manifest import Manifest
from supervisor.tree.types import SavedFile

_TREE = 0o40000


def entries(reader: ObjectReader, manifest: Manifest, paths: Collection[str], umask: int) -> Edits:
    found = {path: reader.find(manifest.files, path) for path in paths}
    return {
        path: None if mode in (0, _TREE) else SavedFile(manifest.modes.get(path) or usual_mode(mode, umask), oid)
        for path, (mode, oid) in found.items()
    }


def edited(reader: ObjectReader, manifest: Manifest, edits: Edits, umask: int) -> SavedFiles:
    """Only the folders on the way to an edit are read."""
    return SavedFiles(umask, _opened(reader, manifest.files, list(edits)), manifest.modes).edited(edits)


def _opened(reader: ObjectReader, oid: str, paths: list[str]) -> Folder:
    below: dict[str, list[str]] = {}
    for path in paths:
        name, _, rest = path.partition("/")
        if rest:
            below.setdefault(name, []).append(rest)
    folder = Folder(oid=oid)
    for name, (mode, inner) in reader.tree(oid).items():
        if mode != _TREE:
            folder.entries[name] = SavedFile(mode, inner)
        else:
            folder.entries[name] = _opened(reader, inner, below[name]) if name in below else Folder(oid=inner)
    return folder
