"""Where pi keeps its logs."""

import re
from collections.abc import Iterator

from supervisor.agents.folders import composed
from supervisor.agents.log_index import LogIndex, ending

_ONE_FOLDER = "PI_CODING_AGENT_SESSION_DIR"  # for the sessions of every project


class PiLogs(LogIndex):
    def locate(self) -> str:
        if self.env.get(_ONE_FOLDER):
            return self.home(_ONE_FOLDER, "", "")
        return self.home("PI_CODING_AGENT_DIR", ".pi/agent", "sessions")

    def candidates(self) -> Iterator[str]:
        for folder in self.folders():
            yield from ending(self.listing(folder), ".jsonl")

    def folders(self) -> list[str]:
        # A folder's name is its path with a dash for each separator, between dashes.
        names = (re.sub(r"[/\\:]", "-", root.rstrip("/")) for root in (self.root, composed(self.root)))
        starts = tuple(f"{self.place}/-{name}-" for name in names)
        return [self.place, *(path for path in self.listing(self.place) if path.startswith(starts))]
