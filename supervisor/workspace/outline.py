"""The history as the pane shows it: prompts, steps and checkpoints in the order in which they came."""

import copy

from msgspec import Struct

from supervisor.rules.state import AgentStep, Checkpoint, Words
from supervisor.tree.types import Snapshot
from supervisor.workspace.workspace import Workspace

Entry = Words | AgentStep | Checkpoint


class Outline(Struct, frozen=True):
    checkpoints: list[Checkpoint]  # copies, since another thread will draw them
    current: str  # the snapshot of the files as they are
    tree: str = ""  # and their hash
    steps: list[AgentStep] = []
    prompts: list[Words] = []

    def entries(self) -> list[Entry]:
        """Oldest first. Prompts from before all that is saved are left out, but for the last."""
        timed: list[tuple[float, Entry]] = [(step.at, step) for step in self.steps]
        timed += [(self._time_of(checkpoint), checkpoint) for checkpoint in self.checkpoints]
        first = min((at for at, _ in timed), default=None)
        if first is not None:
            earlier = sum(prompt.at <= first for prompt in self.prompts)
            timed += [(prompt.at, prompt) for prompt in self.prompts[max(earlier - 1, 0) :]]
        return [entry for _, entry in sorted(timed, key=lambda pair: pair[0])]

    def _time_of(self, checkpoint: Checkpoint) -> float:
        """One that was saved late, as the log was, still comes before the step that went on from it."""
        left = [step for step in self.steps if step.tree_before == checkpoint.tree and step.at <= checkpoint.created]
        back = left and any(s.tree == checkpoint.tree and left[-1].at <= s.at <= checkpoint.created for s in self.steps)
        return left[-1].began if left and not back else checkpoint.created


def outline(workspace: Workspace, current: Snapshot) -> Outline:
    state = workspace.state
    checkpoints = copy.deepcopy(list(state.checkpoints.values()))
    return Outline(checkpoints, current.id, current.tree, list(state.agent_steps.values()), list(state.prompts))
