"""Writes git objects. Doing so here keeps git's conversions away from the bytes, and lets one bad file fail alone."""

import errno
import hashlib
import os
import shutil
import struct
import zlib
from contextlib import suppress
from itertools import accumulate

from supervisor.tree.disk import names_in, write_whole

RAW_PACK = "pack-raw-"  # not compressed, for speed; `gc` compresses them
_KINDS = {"tree": 2, "blob": 3}
_MOST_LOOSE = 100
_MOST_BYTES = 16 * 2**20
_RESERVE = 256 * 2**20  # disk space that is left for the agent


def object_id(algorithm: str, kind: str, data: bytes) -> str:
    digest = hashlib.new(algorithm, f"{kind} {len(data)}\0".encode(), usedforsecurity=False)
    digest.update(data)
    return digest.hexdigest()


class Writer:
    """Collects objects. They are stored once `flush` returns: a few as loose files, many as a pack."""

    def __init__(self, folder: str, algorithm: str, scratch: str) -> None:
        self.algorithm = algorithm
        self._folder, self._scratch = folder, scratch
        self._waiting: dict[str, tuple[str, bytes]] = {}
        self._bytes = 0
        self._packed: set[bytes] | None = None

    def add(self, kind: str, data: bytes) -> str:
        oid = object_id(self.algorithm, kind, data)
        self._waiting[oid] = kind, data
        self._bytes += len(data)
        if self._bytes > _MOST_BYTES:
            self.flush()
        return oid

    def flush(self) -> None:
        if len(self._waiting) > _MOST_LOOSE or self._bytes > _MOST_BYTES:
            self._write_pack()
        else:
            for oid, (kind, data) in self._waiting.items():
                if not self._is_loose(oid):
                    body = zlib.compress(f"{kind} {len(data)}\0".encode() + data, 1)
                    write_whole(self._path(oid), body, self._scratch)
        self._waiting, self._bytes = {}, 0

    def sync(self, oid: str) -> None:
        """Makes an object outlast a power cut. Packs already do."""
        with suppress(FileNotFoundError), open(self._path(oid), "rb") as file:
            os.fsync(file.fileno())

    def _path(self, oid: str) -> str:
        return f"{self._folder}/{oid[:2]}/{oid[2:]}"

    def _is_loose(self, oid: str) -> bool:
        try:
            return os.stat(self._path(oid)).st_size > 0  # a power cut can leave an empty file
        except FileNotFoundError:
            return False

    def _write_pack(self) -> None:
        """The layouts are those of gitformat-pack(5), version 2."""
        if self._packed is None:
            self._packed = self._read_indexes()
        new = {key: item for oid, item in self._waiting.items() if (key := bytes.fromhex(oid)) not in self._packed}
        if not new:
            return
        keys = sorted(new)
        pack, offsets, checks = bytearray(b"PACK" + struct.pack(">II", 2, len(keys))), [], []
        for key in keys:
            record = _pack_record(*new[key])
            offsets.append(len(pack))
            checks.append(zlib.crc32(record))
            pack += record
        disk = shutil.disk_usage(self._scratch)
        if disk.free - len(pack) < min(_RESERVE, disk.total // 20):
            raise OSError(errno.ENOSPC, "the disk is nearly full")
        checksum = self._checksum(pack)
        pack += checksum
        first_bytes = [0] * 256
        for key in keys:
            first_bytes[key[0]] += 1
        index = b"".join(
            [
                b"\xfftOc",
                struct.pack(">257I", 2, *accumulate(first_bytes)),
                *keys,
                struct.pack(f">{2 * len(keys)}I", *checks, *offsets),
                checksum,
            ]
        )
        name = f"{self._folder}/pack/{RAW_PACK}{checksum.hex()}"
        write_whole(f"{name}.pack", pack, self._scratch, sync=True)
        write_whole(f"{name}.idx", index + self._checksum(index), self._scratch, sync=True)
        self._packed.update(keys)

    def _read_indexes(self) -> set[bytes]:
        width, start = len(self._checksum(b"")), 8 + 256 * 4
        keys: set[bytes] = set()
        names = set(names_in(f"{self._folder}/pack"))
        for name in names:
            if name.endswith(".idx") and f"{name[:-4]}.pack" in names:
                with open(f"{self._folder}/pack/{name}", "rb") as file:
                    table = file.read(int.from_bytes(file.read(start)[-4:]) * width)
                keys.update(table[at : at + width] for at in range(0, len(table), width))
        return keys

    def _checksum(self, data: bytes | bytearray) -> bytes:
        return hashlib.new(self.algorithm, data, usedforsecurity=False).digest()


def _pack_record(kind: str, data: bytes) -> bytes:
    header, size = [_KINDS[kind] << 4 | len(data) & 15], len(data) >> 4
    while size:
        header[-1] |= 128
        header.append(size & 127)
        size >>= 7
    if len(data) > 0xFFFF:
        return bytes(header) + zlib.compress(data, 0)
    # One stored block (RFC 1951), as setting zlib up costs more than all else that is done to a small file.
    block = struct.pack("<BHH", 1, len(data), len(data) ^ 0xFFFF)
    return b"".join((bytes(header), b"\x78\x01", block, data, zlib.adler32(data).to_bytes(4)))
