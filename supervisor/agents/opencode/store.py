"""OpenCode's or Kilo's SQLite store. Only `session`, `message` and `part` are read: other tables hold credentials."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from supervisor.agents.coerce import parse, seconds, string, table
from supervisor.agents.lines import STRETCH, signature, unreadable
from supervisor.agents.opencode.log import Kilo, OpenCode, is_settled
from supervisor.agents.source import Log
from supervisor.events import AnyEvent

if TYPE_CHECKING:
    from sqlite3 import Connection

MAGIC = b"SQLite format 3\0"
_MOST_WAITING = 128
_SESSIONS = """SELECT id, parent_id, directory, version, time_created, max(time_updated, coalesce(
    (SELECT time_updated FROM part WHERE session_id = session.id ORDER BY rowid DESC LIMIT 1), 0)) FROM session"""
_KILO_TABLE = "SELECT 1 FROM sqlite_master WHERE name GLOB 'kilo_*'"
_PARTS = """SELECT part.rowid, part.id, part.time_created, part.data, message.data
    FROM part JOIN message ON message.id = part.message_id WHERE part.session_id = ? AND """


class StoreBusy(Exception):
    """OpenCode is writing, or has not made its tables yet."""


class StoredSession(Struct, frozen=True):
    log: Log
    root: str  # the session that a person started
    cwd: str
    version: str
    created: float


class _Place(msgspec.Struct):
    reader: OpenCode
    row: int = 0
    part: str = ""  # the id in that row: after a revert, SQLite gives its number to another
    waiting: list[int] = []  # rows that will be updated in place
    kilo: bool = False


def stamp(path: Path) -> object:
    """Changes when the store does."""
    return signature(path), signature(Path(f"{path}-wal"))


@contextmanager
def _connect(path: Path) -> Iterator["Connection"]:
    import sqlite3

    try:
        # Even a read-only connection would leave a write-ahead log beside a store that nobody has open.
        at_rest = not os.path.exists(f"{path}-wal") and not os.path.exists(f"{path}-journal")
        address = f"{path.absolute().as_uri()}?mode=ro{'&immutable=1' if at_rest else ''}"
        with closing(sqlite3.connect(address, uri=True, timeout=0.2)) as database:
            database.text_factory = lambda data: data.decode(errors="replace")
            yield database
    except sqlite3.Error as error:
        if "locked" in str(error) or "busy" in str(error):
            raise StoreBusy from None
        raise unreadable(path, f"cannot be read as an OpenCode store: {error}") from None


def sessions(path: Path) -> list[StoredSession]:
    """Oldest first."""
    with _connect(path) as database:
        rows = database.execute(_SESSIONS).fetchall()
        kilo = database.execute(_KILO_TABLE).fetchone() or path.name.startswith(Kilo.agent)
    parents = {row[0]: row[1] for row in rows}
    found = []
    for name, parent, cwd, version, created, updated in rows:
        root = name
        for _ in range(16):
            root = parents.get(root) or root
        log = Log(path, Kilo.agent if kilo else OpenCode.agent, string(name), seconds(updated), bool(parent))
        found.append(StoredSession(log, string(root), string(cwd), string(version), seconds(created)))
    return sorted(found, key=lambda session: session.created)


class OpenCodeStore:
    """One session; the latest, when none is named."""

    def __init__(self, log: Log, position: bytes) -> None:
        self.log = log
        self._seen: object = None
        try:
            self._place: _Place | None = msgspec.msgpack.decode(position, type=_Place)
        except ValueError:
            self._place = None
        if self._place:
            if self._place.kilo:
                self._place.reader = Kilo(**msgspec.structs.asdict(self._place.reader))
            reader = self._place.reader
            self.log = replace(log, agent=reader.agent, session=reader.subagent or reader.session)

    def read(self, final: bool = False) -> list[AnyEvent]:
        now = stamp(self.log.path)
        if now == self._seen:
            return []
        try:
            self._place = self._place or self._begin(final)
            if self._place is None or not self._advance(self._place):
                self._seen = now
        except StoreBusy:
            if final:
                raise unreadable(self.log.path, "is locked", "try again when OpenCode has finished writing") from None
        return self._place.reader.take() if self._place else []

    @property
    def behind(self) -> int:
        return int(stamp(self.log.path) != self._seen)

    def position(self) -> bytes:
        return msgspec.msgpack.encode(self._place) if self._place else b""

    def _begin(self, final: bool) -> _Place | None:
        wanted = self.log.session
        found = [s for s in sessions(self.log.path) if (s.log.session == wanted if wanted else not s.log.subagent)]
        if not found:
            if final:
                raise unreadable(self.log.path, f"holds no session {wanted}".rstrip())
            return None
        session = found[-1]
        self.log = session.log
        child = self.log.session if self.log.subagent else ""
        kilo = self.log.agent == Kilo.agent
        reader = (Kilo if kilo else OpenCode)(
            session=session.root, subagent=child, cwd=session.cwd, version=session.version
        )
        reader.at = session.created
        reader.begin(self.log.path)
        return _Place(reader, kilo=kilo)

    def _advance(self, place: _Place) -> bool:
        session, taken = self.log.session, 0
        with _connect(self.log.path) as database:
            database.execute("BEGIN")
            last = database.execute("SELECT id FROM part WHERE rowid = ?", (place.row,)).fetchone()
            if place.row and last != (place.part,):
                place.row, place.waiting = 0, []
            marks = ",".join("?" * len(place.waiting))
            query = f"{_PARTS} part.rowid IN ({marks}) ORDER BY part.rowid"
            updated = database.execute(query, (session, *place.waiting)).fetchall()
            place.waiting = []
            for row in updated:
                self._feed(place, *row)
            for row in database.execute(f"{_PARTS} part.rowid > ? ORDER BY part.rowid", (session, place.row)):
                place.row, place.part = row[0], string(row[1])
                self._feed(place, *row)
                taken += len(string(row[3]))
                if taken > STRETCH:
                    return True
        return False

    def _feed(self, place: _Place, row: int, _: str, created: Any, data: Any, of: Any) -> None:
        message, part = parse(string(of)), parse(string(data))
        place.reader.count = row - 1  # keeps an unread part's key the same however often its neighbours are read
        place.reader.feed({"message": message, "part": part, "at": created})
        if not is_settled(table(message), table(part)):
            place.waiting = [*place.waiting[-_MOST_WAITING:], row]
