"""Learns each fix from evidence, and recalls it when the error returns."""

from supervisor.engine.keeper import Keeper


class Learning:
    def __init__(self, keeper: Keeper) -> None:
        self.keeper = keeper

    def run(self) -> None:
        """Called once the pane has been drawn."""

    def close(self) -> None:
        pass
