"""Why a failure ended. Counting asks with what the state shows, and the error memory with the diffs as well."""

from typing import Literal, NamedTuple

Why = Literal["stashed", "back", "removed", "bent", "fixed", "flaky", "unknown"]


class Signs(NamedTuple):
    """What is known of the time between a failure and the check that passed."""

    stashed: bool = False  # the work is put away, and will return
    went_back: bool = False  # the files are from before the failure, or the fixes were taken out again
    removed: bool = False  # its test was deleted or skipped
    bent: bool = False  # all that changed is its test, the test's data, or what selects it
    changed: bool = False
    unchanged: bool = False  # the same check ran on the same files


def why_it_ended(signs: Signs) -> Why:
    """The first that applies."""
    reasons: tuple[tuple[Why, bool], ...] = (
        ("stashed", signs.stashed),
        ("back", signs.went_back),
        ("removed", signs.removed),
        ("bent", signs.bent),
        ("fixed", signs.changed),
        ("flaky", signs.unchanged),
    )
    return next((why for why, applies in reasons if applies), "unknown")
