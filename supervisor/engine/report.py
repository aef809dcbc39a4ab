"""Judges a finished log with the same rules as the live view. It needs no repository and writes nothing."""

from collections.abc import Iterator

from supervisor import agents
from supervisor.agents.source import Log
from supervisor.config import Config
from supervisor.engine.intake import Intake
from supervisor.engine.merge import read_to_end
from supervisor.errors import BadInput
from supervisor.events import AnyEvent, CallStarted, Configured, SessionStarted, Unread
from supervisor.rules.reducer import apply
from supervisor.rules.state import Alert, State, Verdict


def log_events(log: Log, config: Config, *, priced: bool) -> Iterator[AnyEvent]:
    """A log with its sub-agents', ready for the rules. Repeated records count once."""
    if not log.path.is_file():
        raise BadInput(f"{log.path} is no file", "name an agent's session log")
    intake, seen = Intake("", config, priced=priced), set[int]()
    yield Configured(key="config", config=config)
    for batch in read_to_end(agents.open_log(one) for one in (log, *agents.companions(log))):
        fresh = []
        for event in batch:
            if (key := hash(event.key)) not in seen:
                seen.add(key)
                fresh.append(event)
        yield from intake.take(fresh)
    if not seen:
        raise BadInput(f"{log.path} holds no records", "name an agent's session log")


def report(log: Log, config: Config) -> dict[str, object]:
    state = State(unattended=True)
    agent, session, calls, unread = "", "", 0, 0
    checks, alerts = [], []
    for event in log_events(log, config, priced=bool(config.budget.max_cost_usd)):
        if isinstance(event, CallStarted):
            calls += event.counted
        elif isinstance(event, Unread):
            unread += 1
        elif isinstance(event, SessionStarted) and not agent:
            agent, session = event.agent, event.session
        for item in apply(state, event):
            if isinstance(item, Verdict):
                checks.append(verdict_record(item))
            elif isinstance(item, Alert):
                alerts.append(alert_record(item))
    return {
        "log": str(log.path),
        "agent": agent,
        "session_id": session,
        "tool_calls": calls,
        "unread_records": unread,
        "checks": checks,
        "alerts": alerts,
    }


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
    }


def alert_record(alert: Alert) -> dict[str, object]:
    return {"call_id": alert.call_id, "rule": alert.rule, "count": alert.count, "reason": alert.reason}
