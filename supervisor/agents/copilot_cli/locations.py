"""Where Copilot CLI keeps its logs."""

from collections.abc import Iterator

from supervisor.agents.log_index import LogIndex, ending


class CopilotCliLogs(LogIndex):
    def locate(self) -> str:
        return self.home("COPILOT_HOME", ".copilot", "session-state")

    def candidates(self) -> Iterator[str]:
        for session in self.listing(self.place):
            yield from ending(self.listing(session, one_of_many=True), "/events.jsonl")
