"""Where Gemini CLI keeps its logs."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

from supervisor.agents.folders import in_tree
from supervisor.agents.gemini_cli.log import project_of
from supervisor.agents.log_index import LogIndex, ending
from supervisor.agents.source import Described, Log


class GeminiCliLogs(LogIndex):
    def locate(self) -> str:
        return self.home("GEMINI_CLI_HOME", "", ".gemini/tmp")

    def candidates(self) -> Iterator[str]:
        for project in self._projects():
            for path in self.listing(f"{project}/chats"):
                yield from ending([path] if "." in path[-6:] else self.listing(path, True), ".jsonl", ".json")

    def owns(self, cwd: str) -> bool:
        return True

    def started_in(self, found: Described) -> str:
        return found.cwd or next((root for name, root in self._hashed().items() if name in found.log.path.parts), "")

    def folders(self) -> list[str]:
        return [self.place, *(f"{project}/chats" for project in self._projects())]

    def _projects(self) -> Iterator[str]:
        hashed = tuple(self._hashed())
        for project in self.listing(self.place):
            named = f"{project}/.project_root" in self.listing(project, one_of_many=True)
            if project.endswith(hashed) or (named and in_tree(project_of(project), self.root)):
                yield project

    def _hashed(self) -> dict[str, str]:
        """Roots, by the name of their folder in older versions."""
        roots = [self.root] if self.root else self.worktrees() if self.near else []
        return {hashlib.sha256(os.fsencode(root)).hexdigest(): root for root in roots}


def subagent_globs(parent: Log) -> list[tuple[Path, str]]:
    return [(folder, "*.json*") for folder in parent.path.parent.glob("*/") if folder.name == parent.session]
