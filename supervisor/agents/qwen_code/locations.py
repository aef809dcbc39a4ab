"""Where Qwen Code keeps its logs."""

import re
from collections.abc import Iterator
from pathlib import Path

from supervisor.agents.folders import composed
from supervisor.agents.log_index import LogIndex, ending
from supervisor.agents.source import Log


class QwenCodeLogs(LogIndex):
    def locate(self) -> str:
        return self.home("QWEN_RUNTIME_DIR" if self.env.get("QWEN_RUNTIME_DIR") else "QWEN_HOME", ".qwen", "projects")

    def candidates(self) -> Iterator[str]:
        for project in self._projects():
            yield from ending(self.listing(f"{project}/chats"), ".jsonl")
            for session in self.listing(f"{project}/subagents"):
                yield from ending(self.listing(session, one_of_many=True), ".jsonl")

    def folders(self) -> list[str]:
        return [self.place, *(f"{project}/chats" for project in self._projects())]

    def _projects(self) -> list[str]:
        # A folder's name is its path with a dash for each UTF-16 unit that is no letter or digit.
        roots = (self.root.rstrip("/"), composed(self.root).rstrip("/"))
        names = (re.sub("[^A-Za-z0-9]", lambda found: "-" * (1 + (ord(found[0]) > 0xFFFF)), root) for root in roots)
        starts = tuple(f"{self.place}/{name}-" for name in names)
        return [path for path in self.listing(self.place) if f"{path}-".startswith(starts)]


def subagent_files(parent: Log) -> list[Path]:
    files = parent.path.absolute().parent.parent.glob("subagents/*/*.jsonl")
    return [file for file in files if file.parent.name == parent.session]
