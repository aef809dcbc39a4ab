"""The table of alerts: what each one does. The highest comes first."""

from typing import Literal

from msgspec import Struct


class AlertKind(Struct, frozen=True):
    label: str  # a few words for the pane; `{times}` is how often the failure came
    dialog: bool = True
    halts: Literal["", "task", "tree"] = ""
    rings: str = ""  # what the bell and the desktop notification are for
    stuck: bool = False  # from here on, `report` counts the agent as stuck
    row: bool = True  # it has a row of its own in the activity
    lead: str = ""  # what the dialog says before its question


ALERTS = {
    "budget": AlertKind("budget spent", halts="tree", rings="halted"),
    "three-strikes": AlertKind("three strikes", halts="task", rings="halted", stuck=True),
    "test-removed": AlertKind("test removed", dialog=False, rings="a failing test was removed"),
    "batch-failed": AlertKind("batch failed", lead="Refactoring batch failed. "),
    "same-error": AlertKind("same error {times}", stuck=True),
    "came-back": AlertKind("came back {times}", stuck=True),
    "strict": AlertKind("check failed"),
    "retry-cap": AlertKind("retry cap", dialog=False, row=False),
    "no-progress": AlertKind("no progress", dialog=False, row=False, rings="the agent makes no progress"),
    "manual": AlertKind("your request", row=False),
}
