"""Where a home-made agent keeps its logs."""

import os

from supervisor.agents.custom.log import FOLDER
from supervisor.agents.log_index import LogIndex, ending


class CustomLogs(LogIndex):
    in_the_tree = True

    def locate(self) -> str:
        return os.path.join(self.root, FOLDER)

    def candidates(self) -> list[str]:
        return [path for path in ending(self.listing(self.place), ".jsonl") if os.path.realpath(path) == path]

    def owns(self, cwd: str) -> bool:
        return True
