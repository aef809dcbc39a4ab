"""A command and its output become checks and effects: kind, outcome and failures."""

from supervisor.checks.causes import diagnose
from supervisor.checks.judging import judge
from supervisor.checks.planning import plan

__all__ = ["diagnose", "judge", "plan"]
