"""The error memory as JSONL, for a team to share."""

from collections.abc import Iterable, Iterator
from typing import Annotated

import msgspec
from msgspec.structs import replace

from supervisor.errors import BadInput
from supervisor.masking import mask
from supervisor.memory.model import PatternRecord, pattern_id
from supervisor.memory.store import Memory
from supervisor.outgoing import masked
from supervisor.text import one_line

FORMAT = 1
MAX_LINE = 2_000_000
MAX_ATTEMPTS = 20
BATCH = 100  # in one transaction, so that a running engine never waits long


class Shared(PatternRecord, frozen=True):
    format: Annotated[int, msgspec.Meta(ge=1)] = FORMAT


def export(memory: Memory) -> Iterator[str]:
    """In the order of the ids, so that a file under version control changes little."""
    for pattern in sorted(memory.search(), key=lambda pattern: pattern.id):
        solutions = tuple(replace(solution, tree="", branch="") for solution in memory.solutions(pattern))
        yield msgspec.json.encode(Shared(pattern, memory.attempts(pattern, MAX_ATTEMPTS), solutions)).decode()


def read(lines: Iterable[bytes], name: str) -> list[PatternRecord]:
    entries: list[PatternRecord] = []
    for number, line in enumerate(lines, 1):
        try:
            if len(line) > MAX_LINE:
                raise ValueError(f"it is over {MAX_LINE:,} bytes")
            if not line.strip():
                continue
            entry = masked(msgspec.json.decode(line.removeprefix(b"\xef\xbb\xbf"), type=Shared))
            if entry.format > FORMAT:
                raise ValueError(f"format {entry.format} is from a newer version of supervisor")
            if not entry.pattern.signature.strip():
                raise ValueError("its signature is empty")
        except (ValueError, RecursionError) as error:
            cause = f"{name}, line {number}: {one_line(mask(str(error)))}"
            raise BadInput(cause, "nothing was imported; `supervisor errors export` writes the format") from None
        entries.append(entry)
    return entries


def merge(memory: Memory, entries: list[PatternRecord]) -> int:
    """Returns how many patterns are new. A second merge of the same entries changes nothing."""
    new = 0
    for start in range(0, len(entries), BATCH):
        with memory.writing():
            new += sum(_merge(memory, entry) for entry in entries[start : start + BATCH])
    return new


def _merge(memory: Memory, entry: PatternRecord) -> bool:
    theirs = replace(entry.pattern, id=pattern_id(entry.pattern.signature), solution="none", strikes=0)
    known = memory.same(theirs)
    pattern = known or theirs
    for attempt in entry.attempts:
        memory.add_attempt(pattern, attempt)
    for solution in entry.solutions:
        # Evidence from this repository is never given up for a file's word.
        ours = [own for own in memory.solutions(pattern) if own.verified == solution.verified]
        if not any(own.tree or own.at >= solution.at for own in ours):
            memory.solve(pattern, replace(solution, tree="", branch=""))
    pattern.attempts = max(pattern.attempts, theirs.attempts, len(memory.attempts(pattern)))
    pattern.importance, pattern.seen = max(pattern.importance, theirs.importance), max(pattern.seen, theirs.seen)
    pattern.first_seen = min(pattern.first_seen, theirs.first_seen)
    pattern.flaky |= theirs.flaky
    pattern.came_back |= theirs.came_back
    pattern.minor &= theirs.minor
    if theirs.last_seen > pattern.last_seen:
        pattern.last_seen, pattern.status = theirs.last_seen, theirs.status
    memory.save(pattern)
    return known is None
