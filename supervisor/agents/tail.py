"""Follows a log of lines."""

import os
import zlib
from codecs import BOM_UTF8
from typing import IO

import msgspec
from msgspec.structs import replace

from supervisor.agents.lines import STRETCH, is_compressed, next_lines, opened, signature, unpacked
from supervisor.agents.reader import Reader
from supervisor.agents.recognise import recognise
from supervisor.agents.source import Log
from supervisor.agents.table import READERS
from supervisor.events import AnyEvent

_SAMPLE = 512


class _Place(msgspec.Struct, array_like=True):
    agent: str
    offset: int
    mark: int
    reader: msgspec.Raw


class Tail:
    def __init__(self, log: Log, position: bytes) -> None:
        self.log = log
        self._reader: Reader | None = None
        self._offset = 0
        self._mark = 0  # tells the file that was read from one that took its place
        self._seen: tuple[object, bool] | None = None  # the file as it was when nothing more could be read
        self._stream: IO[bytes] | None = None
        try:
            place = msgspec.msgpack.decode(position, type=_Place)
            self._adopt(msgspec.msgpack.decode(place.reader, type=READERS[place.agent]))
            self._offset, self._mark = place.offset, place.mark
        except (ValueError, KeyError):
            pass  # with no position that can be used, it starts again: keys keep that from counting twice

    def read(self, final: bool = False) -> list[AnyEvent]:
        now = signature(self.log.path)
        if now is None or self._seen in ((now, final), (now, True)):
            return []
        with opened(self.log.path) as file:
            more = self._advance(file, final)
        self._seen = None if more else (now, final)
        return self._reader.take() if self._reader else []

    @property
    def behind(self) -> int:
        now = signature(self.log.path)
        if now is None or (self._seen and self._seen[0] == now):
            return 0
        return max(now[1] - self._offset, 1)

    def position(self) -> bytes:
        if self._reader is None:
            return b""
        state = msgspec.Raw(msgspec.msgpack.encode(self._reader))
        return msgspec.msgpack.encode(_Place(self._reader.agent, self._offset, self._mark, state))

    def _adopt(self, reader: Reader) -> None:
        self._reader = reader
        self.log = replace(self.log, agent=reader.agent, session=reader.session)

    def _advance(self, file: IO[bytes], final: bool) -> bool:
        path, compressed = self.log.path, is_compressed(file)
        if self._reader and self._mark != self._fingerprint(file, compressed):
            self._reader, self._offset, self._stream = None, 0, None
        reader = self._reader
        if reader is None:
            reader = recognise(unpacked(path) if compressed else file, path, final)
            if reader is None:
                return False
            self._adopt(reader)
            self.log = replace(self.log, subagent=bool(reader.subagent))
            reader.begin(path)
        if compressed:
            lines, taken, more = next_lines(self._unpacked(), final=True)
        else:
            file.seek(self._offset)
            lines, taken, more = next_lines(file, final)
        if not self._offset and lines and lines[0]:
            lines[0] = lines[0].removeprefix(BOM_UTF8)
        for line in lines:
            if line is None:
                reader.count += 1
                reader.unread("oversized")
            else:
                reader.line(line)
        if final and not more:
            reader.end()
        self._offset += taken
        self._mark = self._fingerprint(file, compressed)
        return more

    def _unpacked(self) -> IO[bytes]:
        if self._stream is None:
            self._stream = unpacked(self.log.path)
            for start in range(0, self._offset, STRETCH):
                self._stream.read(min(STRETCH, self._offset - start))
        return self._stream

    def _fingerprint(self, file: IO[bytes], compressed: bool) -> int:
        found = os.fstat(file.fileno())
        end = found.st_size if compressed else self._offset
        size = min(_SAMPLE, end)
        sample = os.pread(file.fileno(), size, 0) + os.pread(file.fileno(), size, end - size)
        return zlib.crc32(b"%d %b" % (found.st_ino, sample))
