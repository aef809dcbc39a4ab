"""Opens a log of any format."""

from functools import lru_cache
from pathlib import Path

from supervisor.agents.json_log import JsonLog, is_document, load
from supervisor.agents.lines import is_compressed, opened, signature, unpacked, unreadable
from supervisor.agents.opencode.store import MAGIC, OpenCodeStore
from supervisor.agents.recognise import recognise
from supervisor.agents.source import Described, Log, Source
from supervisor.agents.table import READERS
from supervisor.agents.tail import Tail
from supervisor.errors import BadInput
from supervisor.events import AnyEvent

# A position starts with an index here.
_KINDS: tuple[type[Tail | JsonLog | OpenCodeStore], ...] = (Tail, JsonLog, OpenCodeStore)


def open_log(log: Log, position: bytes | None = None) -> Source:
    """The format is told from the content. A position that cannot be used means the start."""
    return _AnySource(log, position or b"")


def kind_of(path: Path) -> type[Tail | JsonLog | OpenCodeStore]:
    with opened(path) as file:
        if file.read(len(MAGIC)) == MAGIC:
            return OpenCodeStore
        file.seek(0)
        return JsonLog if is_document(file, path) else Tail


def describe(path: Path) -> Described | None:
    """From its first records; None unless it is one session's log."""
    try:
        found = signature(path)
    except BadInput:
        return None
    if found is None:
        return None
    described = _describe(path, found)
    unplaced = described and READERS[described.log.agent].placed_later and not described.cwd
    return _describe.__wrapped__(path, found) if unplaced else described


@lru_cache(maxsize=4096)
def _describe(path: Path, found: tuple[int, int, int]) -> Described | None:
    try:
        kind, reader = kind_of(path), None
        if kind is Tail:
            with opened(path) as file:
                reader = recognise(unpacked(path) if is_compressed(file) else file, path, final=True)
        elif kind is JsonLog and (loaded := load(path)):
            reader = loaded[0]
    except BadInput:
        return None
    if reader is None:
        return None
    return Described(Log(path, reader.agent, reader.session, found[2] / 1e9, bool(reader.subagent)), reader.cwd)


class _AnySource:
    """Leaves the kind of source open until the file has shown what it is."""

    def __init__(self, log: Log, position: bytes) -> None:
        self._settled = bool(position) and position[0] < len(_KINDS)
        self._source = _KINDS[position[0] if self._settled else 0](log, position[1:])
        self._seen: object = None
        self._refused: object = None  # the file as it was when it could not be read
        self.log = self._source.log

    def read(self, final: bool = False) -> list[AnyEvent]:
        path = self.log.path
        if not self._settled or final:
            now = signature(path)
            if now is None and final:
                raise unreadable(path, "does not exist", "check the path")
            if now and now != self._seen and not self._settled:
                self._source, self._seen = kind_of(path)(self.log, b""), now
        try:
            events = self._source.read(final)
        except BadInput:
            self._refused = signature(path)
            if not final and self._refused is None:
                return []  # removed while it was being read
            raise
        self._settled = self._settled or bool(events)
        self.log = self._source.log
        return events

    @property
    def behind(self) -> int:
        try:
            return 0 if self._refused and self._refused == signature(self.log.path) else self._source.behind
        except BadInput:
            return 0  # the next read says why

    def position(self) -> bytes:
        return bytes([_KINDS.index(type(self._source))]) + self._source.position() if self._settled else b""
