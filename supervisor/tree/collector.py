"""Drops the objects that no ref holds.

Git's own `gc` stops at the first missing object, and in some formats cannot see our refs. So git is only asked what
the refs reach and to pack that, and the deleting is done here.
"""

import fcntl
import os
from collections.abc import Collection, Iterable
from contextlib import suppress

from supervisor.disk_space import room_in
from supervisor.tree.disk import GONE, flush_path, names_in
from supervisor.tree.object_files import index_of
from supervisor.tree.objects import RAW_PACK
from supervisor.tree.shadow import Shadow

_SLOWEST_PACK = 600.0  # seconds
_MODEST = ("-c", "pack.threads=1", "-c", "pack.windowMemory=32m", "-c", "core.bigFileThreshold=4m")


def drop_loose_waste(shadow: Shadow) -> None:
    """Quick, and needs no room."""
    with shadow.locked("gc", fcntl.LOCK_EX), shadow.alone():
        needed = _ids(_reached(shadow, shadow.all_refs().values()))
        _remove(shadow.objects.loose_path(oid) for oid in list(shadow.objects.loose()) if oid not in needed)
        for pack in shadow.objects.pack_paths():
            if os.path.exists(index_of(pack)) and needed.isdisjoint(shadow.objects.ids_in(index_of(pack))):
                _remove([index_of(pack), pack])
        _remove_leftovers(shadow)


def repack(shadow: Shadow) -> None:
    """Leaves just what is held, compressed. With no room for a second copy of that, it does nothing."""
    files = shadow.objects
    with shadow.locked("gc", fcntl.LOCK_EX) as turn:
        # The slow part only adds a pack, so other engines go on working meanwhile.
        first = _reached(shadow, shadow.all_refs().values())
        if disk_size(shadow, _ids(first)) > room_in(files.folder):
            return
        packs = {_pack(shadow, first, turn)}
        with shadow.alone():
            packed = _ids(first)
            rest = [row for row in _reached(shadow, shadow.all_refs().values()) if _id(row) not in packed]
            packs.add(_pack(shadow, rest, turn))
            flush_path(files.packs)
            _remove(path for pack in files.pack_paths() if pack not in packs for path in (index_of(pack), pack))
            _remove(map(files.loose_path, list(files.loose())))
            _remove_leftovers(shadow)


def held_only_by(shadow: Shadow, refs: Collection[str]) -> int:
    """The bytes that would be freed without these refs."""
    held = shadow.all_refs()
    others = _ids(_reached(shadow, (oid for ref, oid in held.items() if ref not in refs)))
    return disk_size(shadow, _ids(_reached(shadow, (held[ref] for ref in refs if ref in held))) - others)


def is_whole(shadow: Shadow, snapshot: str) -> bool:
    if shadow.git.absent([snapshot]):
        return False
    return b"?" not in shadow.git.run("rev-list", "--objects", "--missing=print", "--quiet", snapshot)


def disk_size(shadow: Shadow, oids: Iterable[str]) -> int:
    return sum(shadow.git.sizes(oids, on_disk=True).values())


def _reached(shadow: Shadow, tips: Iterable[str]) -> list[bytes]:
    """A row for each object that is there: its id, and a name that helps git to find similar ones."""
    present = shadow.git.sizes(set(tips))
    feed = "".join(f"{oid}\n" for oid in present).encode()
    rows = shadow.git.run("rev-list", "--objects", "--missing=allow-any", "--stdin", feed=feed) if present else b""
    return rows.split(b"\n")[:-1]


def _id(row: bytes) -> str:
    return row.partition(b" ")[0].decode()


def _ids(rows: list[bytes]) -> set[str]:
    return set(map(_id, rows))


def _pack(shadow: Shadow, rows: list[bytes], turn: int) -> str:
    if not rows:
        return ""
    files = shadow.objects
    afresh = ["--no-reuse-object"] if any(name.startswith(RAW_PACK) for name in names_in(files.packs)) else []
    words = (*_MODEST, "pack-objects", "-q", "--delta-base-offset", *afresh, f"{files.packs}/pack")
    name = shadow.git.run(*words, feed=b"\n".join([*rows, b""]), locks=[turn], slowest=_SLOWEST_PACK)
    pack = f"{files.packs}/pack-{name.decode().strip()}.pack"
    for path in (pack, index_of(pack)):
        flush_path(path)
    return pack


def _remove_leftovers(shadow: Shadow) -> None:
    """What an interrupted git left. A pack that only lacks its index gets one again instead."""
    names = names_in(shadow.objects.packs)
    strays = (name for name in names if name[0] != "p" or f"{os.path.splitext(name)[0]}.pack" not in names)
    _remove(f"{shadow.objects.packs}/{name}" for name in strays)


def _remove(paths: Iterable[str]) -> None:
    for path in paths:
        with suppress(*GONE):
            os.unlink(path)
