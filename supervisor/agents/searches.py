"""Where each agent keeps its logs."""

import os
import re
import time
from collections.abc import Iterator

from supervisor.agents.folders import Search

_LONGEST_NAME = 200


def claude_subagents(log: str) -> str:
    return f"{log.removesuffix('.jsonl')}/subagents"


class ClaudeCodeSearch(Search):
    agent = "claude-code"

    def locate(self) -> str:
        home = self.home("CLAUDE_CONFIG_DIR", ".claude")
        return home and f"{home}/projects"

    def _projects(self) -> list[str]:
        # A folder's name is its path with a dash for each UTF-16 unit that is no letter or digit.
        name = re.sub("[^A-Za-z0-9]", lambda match: "--" if ord(match[0]) > 0xFFFF else "-", self.root)
        start = f"{self.place}/{name[:_LONGEST_NAME]}"
        return [path for path in self.listing(self.place) if path == start or path.startswith(f"{start}-")]

    def candidates(self, since: float) -> Iterator[str]:
        for project in self._projects():
            for path in self.listing(project):
                if path.endswith(".jsonl"):
                    yield path
                else:
                    yield from (log for log in self.listing(claude_subagents(path)) if log.endswith(".jsonl"))

    def folders(self) -> list[str]:
        return [self.place, *self._projects()]


class CodexSearch(Search):
    agent = "codex"

    def locate(self) -> str:
        home = self.home("CODEX_HOME", ".codex")
        return home and f"{home}/sessions"

    def candidates(self, since: float) -> Iterator[str]:
        for year in self.listing(self.place):
            for month in self.listing(year):
                for day in self.listing(month):
                    yield from (path for path in self.listing(day) if path.endswith((".jsonl", ".jsonl.zst")))

    def folders(self) -> list[str]:
        today = f"{self.place}/{time.strftime('%Y/%m/%d')}"
        return [today, os.path.dirname(today)]


SEARCHES: tuple[type[Search], ...] = (ClaudeCodeSearch, CodexSearch)
