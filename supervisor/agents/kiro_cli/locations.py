"""Where Kiro CLI keeps its logs."""

from supervisor.agents.log_index import LogIndex, ending


class KiroCliLogs(LogIndex):
    def locate(self) -> str:
        return self.home("KIRO_HOME", ".kiro", "sessions/cli")

    def candidates(self) -> list[str]:
        return ending(self.listing(self.place), ".jsonl")
