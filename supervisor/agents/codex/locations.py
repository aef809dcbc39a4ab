"""Where Codex keeps its logs."""

import os
import time
from collections.abc import Iterator
from pathlib import Path

from supervisor.agents.codex.log import Codex
from supervisor.agents.log_index import LogIndex, ending
from supervisor.agents.source import Log


class CodexLogs(LogIndex):
    history = "../history.jsonl"
    reader = Codex

    def locate(self) -> str:
        return self.home("CODEX_HOME", ".codex", "sessions")

    def candidates(self) -> Iterator[str]:
        for year in self.listing(self.place):
            for month in self.listing(year):
                for day in self.listing(month):
                    yield from ending(self.listing(day, one_of_many=True), ".jsonl", ".jsonl.zst")
        yield from ending(self.listing(f"{os.path.dirname(self.place)}/archived_sessions"), ".jsonl", ".jsonl.zst")

    def folders(self) -> list[str]:
        return [f"{self.place}/{time.strftime('%Y/%m/%d')}"]


def subagent_globs(parent: Log) -> list[tuple[Path, str]]:
    return [(day, "rollout-*.jsonl*") for day in _days_of(parent)]


def _days_of(log: Log) -> list[Path]:
    """Codex files a sub-agent under the day that it starts: from its parent's first day to its last."""
    folder = log.path.absolute().parent
    first = folder.parts[-3:]
    if len(first) < 3 or not all(part.isdigit() for part in first):
        return [log.path.parent]
    last = max(tuple(time.strftime("%Y %m %d", time.localtime(log.modified + 86400)).split()), first)
    return [day for day in folder.parents[2].glob("*/*/*") if first <= day.parts[-3:] <= last]
