"""Which fixes are worth remembering."""

from supervisor.memory.model import TWO_STRIKES, Pattern
from supervisor.memory.sightings import Sighting
from supervisor.rules.covers import is_diagnostic

# The message of each of these says what to do.
_SLIPS = (
    "NameError",
    "UnboundLocalError",
    "ImportError",
    "ModuleNotFoundError",
    "ReferenceError",
    "LoadError",
    "SyntaxError",
    "IndentationError",
    "TabError",
    "Error Cannot find",
    "error Cannot find",
    "Error Failed to resolve",
)


def is_minor(pattern: Pattern, sighting: Sighting) -> bool:
    """The first fix worked, the error had not been here before, and nobody had to look for its cause."""
    if sighting.failed_fixes or pattern.strikes >= TWO_STRIKES or pattern.came_back or pattern.solution != "none":
        return False
    failure = sighting.failure
    explains_itself = sighting.check.kind in ("lint", "type", "build") or is_diagnostic(failure)
    return explains_itself or failure.how.startswith(_SLIPS) or sighting.new_test
