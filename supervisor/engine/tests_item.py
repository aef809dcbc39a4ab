"""The checklist's one item that comes from the state, and not from the files."""

from supervisor.rules import stabilization
from supervisor.rules.state import State
from supervisor.verify import ChecklistItem


def tests_item(state: State) -> ChecklistItem:
    found = stabilization.gate_criterion(state, "test", "")
    return ChecklistItem("tests", "unknown" if found.outcome == "blocked" else found.outcome, found.detail)
