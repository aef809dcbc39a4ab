"""What one tree's engine notes down in order to learn: how far it got, what is failing, and news from outside."""

import time

import msgspec
from msgspec import Struct

from supervisor.events import Check, Failure
from supervisor.memory.store import Memory

MAX_SIGHTINGS = 500
NEWS_KEEPS = 3600.0


class Point(Struct, frozen=True):
    """A check's place in the journal, and the files before and after it."""

    seq: int
    tree: str = ""
    tree_after: str = ""
    command: str = ""  # a digest of its folder and its command line


class Sighting(Struct):
    """A pattern that is failing in this tree."""

    pattern: str
    failure: Failure
    check: Check  # the last that reported it, without its lists
    session: str
    first: Point
    last: Point
    attempts: int = 0
    gone: Point | None = None  # where it stopped failing, while others still did
    recalled: str = ""  # what the memory knew when it came
    similar: bool = False  # that was of another pattern
    others: tuple[Failure, ...] = ()  # the test's other cases that fail in the same way
    failed_fixes: int = 0  # the attempts after it was first seen
    new_test: bool = False  # its test was written in the task in which it first failed
    bent: bool = False  # it stopped failing because its test was changed

    @property
    def cases(self) -> tuple[Failure, ...]:
        return self.failure, *self.others


class Sightings:
    def __init__(self, memory: Memory) -> None:
        self._memory, self._tree = memory, memory.places.name

    def wait_at_most(self, seconds: float) -> None:
        """For another writer."""
        self._memory.rows(f"PRAGMA busy_timeout = {int(seconds * 1000)}")

    def version(self) -> int:
        """Differs once another connection has written."""
        return int(self._memory.rows("PRAGMA data_version")[0][0])

    def position(self) -> tuple[int, str]:
        """The last event learned from, and the last snapshot looked over."""
        rows = self._memory.rows("SELECT seq, snapshot FROM learned WHERE tree = ?", self._tree)
        return rows[0] if rows else (0, "")

    def learned(self, seq: int) -> None:
        query = "INSERT INTO learned (tree, seq) VALUES (?1, ?2) ON CONFLICT (tree) DO UPDATE SET seq = ?2"
        self._memory.rows(query, self._tree, seq)

    def looked_over(self, snapshot: str) -> None:
        query = "INSERT INTO learned (tree, snapshot) VALUES (?1, ?2) ON CONFLICT (tree) DO UPDATE SET snapshot = ?2"
        self._memory.rows(query, self._tree, snapshot)

    def failing(self) -> dict[str, Sighting]:
        found = self._memory.bodies(Sighting, "SELECT body FROM sightings WHERE tree = ?", self._tree)
        return {sighting.pattern: sighting for sighting in found}

    def save(self, sighting: Sighting) -> None:
        row = self._tree, sighting.pattern, sighting.last.seq, msgspec.json.encode(sighting)
        self._memory.rows("INSERT OR REPLACE INTO sightings VALUES (?, ?, ?, ?)", *row)

    def drop(self, sighting: Sighting) -> None:
        self._memory.rows("DELETE FROM sightings WHERE tree = ? AND pattern = ?", self._tree, sighting.pattern)

    def trim(self) -> None:
        oldest = "SELECT rowid FROM sightings WHERE tree = ? ORDER BY seq DESC LIMIT -1 OFFSET ?"
        self._memory.rows(f"DELETE FROM sightings WHERE rowid IN ({oldest})", self._tree, MAX_SIGHTINGS)

    def announce(self, text: str) -> None:
        """For the pane, from a process that has no engine."""
        now = time.time()
        self._memory.rows("DELETE FROM news WHERE at < ?", now - NEWS_KEEPS)
        self._memory.rows("INSERT INTO news VALUES (NULL, ?, ?, ?)", self._tree, now, text)

    def news(self) -> list[tuple[float, str]]:
        query = "SELECT at, text FROM news WHERE tree = ? AND at > ? ORDER BY seq DESC LIMIT 20"
        return self._memory.rows(query, self._tree, time.time() - NEWS_KEEPS)[::-1]
