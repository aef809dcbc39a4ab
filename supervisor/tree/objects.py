"""Writes git objects. Doing so here keeps git's conversions away from the bytes, and lets one bad file fail alone."""

import errno
import hashlib
import struct
import zlib
from itertools import accumulate

from supervisor.disk_space import room_in
from supervisor.tree.disk import flush_path, write_whole
from supervisor.tree.object_files import ObjectFiles

RAW_PACK = "pack-raw-"  # not compressed, for speed; `gc` compresses them
_KINDS = {"tree": 2, "blob": 3}
_MOST_LOOSE = 100
_LARGE = 2**20
_MOST_BYTES = 16 * 2**20


def object_id(algorithm: str, kind: str, data: bytes) -> str:
    digest = hashlib.new(algorithm, f"{kind} {len(data)}\0".encode(), usedforsecurity=False)
    digest.update(data)
    return digest.hexdigest()


class Writer:
    """Collects objects. They are stored once `flush` returns: a few as loose files, many as a pack."""

    def __init__(self, files: ObjectFiles, scratch: str, *, urgent: bool = False) -> None:
        """An `urgent` one saves what a restore displaces, and may use the disk's reserve for that."""
        self.algorithm = files.algorithm
        self.written = 0  # bytes
        self._files, self._scratch, self._urgent = files, scratch, urgent
        self._waiting: dict[str, tuple[str, bytes]] = {}
        self._bytes = 0
        self._packed: set[str] | None = None

    def add(self, kind: str, data: bytes) -> str:
        oid = object_id(self.algorithm, kind, data)
        if len(data) > _LARGE:
            if oid not in self._in_packs():
                self._write_loose(oid, kind, data)  # a file of its own, which is cheap to drop again
            return oid
        self._waiting[oid] = kind, data
        self._bytes += len(data)
        if self._bytes > _MOST_BYTES:
            self.flush()
        return oid

    def flush(self) -> None:
        if len(self._waiting) > _MOST_LOOSE:
            self._write_pack()
        else:
            for oid, (kind, data) in self._waiting.items():
                self._write_loose(oid, kind, data)
        self._waiting, self._bytes = {}, 0

    def sync(self, oid: str) -> None:
        """Makes an object outlast a power cut. Packs already do."""
        flush_path(self._files.loose_path(oid))

    def _in_packs(self) -> set[str]:
        if self._packed is None:
            self._packed = self._files.packed()
        return self._packed

    def _write_loose(self, oid: str, kind: str, data: bytes) -> None:
        path = self._files.loose_path(oid)
        if not self._files.is_sound(path):
            packer = zlib.compressobj(0 if len(data) > _LARGE else 1)
            self._write(
                path, packer.compress(f"{kind} {len(data)}\0".encode()) + packer.compress(data) + packer.flush()
            )

    def _write(self, path: str, data: bytes | bytearray, *, sync: bool = False) -> None:
        if not self._urgent and len(data) > room_in(self._scratch):
            raise OSError(errno.ENOSPC, "the disk is nearly full")
        write_whole(path, data, self._scratch, sync=sync)
        self._files.vouch_for(path)
        self.written += len(data)

    def _write_pack(self) -> None:
        """The layouts are those of gitformat-pack(5), version 2."""
        new = {bytes.fromhex(oid): item for oid, item in self._waiting.items() if oid not in self._in_packs()}
        if not new:
            return
        keys = sorted(new)
        pack, offsets, checks = bytearray(b"PACK" + struct.pack(">II", 2, len(keys))), [], []
        for key in keys:
            record = _pack_record(*new[key])
            offsets.append(len(pack))
            checks.append(zlib.crc32(record))
            pack += record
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
        name = f"{self._files.packs}/{RAW_PACK}{checksum.hex()}"
        self._write(f"{name}.pack", pack, sync=True)
        self._write(f"{name}.idx", index + self._checksum(index), sync=True)
        self._in_packs().update(self._waiting)

    def _checksum(self, data: bytes | bytearray) -> bytes:
        return hashlib.new(self.algorithm, data, usedforsecurity=False).digest()


class Hasher(Writer):
    """Gives the ids, and stores nothing."""

    def add(self, kind: str, data: bytes) -> str:
        return object_id(self.algorithm, kind, data)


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
