"""The JSON that `status` and `stabilize status` print. These fields are public."""

from typing import Any

from supervisor.agents.directory import LogDirectory
from supervisor.events import Finding
from supervisor.places import Places
from supervisor.review.records import notice_record
from supervisor.rules.view import View
from supervisor.text import one_line


def status_record(view: View) -> dict[str, Any]:
    gates = {gate.kind: "stale" if gate.stale else gate.shown for gate in view.gates}
    known = {gate.shown for gate in view.gates if not gate.stale}
    # Nothing but the person can run their check again, so an old verdict holds nothing up.
    binding = [gate for gate in view.gates if not (gate.kind == "person" and gate.stale)]
    return {
        "state": view.standing.state if view.standing and view.agent else None,
        "seen": bool(view.standing and view.standing.seen),
        "attempt": view.attempt,
        "max_attempts": view.max_attempts,
        "halted": view.halted,
        "stabilizing": view.stabilization is not None,
        "proposal": view.proposal is not None,
        "rule": view.proposal.alert.rule if view.proposal else None,
        "reason": view.proposal.alert.reason if view.proposal else None,
        "agent": view.agent or None,
        "session_id": view.session or None,
        "hooks": view.hooked,
        "task": one_line(view.task),
        "phase": view.phase,
        "task_status": view.trouble.status if view.trouble else None,
        "failures": [
            {
                "id": f.failure.id,
                "message": f.failure.message,
                "attempts": f.attempts,
                "occurrences": f.occurrences,
            }
            for f in view.failures
        ],
        "gates": gates,
        "green": "pass" in known and not view.removed and all(gate.shown not in ("fail", "bent") for gate in binding),
        "notices": [notice_record(notice) for notice in view.notices],
        "last_checkpoint": view.last.checkpoint if view.last else None,
        "calls": view.calls,
        "cost_usd": round(view.cost, 4),
        "estimated_models": view.estimated,
        "unpriced_tokens": view.unpriced,
        "budget": {gauge.name: {"used": gauge.used, "limit": gauge.limit} for gauge in view.gauges},
        "unread_records": view.unread,
    }


def worktree_records(directory: LogDirectory, places: Places) -> list[dict[str, Any]]:
    """The other worktrees in which an agent has lately worked."""
    return [{"root": root, "agents": agents} for root, agents in directory.agents_beside(places.root).items()]


def stabilization_record(view: View) -> dict[str, Any]:
    mode = view.stabilization
    return {
        "stabilizing": mode is not None,
        "provisional": bool(mode and mode.provisional),
        "reason": mode.reason if mode else None,
        "tasks_left": mode.tasks_left if mode else None,
        "violations": [_finding(finding) for finding in (mode.violations if mode else ())],
        "unknown": [_finding(finding) for finding in (mode.unknown if mode else ())],
        "criteria": [
            {"label": c.label, "status": c.outcome, "detail": c.detail} for c in (mode.criteria if mode else ())
        ],
        "unmet": [criterion.label for criterion in (mode.unmet if mode else ())],
    }


def _finding(finding: Finding) -> dict[str, object]:
    return {
        "id": finding.id,
        "rule": finding.rule,
        "path": finding.path,
        "line": finding.line,
        "detail": finding.detail,
    }
