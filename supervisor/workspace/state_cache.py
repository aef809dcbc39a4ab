"""The journal as it was last folded, so that a start does not grow slower by the month. It can always be deleted."""

import contextlib
import os
import zlib
from functools import cache
from pathlib import Path

import msgspec

import supervisor
from supervisor.agents.table import BOOKKEEPING_TOOLS
from supervisor.places import Places
from supervisor.records.codec import decode, encode
from supervisor.records.journal import Journal
from supervisor.rules.activity import Row
from supervisor.rules.state import State

_FOLDED_IN = ("rules", "rules/signs", "rules/signs/languages")
_FOLDED_BY = (
    "bounded.py",
    "config.py",
    "events.py",
    "masking.py",
    "paths.py",
    "text.py",
)


class Folded(msgspec.Struct):
    key: str  # of the last event in it
    state: State
    rows: list[Row]


class StateCache:
    def __init__(self, places: Places) -> None:
        self._path = Path(places.own, "folded")
        self._rules = _rules_stamp()

    def load(self, journal: Journal) -> Folded | None:
        try:
            data = self._path.read_bytes()
            if data.startswith(self._rules):
                folded = decode(data.removeprefix(self._rules), msgspec.json.Decoder(Folded))
                return folded if journal.seq_of(folded.key) else None
        except (OSError, ValueError):
            pass
        return None

    def save(self, folded: Folded) -> None:
        with contextlib.suppress(OSError):
            self._path.write_bytes(self._rules + encode(folded))


@cache
def _rules_stamp() -> bytes:
    """Other rules would fold the same events to another state. Python trusts its bytecode by the same two facts."""
    package = os.path.dirname(supervisor.__file__)
    paths = [f"{folder}/{name}" for folder in _FOLDED_IN for name in sorted(os.listdir(f"{package}/{folder}"))]
    infos = [os.stat(f"{package}/{path}") for path in (*paths, *_FOLDED_BY) if path.endswith(".py")]
    facts = [(info.st_mtime_ns, info.st_size) for info in infos], sorted(BOOKKEEPING_TOOLS)
    return b"%08x" % zlib.crc32(repr(facts).encode())
