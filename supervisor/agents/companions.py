"""Logs that the user names, and those that go with them."""

import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from supervisor.agents.lines import signature
from supervisor.agents.opencode.store import OpenCodeStore, StoreBusy, StoredSession, sessions
from supervisor.agents.opening import describe, kind_of
from supervisor.agents.source import Log
from supervisor.agents.table import AGENTS
from supervisor.errors import BadInput

_SUFFIXES = (".jsonl", ".jsonl.zst", ".json", ".md", ".db")
_SKIPPED = (".git", "node_modules", ".venv")


def logs_in(path: Path) -> list[Log]:
    """A file is returned even if it is missing or no log: reading it says why. Sub-agents' logs are marked."""
    if not os.path.isdir(path):
        stored = _sessions(path)
        return [session.log for session in stored] if stored else [Log(path)]
    logs: list[Log] = []
    for folder, folders, names in os.walk(path):
        folders[:] = sorted(name for name in folders if name not in _SKIPPED)
        for file in (Path(folder, name) for name in sorted(names) if name.endswith(_SUFFIXES)):
            logs += [session.log for session in _sessions(file)] if file.suffix == ".db" else _described([file])
    return logs


class Companions:
    """Finds the logs of sub-agents. Many sessions share a folder, so it reads each once, and sees no later file."""

    def __init__(self) -> None:
        self._by_glob: dict[tuple[Path, str], dict[str, list[Log]]] = {}
        self._stored = cache(_sessions)

    def of(self, log: Log) -> list[Log]:
        if stored := self._stored(log.path):
            started = [session.log.session for session in stored if not session.log.subagent]
            root = log.session or (started[-1] if started else "")
            return [session.log for session in stored if session.log.subagent and session.root == root]
        found = describe(log.path)
        if found is None or found.log.subagent:
            return []
        parent, globs = found.log, AGENTS[found.log.agent].subagent_globs
        nearby = [self._by_session(*glob) for glob in globs(parent)] if globs else []
        children = [child for by_session in nearby for child in by_session.get(parent.session, ())]
        return sorted(children, key=lambda child: child.path)

    def _by_session(self, folder: Path, pattern: str) -> dict[str, list[Log]]:
        if (folder, pattern) not in self._by_glob:
            by_session: dict[str, list[Log]] = {}
            for log in _described(folder.glob(pattern)):
                if log.subagent:
                    by_session.setdefault(log.session, []).append(log)
            self._by_glob[folder, pattern] = by_session
        return self._by_glob[folder, pattern]


def _described(files: Iterable[Path]) -> list[Log]:
    return [found.log for found in map(describe, files) if found]


def _sessions(path: Path) -> list[StoredSession]:
    try:
        return sessions(path) if signature(path) and kind_of(path) is OpenCodeStore else []
    except (BadInput, StoreBusy):
        return []
