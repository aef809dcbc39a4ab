"""Where each agent keeps its logs."""

import hashlib
import os
import re
import time
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from supervisor.agents import aider, custom, opencode_store
from supervisor.agents.folders import composed, in_tree
from supervisor.agents.gemini_cli import project_of
from supervisor.agents.log_index import LogIndex
from supervisor.agents.source import Log
from supervisor.errors import BadInput

_LONGEST_NAME = 200


def _ending(paths: Iterable[str], *suffixes: str) -> list[str]:
    return [path for path in paths if path.endswith(suffixes)]


class ClaudeCodeSearch(LogIndex):
    agent = "claude-code"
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


class CodexSearch(LogIndex):
    agent = "codex"
    history = "../history.jsonl"

    def locate(self) -> str:
        return self.home("CODEX_HOME", ".codex", "sessions")

    def candidates(self) -> Iterator[str]:
        for year in self.listing(self.place):
            for month in self.listing(year):
                for day in self.listing(month):
                    yield from _ending(self.listing(day, one_of_many=True), ".jsonl", ".jsonl.zst")

    def folders(self) -> list[str]:
        return [f"{self.place}/{time.strftime('%Y/%m/%d')}"]


class GeminiSearch(LogIndex):
    agent = "gemini-cli"

    def locate(self) -> str:
        return self.home("GEMINI_CLI_HOME", "", ".gemini/tmp")

    def candidates(self) -> Iterator[str]:
        for project in self._projects():
            for path in self.listing(f"{project}/chats"):
                yield from _ending([path] if "." in path[-6:] else self.listing(path, True), ".jsonl", ".json")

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


class OpenCodeSearch(LogIndex):
    agent = "opencode"

    def __init__(self, root: str, env: Mapping[str, str]) -> None:
        super().__init__(root, env)
        self._stored: dict[str, tuple[object, list[Log]]] = {}

    def locate(self) -> str:
        return self.home("XDG_DATA_HOME", ".local/share", "opencode")

    def candidates(self) -> list[str]:
        if named := self.env.get("OPENCODE_DB"):
            return [os.path.join(self.place, named)]
        try:
            names = os.listdir(self.place)
        except OSError:
            return []
        return [f"{self.place}/{name}" for name in names if name.startswith("opencode") and name.endswith(".db")]

    def find(self, since: float) -> list[Log]:
        return [log for path in self.candidates() for log in self._sessions(path) if log.modified >= since]

    def folders(self) -> list[str]:
        return [os.path.dirname(path) for path in self.candidates()] or [self.place]

    def _sessions(self, path: str) -> list[Log]:
        seen, logs = self._stored.get(path, (None, []))
        try:
            now = opencode_store.stamp(Path(path))
            if now != seen:
                sessions = opencode_store.sessions(Path(path))
                ours = {cwd for cwd in {session.cwd for session in sessions} if in_tree(cwd, self.root)}
                logs = [session.log for session in sessions if session.cwd in ours]
                self._stored[path] = (now, logs)
        except (BadInput, opencode_store.StoreBusy):
            pass  # not made yet, or being written: the next call tries again
        return logs


class CopilotSearch(LogIndex):
    agent = "copilot-cli"

    def locate(self) -> str:
        return self.home("COPILOT_HOME", ".copilot", "session-state")

    def candidates(self) -> Iterator[str]:
        for session in self.listing(self.place):
            yield from _ending(self.listing(session, one_of_many=True), "/events.jsonl")


class KiroSearch(LogIndex):
    agent = "kiro-cli"

    def locate(self) -> str:
        return self.home("KIRO_HOME", ".kiro", "sessions/cli")

    def candidates(self) -> list[str]:
        return _ending(self.listing(self.place), ".jsonl")


class AiderSearch(LogIndex):
    agent = "aider"

    def locate(self) -> str:
        return os.path.join(self.root, self.env.get("AIDER_CHAT_HISTORY_FILE") or aider.HISTORY)

    def candidates(self) -> list[str]:
        return [self.place]

    def owns(self, cwd: str) -> bool:
        return True

    def folders(self) -> list[str]:
        return [os.path.dirname(self.place)]


class CustomSearch(LogIndex):
    agent = "custom"

    def locate(self) -> str:
        return os.path.join(self.root, custom.FOLDER)

    def candidates(self) -> list[str]:
        return [path for path in _ending(self.listing(self.place), ".jsonl") if os.path.realpath(path) == path]

    def owns(self, cwd: str) -> bool:
        return True


SEARCHES: tuple[type[LogIndex], ...] = (
    ClaudeCodeSearch,
    CodexSearch,
    GeminiSearch,
    OpenCodeSearch,
    CopilotSearch,
    KiroSearch,
    AiderSearch,
    CustomSearch,
)
