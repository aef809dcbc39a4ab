"""Opens a log of any format."""

from pathlib import Path

from supervisor.agents.folders import modified
from supervisor.agents.lines import is_compressed, signature, unpacked
from supervisor.agents.recognise import recognise
from supervisor.agents.source import Log, Source
from supervisor.agents.tail import Tail
from supervisor.errors import BadInput


def open_log(log: Log, position: bytes | None = None) -> Source:
    return Tail(log, position)


def describe(path: Path) -> tuple[Log, str] | None:
    """The log and the folder that it started in, read from its first records."""
    try:
        signature(path)
        with open(path, "rb") as file:
            reader = recognise(unpacked(path) if is_compressed(file) else file, path, final=True)
    except (OSError, BadInput):
        return None
    if reader is None:
        return None
    return Log(path, reader.agent, reader.session, modified(str(path)) or 0.0, bool(reader.subagent)), reader.cwd
