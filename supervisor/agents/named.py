"""Logs that the user names."""

from pathlib import Path

from supervisor.agents.opening import describe
from supervisor.agents.source import Log


def logs_in(path: Path) -> list[Log]:
    if not path.is_dir():
        return [Log(path)]
    return [found[0] for file in sorted(path.rglob("*.jsonl")) if (found := describe(file))]


def companions(log: Log) -> list[Log]:
    return [child for child in logs_in(log.path.with_suffix("") / "subagents") if child.subagent]
