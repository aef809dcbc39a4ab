"""What a damaged store has lost. It only reads."""

from collections.abc import Iterable

from supervisor.errors import Refused
from supervisor.places import Places
from supervisor.tree.git import GitFailed
from supervisor.tree.manifest import Manifests
from supervisor.tree.object_files import index_of
from supervisor.tree.objects import object_id
from supervisor.tree.shadow import Shadow

_FOLDER = 0o40000


def find(places: Places, snapshot_ids: Iterable[str]) -> dict[str, list[str]]:
    """For each snapshot that is not whole, the paths that are lost. None at all means the snapshot itself."""
    shadow = Shadow(places, dry=True)
    manifests, search, found = Manifests(shadow), _Search(shadow), dict[str, list[str]]()
    for snapshot_id in dict.fromkeys(snapshot_ids):
        try:
            lost = search.lost_in(manifests.load(snapshot_id).files)
        except Refused:
            lost = [""]
        if lost:
            found[snapshot_id] = [path.strip("/") for path in lost if path]
    return found


class _Search:
    def __init__(self, shadow: Shadow) -> None:
        self._shadow, files = shadow, shadow.objects
        damaged = set(files.damaged(read_again=True))
        self._whole = files.packed() | {oid for oid in files.loose() if files.loose_path(oid) not in damaged}
        packs = [pack for pack in damaged if pack.endswith(".pack") and files.is_sound(index_of(pack))]
        self._doubtful = {oid for pack in packs for oid in files.ids_in(index_of(pack))} - self._whole
        self._lost: dict[str, list[str]] = {}  # by folder; snapshots share most of theirs

    def lost_in(self, folder: str) -> list[str]:
        """Level by level, so that git starts once for each and not for each folder."""
        entries, level = dict[str, dict[str, tuple[int, str]] | None](), {folder} - self._lost.keys()
        while level:
            entries |= self._read(level)
            inner = (oid for name in level for mode, oid in (entries[name] or {}).values() if mode == _FOLDER)
            level = set(inner) - entries.keys() - self._lost.keys()
        return self._gather(folder, entries)

    def _read(self, folders: set[str]) -> dict[str, dict[str, tuple[int, str]] | None]:
        whole = list(filter(self._is_whole, folders))
        with self._shadow.git.reader() as reader:
            return {**dict.fromkeys(folders), **{oid: reader.tree(oid) for oid in whole}}

    def _gather(self, folder: str, entries: dict[str, dict[str, tuple[int, str]] | None]) -> list[str]:
        if folder not in self._lost:
            lost = [""] if entries[folder] is None else []
            for name, (mode, oid) in (entries[folder] or {}).items():
                if mode == _FOLDER:
                    lost += [f"{name}/{path}" for path in self._gather(oid, entries)]
                elif not self._is_whole(oid):
                    lost.append(name)
            self._lost[folder] = lost
        return self._lost[folder]

    def _is_whole(self, oid: str) -> bool:
        if oid in self._doubtful:  # in a damaged pack, of which git may still read most
            self._doubtful.remove(oid)
            try:
                with self._shadow.git.reader() as reader:
                    if object_id(self._shadow.objects.algorithm, *reader.typed(oid)) == oid:
                        self._whole.add(oid)
            except GitFailed:
                return False
        return oid in self._whole
