"""Where aider keeps its logs."""

import os

from supervisor.agents.aider.log import HISTORY
from supervisor.agents.log_index import LogIndex


class AiderLogs(LogIndex):
    in_the_tree = True

    def locate(self) -> str:
        return os.path.join(self.root, self.env.get("AIDER_CHAT_HISTORY_FILE") or HISTORY)

    def candidates(self) -> list[str]:
        return [self.place]

    def owns(self, cwd: str) -> bool:
        return True

    def folders(self) -> list[str]:
        return [os.path.dirname(self.place)]
