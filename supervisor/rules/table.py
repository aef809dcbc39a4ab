"""The table of rules. At each moment they take their turns in this order."""

from supervisor.rules import (
    authorship,
    batch,
    budget,
    changes,
    checkpoints,
    decisions,
    notices,
    phase,
    removed_tests,
    retry_cap,
    same_error,
    second_attempt,
    stabilization,
    tasks,
    three_strikes,
    tool_health,
)

RULES = (
    budget.METER,  # first, to see the sessions as they were up to this event
    tasks.RULE,
    authorship.RULE,
    changes.RULE,
    notices.RULE,
    removed_tests.RULE,
    checkpoints.RULE,
    stabilization.RULE,
    three_strikes.RULE,
    batch.RULE,
    same_error.RULE,
    second_attempt.RULE,
    retry_cap.RULE,
    tool_health.RULE,
    phase.RULE,
    decisions.RULE,
    budget.RULE,
)
