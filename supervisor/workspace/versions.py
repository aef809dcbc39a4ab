"""Reads changed files from the store for the analysis, in memory that does not follow their size."""

from collections.abc import Collection

from supervisor.patches import Versions
from supervisor.paths import is_code, is_foreign
from supervisor.tree.store import Store

MAX_TOTAL = 24 * 1024**2


def readable(store: Store, before: str, after: str, paths: Collection[str]) -> dict[str, int]:
    """The paths that fit, with the bytes of both versions. The project's own code comes first."""
    from supervisor.analysis.change import MAX_BYTES

    old, new = store.sizes((before, after), paths) if paths else ({}, {})
    fitting, room = {}, MAX_TOTAL
    for path in sorted(paths, key=lambda path: (not is_code(path), is_foreign(path))):
        sizes = old.get(path, 0), new.get(path, 0)
        if max(sizes) <= MAX_BYTES and sum(sizes) <= room:
            fitting[path] = sum(sizes)
            room -= sum(sizes)
    return fitting


def read_versions(store: Store, before: str, after: str, paths: Collection[str]) -> Versions:
    old, new = (store.read(snapshot, paths) if paths else {} for snapshot in (before, after))
    return {path: (old.get(path), new.get(path)) for path in paths}
