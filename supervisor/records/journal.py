"""The append-only journal of one working tree."""

import copy
import json
import os
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import msgspec
from msgspec.structs import replace

from supervisor.disk_space import room_in
from supervisor.errors import BadInput
from supervisor.events import AnyEvent, CallFinished, Edit
from supervisor.places import Places
from supervisor.records.codec import decode, encode
from supervisor.records.database import connect, explained, transaction
from supervisor.text import head_and_tail

MAX_EVIDENCE = 256_000
_decoder: msgspec.json.Decoder[AnyEvent] = msgspec.json.Decoder(AnyEvent)


class Journal:
    def __init__(self, places: Places, *, read_only: bool = False) -> None:
        self._db = connect(places, read_only=read_only)
        self._tree, self._path = places.name, places.database

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def as_of_now(self) -> Iterator[None]:
        """What is read inside belongs together, whatever an engine appends meanwhile."""
        with explained(self._path):
            self._db.execute("BEGIN")
        try:
            yield
        finally:
            self._db.rollback()

    def of_tree(self, name: str) -> "Journal":
        """Another worktree's, on this one's connection."""
        other = copy.copy(self)
        other._tree = name
        return other

    def erase(self) -> None:
        """For a worktree that is long gone. What the error memory learned there stays."""
        with explained(self._path), transaction(self._db):
            self._db.execute("DELETE FROM evidence WHERE seq IN (SELECT seq FROM events WHERE tree = ?)", (self._tree,))
            for table in ("events", "positions", "lines", "documents", "sightings", "learned", "news"):
                self._db.execute(f"DELETE FROM {table} WHERE tree = ?", (self._tree,))

    def events(self, after: int = 0) -> Iterator[AnyEvent]:
        """In order, without their outputs and diffs."""
        with explained(self._path):
            query = "SELECT body FROM events WHERE +tree = ? AND seq > ? ORDER BY seq"
            for (body,) in self._db.execute(query, (self._tree, after)):
                yield self._decode(body)

    def last_seq(self) -> int:
        return sum(seq for (seq,) in self._rows("SELECT seq FROM events WHERE +tree = ? ORDER BY seq DESC LIMIT 1"))

    def last_time(self) -> float:
        """Of the latest events. Some logs give theirs none."""
        rows = self._rows("SELECT body FROM events WHERE +tree = ? ORDER BY seq DESC LIMIT 100")
        return max((self._decode(body).at for (body,) in rows), default=0.0)

    def seq_of(self, key: str) -> int:
        """Zero for a key that the journal does not hold."""
        return sum(seq for (seq,) in self._rows("SELECT seq FROM events WHERE tree = ? AND key = ?", _storable(key)))

    def evidence(self, key: str) -> AnyEvent | None:
        """One event, with its output and diffs."""
        query = "SELECT e.body, v.body FROM events e LEFT JOIN evidence v USING (seq) WHERE tree = ? AND key = ?"
        for body, bulk in self._rows(query, _storable(key)):
            event = self._decode(body)
            if bulk is None:
                return event
            output, edits = json.loads(zlib.decompress(bulk))
            return replace(event, output=output, edits=tuple(Edit(*edit) for edit in edits))
        return None

    def unseen(self, events: Iterable[AnyEvent]) -> list[AnyEvent]:
        first: dict[str, AnyEvent] = {}
        for event in events:
            first.setdefault(event.key, event)
        query = "SELECT 1 FROM events WHERE tree = ? AND key = ?"
        with explained(self._path):
            return [
                e for key, e in first.items() if not self._db.execute(query, (self._tree, _storable(key))).fetchone()
            ]

    def append(
        self, events: Sequence[AnyEvent], lines: Sequence[tuple[str, str]], positions: Mapping[str, bytes]
    ) -> None:
        """Events, the log lines that they gave rise to and how far each log is read: all, or nothing."""
        with explained(self._path), transaction(self._db):
            with_evidence = self._has_room()
            for event in events:
                self._insert(event, with_evidence)
            self._db.executemany("INSERT INTO lines VALUES (NULL, ?, ?, ?)", [(self._tree, *line) for line in lines])
            rows = [(self._tree, os.fsencode(log), position) for log, position in positions.items()]
            self._db.executemany("INSERT OR REPLACE INTO positions VALUES (?, ?, ?)", rows)

    def positions(self) -> dict[str, bytes]:
        return {os.fsdecode(log): at for log, at in self._rows("SELECT log, position FROM positions WHERE tree = ?")}

    def lines(self, file: str) -> list[str]:
        return [text for (text,) in self._rows("SELECT text FROM lines WHERE tree = ? AND file = ? ORDER BY seq", file)]

    def save_document(self, path: str, text: str) -> None:
        with explained(self._path):
            self._db.execute("INSERT OR REPLACE INTO documents VALUES (?, ?, ?)", (self._tree, path, text))

    def documents(self) -> list[str]:
        return [path for (path,) in self._rows("SELECT path FROM documents WHERE tree = ?")]

    def document(self, path: str) -> str:
        return "".join(text for (text,) in self._rows("SELECT text FROM documents WHERE tree = ? AND path = ?", path))

    def _rows(self, query: str, *values: str) -> list[Any]:
        with explained(self._path):
            return self._db.execute(query, (self._tree, *values)).fetchall()

    def _has_room(self) -> bool:
        """Counting goes on in the disk's reserve, but outputs and diffs are no longer kept."""
        try:
            return room_in(os.path.dirname(self._path)) > 0
        except OSError:
            return True  # the write says what is wrong

    def _insert(self, event: AnyEvent, with_evidence: bool) -> None:
        bulk = None
        if isinstance(event, CallFinished) and (event.output or event.edits):
            edits = [(edit.path, edit.kind, head_and_tail(edit.diff, MAX_EVIDENCE)) for edit in event.edits]
            bulk = zlib.compress(json.dumps([head_and_tail(event.output, MAX_EVIDENCE), edits]).encode(), 1)
            event = replace(event, output="", edits=())
        row = (self._tree, _storable(event.key), _storable(event.session), encode(event))
        seq = self._db.execute("INSERT INTO events VALUES (NULL, ?, ?, ?, ?)", row).lastrowid
        if bulk and with_evidence:
            self._db.execute("INSERT INTO evidence VALUES (?, ?)", (seq, bulk))

    def _decode(self, body: bytes) -> AnyEvent:
        try:
            return decode(body, _decoder)
        except ValueError as error:
            cause = f"{self._path} holds an event that this version cannot read ({error})"
            raise BadInput(cause, "upgrade three-strikes, or move the file away to start afresh") from None


def _storable(text: str) -> str:
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()
