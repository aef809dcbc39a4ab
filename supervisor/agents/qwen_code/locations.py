"""Where Qwen Code keeps its logs."""

from collections.abc import Iterator
from pathlib import Path

from supervisor.agents.folders import composed, dashed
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
        starts = tuple(f"{self.place}/{dashed(root.rstrip('/'))}-" for root in (self.root, composed(self.root)))
        return [path for path in self.listing(self.place) if f"{path}-".startswith(starts)]


def subagent_globs(parent: Log) -> list[tuple[Path, str]]:
    folders = parent.path.absolute().parent.parent.glob("subagents/*/")
    return [(folder, "*.jsonl") for folder in folders if folder.name == parent.session]
