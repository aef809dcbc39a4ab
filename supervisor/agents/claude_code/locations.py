"""Where Claude Code keeps its logs."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from supervisor.agents.folders import composed
from supervisor.agents.log_index import LogIndex
from supervisor.agents.source import Log

_LONGEST_NAME = 200


class ClaudeCodeLogs(LogIndex):
    history = "../history.jsonl"

    def locate(self) -> str:
        return self.home("CLAUDE_CONFIG_DIR", ".claude", "projects")

    def candidates(self) -> Iterator[str]:
        for project in self._projects():
            for path in self.listing(project):
                if path.endswith(".jsonl"):
                    yield path
                elif f"{path}/subagents" in self.listing(path, one_of_many=True):
                    yield from self._subagents(f"{path}/subagents", depth=2)

    def folders(self) -> list[str]:
        return [self.place, *self._projects()]

    def _projects(self) -> list[str]:
        # A folder's name is its path with a dash for each UTF-16 unit that is no letter or digit.
        starts = tuple(
            f"{self.place}/{re.sub('[^A-Za-z0-9]', lambda m: '-' * (1 + (ord(m[0]) > 0xFFFF)), root)[:_LONGEST_NAME]}-"
            for root in (self.root, composed(self.root))
        )
        return [path for path in self.listing(self.place) if f"{path}-".startswith(starts)]

    def _subagents(self, folder: str, depth: int) -> Iterator[str]:
        for path in self.listing(folder, one_of_many=True):
            if path.endswith(".jsonl"):
                yield path
            elif depth and "." not in os.path.basename(path):
                yield from self._subagents(path, depth - 1)


def subagent_files(parent: Log) -> list[Path]:
    beside = parent.path.parent.glob("agent-*.jsonl")
    return [*(parent.path.with_suffix("") / "subagents").rglob("agent-*.jsonl"), *beside]
