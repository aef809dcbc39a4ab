"""The files that hold the store's objects, and whether each is whole.

A file is read once to find that out. After that it is trusted for as long as its stamp stays the same.
"""

import hashlib
import json
import os
import struct
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from supervisor.progress import progress
from supervisor.tree.disk import ABSENT, GONE, flush_path, names_in, stamp_at, write_whole

_CHUNK = 2**20
_COARSEST_TICK = 2 * 10**9  # nanoseconds, of any file system's clock
_INDEX_START = 8 + 256 * 4  # of the ids, in an index of version 2


class ObjectFiles:
    def __init__(self, folder: str, algorithm: str, record: str) -> None:
        """`record` is the file that keeps the stamps from one start to the next."""
        self.folder, self.packs, self.algorithm = folder, os.path.join(folder, "pack"), algorithm
        self._record, self._width = record, hashlib.new(algorithm, usedforsecurity=False).digest_size
        try:
            with open(record, "rb") as file:
                self._sound: dict[str, int] = dict(json.load(file))  # by name
        except (OSError, ValueError, TypeError):
            self._sound = {}
        self._changed = False
        self.in_doubt = not self._sound  # something may be missing, until `settle` says that it was looked for

    def loose_path(self, oid: str) -> str:
        return f"{self.folder}/{oid[:2]}/{oid[2:]}"

    def loose(self) -> Iterator[str]:
        for start in names_in(self.folder):
            if len(start) == 2:
                yield from (
                    start + rest for rest in names_in(f"{self.folder}/{start}") if len(rest) == 2 * self._width - 2
                )

    def pack_paths(self) -> list[str]:
        return [f"{self.packs}/{name}" for name in names_in(self.packs) if name.endswith(".pack") and name[0] == "p"]

    def packed(self) -> set[str]:
        sound = (pack for pack in self.pack_paths() if self.is_sound(pack) and self.is_sound(index_of(pack)))
        return {oid for pack in sound for oid in self.ids_in(index_of(pack))}

    def ids_in(self, index: str) -> list[str]:
        with open(index, "rb") as file:
            table = file.read(int.from_bytes(file.read(_INDEX_START)[-4:]) * self._width).hex()
        return [table[at : at + 2 * self._width] for at in range(0, len(table), 2 * self._width)]

    def mended_pack(self, pack: str) -> tuple[bytes, int, bytes]:
        """From its index: the header, the least length and the ending with which git will open a damaged pack."""
        with open(index_of(pack), "rb") as file:
            index = file.read()
        count = int.from_bytes(index[_INDEX_START - 4 : _INDEX_START])
        offsets = struct.unpack_from(f">{count}I", index, _INDEX_START + count * (self._width + 4))
        length = max((offset for offset in offsets if offset < 2**31), default=0) + 64
        return b"PACK" + struct.pack(">II", 2, count), length, index[-2 * self._width : -self._width]

    def vouch_for(self, path: str) -> None:
        """We have just written it."""
        self._sound[self._name(path)], self._changed = stamp_at(path), True

    def flush(self) -> None:
        """Makes the loose objects that were written since the last call, by any process, outlast a power cut."""
        mark, began = f"{self._record}.flushed", time.time_ns() - _COARSEST_TICK
        since = os.stat(mark).st_mtime_ns if os.path.exists(mark) else 0
        fresh = []
        for path in map(self.loose_path, self.loose()):
            with suppress(*GONE):
                fresh += [path] if os.stat(path).st_mtime_ns >= since else []
        for path in (*fresh, *set(map(os.path.dirname, fresh)), self.packs, self.folder):
            progress()
            flush_path(path)
        Path(mark).touch()
        os.utime(mark, ns=(began, began))

    def is_sound(self, path: str, *, read_again: bool = False) -> bool:
        now, name = stamp_at(path), self._name(path)
        if now != ABSENT and now == self._sound.get(name) and not read_again:
            return True
        if self._sound.pop(name, None) is not None and now == ABSENT:
            self.in_doubt = True
        if now == ABSENT or not self._reads_right(path):
            return False
        self._sound[name], self._changed = now, True
        return True

    def damaged(self, *, read_again: bool = False) -> list[str]:
        """The loose objects and packs that are not whole, or lack a whole index."""
        loose, packs = list(map(self.loose_path, self.loose())), self.pack_paths()
        present = {self._name(path) for path in (*loose, *packs, *map(index_of, packs))}
        if gone := self._sound.keys() - present:
            self._sound = {name: stamp for name, stamp in self._sound.items() if name not in gone}
            self.in_doubt = self._changed = True
        found = [path for path in (*loose, *packs) if not self.is_sound(path, read_again=read_again)]
        found += [
            pack for pack in packs if pack not in found and not self.is_sound(index_of(pack), read_again=read_again)
        ]
        self.in_doubt |= bool(found)
        return found

    def settle(self, scratch: str) -> None:
        """All that the files need is there. The record only spares the next start some reading, so it may fail."""
        self.in_doubt = False
        if self._changed:
            with suppress(OSError):
                write_whole(self._record, json.dumps(self._sound).encode(), scratch)
            self._changed = False

    def _name(self, path: str) -> str:
        return path[len(self.folder) + 1 :]

    def _reads_right(self, path: str) -> bool:
        progress()
        digest = hashlib.new(self.algorithm, usedforsecurity=False)
        try:
            with open(path, "rb") as file:
                if path.startswith(self.packs):  # a pack and an index each end in the hash of the rest
                    left = os.fstat(file.fileno()).st_size - self._width
                    while left > 0 and (chunk := file.read(min(left, _CHUNK))):
                        progress()
                        digest.update(chunk)
                        left -= len(chunk)
                    return file.read() == digest.digest()
                inflater = zlib.decompressobj()
                while chunk := inflater.unconsumed_tail or file.read(_CHUNK):
                    digest.update(inflater.decompress(chunk, _CHUNK))
                digest.update(inflater.flush())
        except (*GONE, zlib.error):
            return False
        return inflater.eof and not inflater.unused_data and digest.hexdigest() == self._name(path).replace("/", "")


def index_of(pack: str) -> str:
    return pack.removesuffix(".pack") + ".idx"
