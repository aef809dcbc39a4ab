"""Tells a log's format from its content."""

from pathlib import Path
from typing import IO

from supervisor.agents.coerce import JsonObject, parse, table
from supervisor.agents.lines import next_lines, unreadable
from supervisor.agents.reader import Reader
from supervisor.agents.table import READERS
from supervisor.errors import BadInput

_FARTHEST = 16 * 1024 * 1024
_PATIENCE = 10  # lines of no known format, before a file that may still grow is given up on
_STEP = 32 * 1024


def recognise(file: IO[bytes], path: Path, final: bool) -> Reader | None:
    """A reader for a log of lines, or None while too little is written to tell."""
    read = strange = expected = 0
    more, opening = True, b""
    reader: Reader | None = None
    while more and read < _FARTHEST:
        lines, taken, more = next_lines(file, final, _STEP)
        if not read and lines and lines[0] and (lines[0][:2] in (b"\xff\xfe", b"\xfe\xff") or _wide(lines[0])):
            raise unreadable(path, "is UTF-16, and logs are UTF-8", "convert it with iconv -f UTF-16 -t UTF-8")
        opening = opening or (lines[0] or b"" if lines else b"")
        read += min(taken, _STEP)  # one long record does not use it all up
        for line in lines:
            if not line or line.isspace():
                continue
            start = line[:200].decode(errors="replace").lstrip("\ufeff\0 \t")
            row: JsonObject = table(parse(line)) if start.startswith("{") else {"line": start}
            reader = reader or next(filter(None, (kind.recognise(row, path) for kind in READERS.values())), None)
            if reader and reader.introduced(row):
                return reader
            if reader or any(kind.expects(row) for kind in READERS.values()):
                expected += 1
            else:
                strange += 1
    if reader and (final or more):
        return reader
    if expected and final:
        raise unreadable(path, "holds no conversation", "the agent wrote only its own bookkeeping there")
    if final or (strange >= _PATIENCE and not expected):
        raise _stranger(path, opening) if strange else unreadable(path, "is empty")
    return None


def _stranger(path: Path, first_line: bytes) -> BadInput:
    if b"}\r{" in first_line:
        return unreadable(path, "is not an agent log: its lines end in a bare CR", "convert it with tr '\\r' '\\n'")
    if first_line.strip() == b"[" or first_line.startswith(b"[{"):
        return unreadable(path, "is not an agent log: it is one JSON array", "for a record a line, use jq -c '.[]'")
    return unreadable(path, "is not an agent log")


def _wide(line: bytes) -> bool:
    return line[:4] in (b'{\0"\0', b'\0{\0"')
