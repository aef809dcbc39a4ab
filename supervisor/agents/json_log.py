"""Follows a log that is one JSON document, which its agent writes again whole."""

import re
from codecs import BOM_UTF8
from contextlib import suppress
from pathlib import Path
from typing import IO

import msgspec
from msgspec.structs import replace

from supervisor.agents.coerce import JsonObject, digest, parse, table
from supervisor.agents.lines import opened, signature, unreadable
from supervisor.agents.reader import Reader
from supervisor.agents.source import Log
from supervisor.agents.table import READERS
from supervisor.events import AnyEvent

_LARGEST = 256 * 1024 * 1024
_BATCH = 2000
_INDENTED = re.compile(rb'\{[ \t\r]*\n\s*"')


def is_document(file: IO[bytes], path: Path) -> bool:
    head = file.read(4096).removeprefix(BOM_UTF8).lstrip()
    if _INDENTED.match(head):
        return True
    # On one line, it differs from a log of lines only in what that line holds.
    if not any(b'"%b"' % name in head for name in (b"schema_version", b"info", b"projectHash")):
        return False
    line = (head if b"\n" in head else head + file.readline(_LARGEST)).partition(b"\n")[0]
    return _reader_for(table(parse(line)), path) is not None


def load(path: Path) -> tuple[Reader, JsonObject] | None:
    """None while the JSON is incomplete."""
    with opened(path) as file:
        data = file.read(_LARGEST + 1 if (signature(path) or (0, 0))[1] > _LARGEST else -1)
    if len(data) > _LARGEST:
        raise unreadable(path, "is a JSON document of over 256 MB", "only logs of lines can be streamed")
    document = parse(data.removeprefix(BOM_UTF8))
    if document is None:
        return None
    reader = _reader_for(table(document), path)
    if reader is None:
        raise unreadable(path, "is not an agent log")
    return reader, document


def _reader_for(document: JsonObject, path: Path) -> Reader | None:
    return next(filter(None, (kind.recognise_document(document, path) for kind in READERS.values())), None)


class JsonLog:
    def __init__(self, log: Log, position: bytes) -> None:
        self.log = log
        self._given, self._mark = 0, ""  # how many events were returned, and a digest of their keys
        self._events: list[AnyEvent] = []
        self._seen: object = None
        self._whole = True
        with suppress(ValueError):
            self._given, self._mark = msgspec.msgpack.decode(position, type=tuple[int, str])

    def read(self, final: bool = False) -> list[AnyEvent]:
        now = signature(self.log.path)
        if now and now != self._seen:
            self._load()
            self._seen = now
        if final and not self._whole:
            raise unreadable(
                self.log.path, "is not valid JSON", "it may be cut short, or hold a comment or a stray comma"
            )
        events = self._events[self._given : self._given + _BATCH]
        if events:
            self._given += len(events)
            self._mark = self._digest()
        if self._given >= len(self._events):
            self._events = []
        return events

    @property
    def behind(self) -> int:
        now = signature(self.log.path)
        return max(now[1], 1) if now and (now != self._seen or self._events) else 0

    def position(self) -> bytes:
        return msgspec.msgpack.encode((self._given, self._mark))

    def _digest(self) -> str:
        return digest([event.key for event in self._events[: self._given]])

    def _load(self) -> None:
        loaded = load(self.log.path)
        self._whole = loaded is not None
        if loaded:
            reader, document = loaded
            self.log = replace(self.log, agent=reader.agent, session=reader.session, subagent=bool(reader.subagent))
            reader.begin(self.log.path)
            for record in reader.records(document):
                reader.feed(record)
            self._events = reader.take()
            if self._digest() != self._mark:
                self._given = 0
