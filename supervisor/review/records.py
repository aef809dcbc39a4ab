"""Checks, alerts, notices and decisions as JSON. These fields are public."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING

from supervisor.rules.state import Alert, Notice, Verdict

if TYPE_CHECKING:
    from supervisor.review.outline import Decision

LAST_TIME = 1e11  # a log may hold any number


def verdict_record(verdict: Verdict) -> dict[str, object]:
    check = verdict.check
    return {
        "call_id": verdict.call_id,
        "command": check.command,
        "kind": check.kind,
        "outcome": check.outcome,
        "relation": verdict.relation,
        "failures": [failure.id for failure in check.failures],
        "attempt": verdict.attempt,
        "reason": verdict.reason or None,
        "bent": verdict.bent,
    }


def alert_record(alert: Alert) -> dict[str, object]:
    at = _time(alert.at)
    return {"call_id": alert.call_id, "rule": alert.rule, "count": alert.count, "reason": alert.reason, "at": at}


def notice_record(notice: Notice) -> dict[str, object]:
    return {"rule": notice.rule, "at": _time(notice.at), "call_id": notice.call_id, "text": notice.text}


def decision_record(decision: "Decision") -> dict[str, object]:
    return {"choice": decision.choice, "at": _time(decision.at), "text": decision.quoted, "paths": decision.paths}


def _time(at: float) -> str | None:
    """None where the log has no times."""
    if not 0 < at < LAST_TIME:
        return None
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
