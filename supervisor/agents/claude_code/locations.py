"""Where Claude Code keeps its logs."""

import os
from collections.abc import Iterator
from pathlib import Path

from supervisor.agents.claude_code.log import ClaudeCode
from supervisor.agents.folders import ANYWHERE, composed, dashed
from supervisor.agents.log_index import LogIndex
from supervisor.agents.source import Log
from supervisor.places import find_root, same_repository

_LONGEST_NAME = 200


class ClaudeCodeLogs(LogIndex):
    history = "../history.jsonl"
    reader = ClaudeCode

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

    def has_moved(self, path: str, first: str, latest: str) -> bool:
        """Its folder follows the shell's `cd`. Only when it relocates does the log move too."""
        root = find_root(latest)
        within = bool(root) and same_repository(root, find_root(first) or first)
        return within or path.startswith(f"{self.place}/{_project_name(root or latest)}")

    def _projects(self) -> list[str]:
        """A session that works in one worktree may keep its log in the folder of another."""
        if self.near == ANYWHERE:
            return self.listing(self.place)
        names = [_project_name(spelled) for root in self.worktrees() for spelled in (root, composed(root))]
        named = self.env.get("CLAUDE_CODE_PROJECT_DIR_NAME")
        starts = tuple(f"{self.place}/{name}-" for name in filter(None, (*names, named)))
        return [path for path in self.listing(self.place) if f"{path}-".startswith(starts)]

    def _subagents(self, folder: str, depth: int) -> Iterator[str]:
        for path in self.listing(folder, one_of_many=True):
            if path.endswith(".jsonl"):
                yield path
            elif depth and "." not in os.path.basename(path):
                yield from self._subagents(path, depth - 1)


def _project_name(folder: str) -> str:
    return dashed(folder)[:_LONGEST_NAME]


def subagent_globs(parent: Log) -> list[tuple[Path, str]]:
    return [(parent.path.with_suffix("") / "subagents", "**/agent-*.jsonl"), (parent.path.parent, "agent-*.jsonl")]
