"""The error memory's tables. Whoever reads a pattern in order to change it does both inside `writing`."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Literal, Self, TypeVar

import msgspec

from supervisor.errors import BadInput
from supervisor.memory import similarity
from supervisor.memory.cases import without_case
from supervisor.memory.model import MAX_IMPORTANCE, AgentStrikes, FailedAttempt, Pattern, PatternRecord, Solution
from supervisor.places import Places
from supervisor.records.database import connect, explained, transaction
from supervisor.text import one_line, plain

T = TypeVar("T")
STRIKES_LAPSE = 86400.0
# These two bound the work of a near match, however many patterns there are.
PER_TERM, CANDIDATES = 50, 40
MINOR_FOR = 30 * 86400.0
_MINOR = """instr(body, CAST('"minor":true' AS BLOB))"""  # quicker than parsing; in a string the quotes are escaped
_SEARCHED = "id || ' ' || signature || ' ' || json_extract(CAST(body AS TEXT), '$.message', '$.files', '$.solution')"


class Memory:
    """Text must be masked before it gets here."""

    def __init__(self, places: Places, *, read_only: bool = False) -> None:
        self.places = places
        self._db = connect(places, read_only=read_only)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def writing(self) -> Iterator[None]:
        with explained(self.places.database), transaction(self._db):
            yield

    def rows(self, query: str, *values: object) -> list[Any]:
        with explained(self.places.database):
            return self._db.execute(query, values).fetchall()

    def bodies(self, kind: type[T], query: str, *values: object) -> list[T]:
        try:
            return [msgspec.json.decode(body, type=kind) for (body,) in self.rows(query, *values)]
        except msgspec.DecodeError as error:
            cause = f"{self.places.database} holds a record that this version cannot read ({error})"
            raise BadInput(cause, "upgrade three-strikes, or move the file away to start afresh") from None

    def find(self, pattern_id: str) -> Pattern | None:
        return next(iter(self._patterns("id = ?", plain(pattern_id))), None)

    def get(self, pattern_id: str) -> Pattern:
        if pattern := self.find(pattern_id):
            return pattern
        raise BadInput(
            f"there is no pattern {one_line(pattern_id, 80)}",
            "a report returns the id; so does `supervisor errors list`",
        )

    def same(self, wanted: Pattern) -> Pattern | None:
        """Where either side has only a failure's id, the id matches. So does any case of the same test."""
        test = without_case(wanted.failure or wanted.signature)
        how = wanted.how if wanted.failure else ""
        whole_test = Pattern("", f"{test} {how}".strip(), failure=test if wanted.failure else "")
        return self._exactly(wanted) or self._exactly(whole_test) or self._of_a_case(test, how)

    def _of_a_case(self, test: str, how: str) -> Pattern | None:
        """Earlier versions stored a pattern for each case. One with a fix comes first."""
        starts = [(test + mark, test + chr(ord(mark) + 1)) for mark in "[/"]
        stored = (p for start in starts for p in self._patterns("failure >= ? AND failure < ? LIMIT 200", *start))
        cases = [p for p in stored if without_case(p.failure) == test and (p.how == how or not (p.how and how))]
        return min(cases, key=lambda pattern: (pattern.solution != "verified", pattern.id), default=None)

    def _exactly(self, wanted: Pattern) -> Pattern | None:
        if exact := self._patterns("signature = ? LIMIT 1", wanted.signature):
            return exact[0]
        if wanted.failure and wanted.how:
            return next(iter(self._patterns("signature = ? LIMIT 1", wanted.failure)), None)
        return next(iter(self._of_failure(wanted.signature)), None)

    def similar(self, wanted: Pattern) -> list[Pattern]:
        """The nearest first, and last the same test failing in another way."""
        weights: dict[int, float] = defaultdict(float)
        for term in similarity.terms(similarity.gist(wanted)):
            rows = self.rows("SELECT number FROM terms WHERE term = ? ORDER BY number DESC LIMIT ?", term, PER_TERM)
            for (number,) in rows:
                weights[number] += 1 / len(rows)
        best = sorted(weights, key=lambda number: (-weights[number], -number))[:CANDIDATES]
        scored = [(similarity.likeness(wanted, p), p) for p in self._patterns(f"number IN ({_marks(best)})", *best)]
        near = [
            pattern for score, pattern in sorted(scored, key=lambda pair: -pair[0]) if score >= similarity.THRESHOLD
        ]
        others = self._of_failure(wanted.failure) if wanted.failure else []
        return list({p.id: p for p in (*near, *others) if p.id != wanted.id and not p.minor}.values())

    def search(self, text: str = "", limit: int = -1) -> list[Pattern]:
        """The most recently seen first. Each word must be in the id, signature, message, files or status."""
        words = plain(text).split()[:20]
        where = " AND ".join([f"instr(lower(status || ' ' || {_SEARCHED}), lower(?))"] * len(words)) or "1"
        return self._patterns(f"{where} AND NOT {_MINOR} ORDER BY last_seen DESC LIMIT ?", *words, limit)

    def size(self) -> int:
        return int(self.rows(f"SELECT count(*) FROM patterns WHERE NOT {_MINOR}")[0][0])

    def entry(self, pattern: Pattern) -> PatternRecord:
        return PatternRecord(pattern, self.attempts(pattern), self.solutions(pattern))

    def attempts(self, pattern: Pattern, last: int = -1) -> tuple[FailedAttempt, ...]:
        query = "SELECT body FROM attempts WHERE pattern = ? ORDER BY at DESC, rowid DESC LIMIT ?"
        return tuple(reversed(self.bodies(FailedAttempt, query, pattern.id, last)))

    def solutions(self, pattern: Pattern) -> tuple[Solution, ...]:
        query = "SELECT body FROM solutions WHERE pattern = ? ORDER BY verified DESC"
        return tuple(self.bodies(Solution, query, pattern.id))

    def open_in(self, path: str, since: float) -> list[Pattern]:
        here = "id IN (SELECT pattern FROM files WHERE path = ? AND role = 'failure')"
        return self._patterns(
            f"{here} AND status = 'open' AND +last_seen > ? ORDER BY +last_seen DESC LIMIT 20", plain(path), since
        )

    def fixes_in(self, paths: Iterable[str]) -> list[tuple[Pattern, Solution]]:
        query = "SELECT pattern FROM files WHERE path = ? AND role = 'fix'"
        return self._fixes(name for path in paths for (name,) in self.rows(query, plain(path)))

    def fixes_made_here(self, since: float) -> list[tuple[Pattern, Solution]]:
        query = "SELECT pattern FROM solutions WHERE verified AND tree = ? AND at > ?"
        return self._fixes(name for (name,) in self.rows(query, self.places.name, since))

    def standings(self) -> list[AgentStrikes]:
        """Of the agents that failed an attempt in the last day."""
        query = "SELECT agent, max(count) FROM strikes WHERE at > ? GROUP BY agent ORDER BY 2 DESC, agent"
        return [AgentStrikes(*row) for row in self.rows(query, time.time() - STRIKES_LAPSE)]

    def standing(self, agent: str) -> AgentStrikes:
        return next((standing for standing in self.standings() if standing.agent == agent), AgentStrikes(agent, 0))

    def save(self, pattern: Pattern) -> None:
        old = self.find(pattern.id)
        row = pattern.id, pattern.signature, pattern.failure, pattern.status, pattern.last_seen
        self.rows(
            """INSERT INTO patterns VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (id)
               DO UPDATE SET signature = ?2, failure = ?3, status = ?4, last_seen = ?5, body = ?6""",
            *row,
            msgspec.json.encode(pattern),
        )
        self._index(pattern.id, similarity.indexed_terms(old) if old else set(), similarity.indexed_terms(pattern))
        if pattern.files != (old.files if old else ()):
            self._link(pattern, "failure", pattern.files)

    def add_attempt(self, pattern: Pattern, attempt: FailedAttempt) -> bool:
        """Returns whether it is new."""
        row = pattern.id, attempt.key, attempt.at, msgspec.json.encode(attempt)
        self.rows("INSERT OR IGNORE INTO attempts VALUES (?, ?, ?, ?)", *row)
        return bool(self.rows("SELECT changes()")[0][0])

    def strike(self, pattern: Pattern, attempt: FailedAttempt) -> None:
        """Counts a failed attempt against the pattern and its agent. The caller saves the pattern."""
        if not self.add_attempt(pattern, attempt):
            return
        pattern.attempts += 1
        pattern.strikes += 1
        pattern.importance = max(pattern.importance, min(pattern.strikes, MAX_IMPORTANCE))
        self.rows(
            """INSERT INTO strikes VALUES (?1, ?2, 1, ?3) ON CONFLICT (pattern, agent)
               DO UPDATE SET count = 1 + count * (?3 - at < ?4), at = max(at, ?3)""",
            *(pattern.id, attempt.agent, attempt.at, STRIKES_LAPSE),
        )

    def solve(self, pattern: Pattern, solution: Solution) -> None:
        """A claim never takes the place of a verified fix. The caller saves the pattern."""
        row = pattern.id, solution.verified, solution.tree, solution.at, msgspec.json.encode(solution)
        self.rows("INSERT OR REPLACE INTO solutions VALUES (?, ?, ?, ?, ?)", *row)
        if solution.verified:
            self._link(pattern, "fix", solution.change.paths)
        pattern.solution = "verified" if solution.verified or pattern.solution == "verified" else "unverified"

    def clear_strikes(self, pattern: Pattern) -> None:
        pattern.strikes = 0
        self.rows("UPDATE strikes SET count = 0 WHERE pattern = ?", pattern.id)

    def forget(self, pattern: Pattern) -> None:
        self._index(pattern.id, similarity.indexed_terms(pattern), set())
        for table in ("attempts", "solutions", "files", "strikes", "sightings"):
            self.rows(f"DELETE FROM {table} WHERE pattern = ?", pattern.id)
        self.rows("DELETE FROM patterns WHERE id = ?", pattern.id)

    def forget_minor(self) -> None:
        """Those whose error has not come back."""
        for pattern in self._patterns(f"last_seen < ? AND {_MINOR} LIMIT 50", time.time() - MINOR_FOR):
            self.forget(pattern)

    def _patterns(self, where: str, *values: object) -> list[Pattern]:
        return self.bodies(Pattern, f"SELECT body FROM patterns WHERE {where}", *values)

    def _of_failure(self, failure: str) -> list[Pattern]:
        return self._patterns("failure = ? ORDER BY +last_seen DESC LIMIT 10", failure)

    def _fixes(self, names: Iterable[str]) -> list[tuple[Pattern, Solution]]:
        """A change that fixed several patterns comes once, with the most important of them."""
        patterns = sorted(filter(None, map(self.find, dict.fromkeys(names))), key=lambda pattern: pattern.importance)
        fixes = ((p, fix) for p in patterns if not p.minor for fix in self.solutions(p) if fix.verified)
        return list({(fix.change, fix.branch): (pattern, fix) for pattern, fix in fixes}.values())

    def _index(self, pattern_id: str, old: set[int], new: set[int]) -> None:
        number = self.rows("SELECT number FROM patterns WHERE id = ?", pattern_id)[0][0]
        self._db.executemany("DELETE FROM terms WHERE term = ? AND number = ?", [(t, number) for t in old - new])
        self._db.executemany("INSERT OR IGNORE INTO terms VALUES (?, ?)", [(t, number) for t in new - old])

    def _link(self, pattern: Pattern, role: Literal["failure", "fix"], paths: Iterable[str]) -> None:
        self.rows("DELETE FROM files WHERE pattern = ? AND role = ?", pattern.id, role)
        self._db.executemany("INSERT OR IGNORE INTO files VALUES (?, ?, ?)", [(pattern.id, role, p) for p in paths])


def _marks(values: list[int]) -> str:
    return ", ".join("?" * len(values))
