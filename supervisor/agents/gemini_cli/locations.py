"""Where Gemini CLI keeps its logs."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

from supervisor.agents.folders import in_tree
from supervisor.agents.gemini_cli.log import project_of
from supervisor.agents.log_index import LogIndex, ending
from supervisor.agents.source import Log


class GeminiCliLogs(LogIndex):
    def locate(self) -> str:
        return self.home("GEMINI_CLI_HOME", "", ".gemini/tmp")

    def candidates(self) -> Iterator[str]:
        for project in self._projects():
            for path in self.listing(f"{project}/chats"):
                yield from ending([path] if "." in path[-6:] else self.listing(path, True), ".jsonl", ".json")

    def owns(self, cwd: str) -> bool:
        return True

    def folders(self) -> list[str]:
        return [self.place, *(f"{project}/chats" for project in self._projects())]

    def _projects(self) -> Iterator[str]:
        hashed = hashlib.sha256(os.fsencode(self.root)).hexdigest()  # the name in older versions
        for project in self.listing(self.place):
            named = f"{project}/.project_root" in self.listing(project, one_of_many=True)
            if project.endswith(hashed) or (named and in_tree(project_of(project), self.root)):
                yield project


def subagent_files(parent: Log) -> list[Path]:
    return [file for file in parent.path.parent.glob("*/*.json*") if file.parent.name == parent.session]
