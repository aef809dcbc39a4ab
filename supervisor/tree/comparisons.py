"""The hunks between two snapshots. Any process may use it: it needs neither the engine nor its lock."""

import json
import os
from collections.abc import Collection, Iterable
from contextlib import suppress

from supervisor.places import Places
from supervisor.progress import progress
from supervisor.tree import diffs, hunks, mixing
from supervisor.tree.disk import write_whole
from supervisor.tree.hunks import Content, FileHunks
from supervisor.tree.manifest import Manifests
from supervisor.tree.shadow import Shadow
from supervisor.tree.types import FileSwap

_MOST_REMEMBERED = 24


class Comparisons:
    def __init__(self, places: Places) -> None:
        self._shadow = Shadow(places)
        self._manifests = Manifests(self._shadow)
        self._record = os.path.join(places.own, "compared.json")

    def between(self, before: str, after: str, paths: Collection[str] = ()) -> list[FileHunks]:
        """Each file that differs, in the order of their paths. With `paths`, only those files."""
        limit = set(paths)
        return self.of(swap for swap in self.differences(before, after) if not limit or swap.path in limit)

    def differences(self, before: str, after: str) -> list[FileSwap]:
        return diffs.known_differences(self._shadow, self._manifests.load(before), self._manifests.load(after))

    def contents(self, snapshot: str, paths: Collection[str]) -> dict[str, Content | None]:
        manifest = self._manifests.load(snapshot)
        with self._shadow.git.reader() as reader:
            saved = mixing.entries(reader, manifest, paths, self._shadow.umask)
            return {path: file and Content(file.mode, reader.read(file.oid)) for path, file in saved.items()}

    def of(self, swaps: Iterable[FileSwap]) -> list[FileHunks]:
        found = []
        with self._shadow.git.reader() as reader:
            for path, *sides in swaps:
                progress()
                found.append(
                    hunks.compare(path, *(side and Content(side.mode, reader.read(side.oid)) for side in sides))
                )
        return found

    def remember(self, before: str, after: str) -> None:
        """Call it when the ids of these hunks are shown, so that `revert` can tell later what they stood for."""
        pairs = list(dict.fromkeys([(before, after), *self.remembered()]))[:_MOST_REMEMBERED]
        with suppress(OSError):  # a diff is worth showing on a full disk too
            write_whole(self._record, json.dumps(pairs).encode(), self._shadow.scratch)

    def remembered(self) -> list[tuple[str, str]]:
        """Newest first. The store may have dropped some of the snapshots since."""
        try:
            with open(self._record, "rb") as file:
                return [(str(before), str(after)) for before, after in json.load(file)]
        except (OSError, ValueError, TypeError):
            return []
