"""Where a session works now, read from the end of its log."""

import os

from msgspec import Struct

from supervisor.agents.coerce import parse, table
from supervisor.agents.reader import Reader

_FIRST_STRETCH = 16 * 1024
_FARTHEST = 16 * 1024 * 1024


class LatestFolder(Struct, frozen=True):
    cwd: str = ""
    read: int = 0  # the end of the last whole line that was looked at


def latest_folder(path: str, reader: type[Reader], known: LatestFolder) -> LatestFolder:
    """It reads backwards, and no farther than what is `known`."""
    try:
        with open(path, "rb") as file:
            size, stretch = os.fstat(file.fileno()).st_size, _FIRST_STRETCH
            known = known if known.read <= size else LatestFolder()
            while True:
                start = max(size - stretch, known.read)
                *lines, unfinished = os.pread(file.fileno(), size - start, start).split(b"\n")
                rows = (table(parse(line)) for line in reversed(lines) if reader.folder_mark in line)
                cwd = next(filter(None, map(reader.folder_in, rows)), "")
                if cwd or start == known.read or stretch >= _FARTHEST:
                    return LatestFolder(cwd or known.cwd, size - len(unfinished))
                stretch *= 8
    except OSError:
        return known
