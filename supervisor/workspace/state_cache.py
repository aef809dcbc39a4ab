"""The journal as it was last folded, so that a start does not grow slower by the month. It can always be deleted."""

import contextlib
import glob
import os
import zlib
from functools import cache
from pathlib import Path

import msgspec

import supervisor
from supervisor.places import Places
from supervisor.records.codec import decode, encode
from supervisor.records.journal import Journal
from supervisor.rules.activity import Row
from supervisor.rules.state import State

_FOLDED_BY = (
    "rules/*.py",
    "rules/signs/*.py",
    "rules/signs/languages/*.py",
    "agents/*/__init__.py",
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
    paths = [path for pattern in _FOLDED_BY for path in sorted(glob.glob(pattern, root_dir=package))]
    infos = [os.stat(f"{package}/{path}") for path in paths]
    return b"%08x" % zlib.crc32(repr([(info.st_mtime_ns, info.st_size) for info in infos]).encode())
