"""Each running Claude Code keeps `sessions/<pid>.json`. Its format may change, so what is odd tells nothing."""

import os
import time
from contextlib import suppress

from supervisor.agents.coerce import JsonObject, amount, parse, string, table
from supervisor.agents.probe import Probe, Sighting, Subject
from supervisor.events import AgentState
from supervisor.processes import is_alive

_STATES: dict[str, AgentState] = {"busy": "working", "waiting": "waiting", "idle": "done"}
_HOLDS = 0.9  # seconds
_LONG_SILENT = 600.0
_LARGEST = 64 * 1024


class StateFiles(Probe):
    def __init__(self) -> None:
        self._read: dict[str, tuple[float, dict[str, JsonObject] | None]] = {}

    def look(self, subject: Subject, *, fresh: bool) -> Sighting | None:
        records = self._records(_folder(subject), fresh)
        if records is None:
            return None
        record = records.get(subject.session)
        if record is None:
            # It removes its file when it ends. Older versions never wrote one.
            return Sighting("gone") if subject.pid or time.time() - subject.active > _LONG_SILENT else None
        here = _is_in_sight(record)
        if here and not _lives(record):
            return Sighting("gone", detail="killed")
        state, asks = _STATES.get(string(record.get("status"))), string(record.get("waitingFor"))
        # For a permission or a question, the open call says more.
        detail = asks if state == "waiting" and asks not in ("permission prompt", "input needed") else ""
        at = amount(record.get("statusUpdatedAt")) / 1000
        return Sighting(state, at, detail, amount(record.get("pid")) if here else 0) if state else None

    def sources(self, subject: Subject) -> list[str]:
        folder = _folder(subject)
        return [folder, *([f"{folder}/{subject.pid}.json", f"/proc/{subject.pid}"] if subject.pid else ())]

    def _records(self, folder: str, fresh: bool) -> dict[str, JsonObject] | None:
        """By session. None when the folder tells nothing."""
        read_at, records = self._read.get(folder, (-_HOLDS, None))
        if fresh or time.monotonic() - read_at >= _HOLDS:
            records = _read(folder) if folder else None
            self._read[folder] = time.monotonic(), records
        return records


def _folder(subject: Subject) -> str:
    config, found, _ = subject.log.rpartition("/projects/")
    return f"{config}/sessions" if found else ""


def _read(folder: str) -> dict[str, JsonObject] | None:
    try:
        paths = [entry.path for entry in os.scandir(folder) if entry.name.endswith(".json") and entry.is_file()]
    except (OSError, ValueError):
        return None
    records: dict[str, JsonObject] = {}
    for path in paths:
        with suppress(OSError), open(path, "rb") as file:
            record = table(parse(file.read(_LARGEST)))
            if not record and time.time() - os.fstat(file.fileno()).st_mtime < 2:
                return None  # it is being written, and may be any session's
            # A session that was resumed after a kill has two.
            if (session := string(record.get("sessionId"))) not in records or _lives(record):
                records[session] = record
    return records


def _lives(record: JsonObject) -> bool:
    pid = amount(record.get("pid"))
    return pid > 0 and is_alive(pid, str(record.get("procStart", "")))


def _is_in_sight(record: JsonObject) -> bool:
    """The id of a process in another container means nothing here."""
    domain = string(record.get("pidDomain"))
    try:
        return ":pid:[" not in domain or domain.endswith(os.readlink("/proc/self/ns/pid"))
    except OSError:
        return False
