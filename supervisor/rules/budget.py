"""`budget`: one allowance of calls, cost and working time for all the sessions in the tree."""

from msgspec import Struct

from supervisor.config import Budget
from supervisor.events import (
    CallFinished,
    CallStarted,
    Configured,
    Event,
    Prompted,
    Said,
    Ticked,
    Totalled,
    TurnEnded,
    Used,
)
from supervisor.rules import alerts
from supervisor.rules.queries import task_of
from supervisor.rules.raising import raise_alert
from supervisor.rules.rule import Rule
from supervisor.rules.state import Alert, Spending, State
from supervisor.text import duration

WARN_AT = 0.8
LONGEST_GAP = 30 * 60.0  # a longer silence is an agent that was closed, not one that works
FRESH_AFTER = 8 * 3600.0
_NO_BUDGET = Budget()


class Gauge(Struct, frozen=True):
    name: str
    used: float
    limit: float

    def __str__(self) -> str:
        return f"{amount(self.name, self.used)} of {amount(self.name, self.limit)}"


def amount(name: str, value: float) -> str:
    return f"${value:,.2f}" if name == "cost" else duration(value) if name == "time" else f"{value:,.0f}"


def gauges(state: State) -> list[Gauge]:
    spending = state.spending
    limits = _configured(state).items()
    return [
        Gauge(name, spending.used.get(name, 0), max(limit, spending.granted.get(name, 0))) for name, limit in limits
    ]


def on_activity(state: State, event: Event) -> None:
    """Runs before the sessions are updated, so that `working` describes the gap up to this event."""
    spending = state.spending
    if event.at > spending.at:
        gap = event.at - spending.at if spending.at else 0.0
        if gap > FRESH_AFTER and not spending.halted and type(event) is not Ticked:
            spending = state.spending = Spending(since=event.at)
        elif gap and type(event) is not Prompted:
            for session in state.sessions.values():
                if session.working:
                    _spend(spending, "time", gap if gap < LONGEST_GAP else LONGEST_GAP)
                    break
        spending.at = event.at
    if type(event) is CallStarted:
        _spend(spending, "calls", event.counted)


def judge(state: State, event: Event) -> None:
    if state.config.budget == _NO_BUDGET and not state.spending.halted:
        return
    spending, limits = state.spending, gauges(state)
    spent = next((gauge for gauge in limits if gauge.used >= gauge.limit), None)
    if spending.halted:
        if spent is None:
            _release(state, "Halt ended: the budget was raised", event)
    elif spent:
        alert = Alert("budget", f"Budget spent: {spent.name} {spent}", int(spent.used))
        raise_alert(state, task_of(state, event.session), alert, event)
    else:
        for gauge in limits:
            if gauge.used >= WARN_AT * gauge.limit and gauge.name not in spending.warned:
                spending.warned.add(gauge.name)
                text = f"Budget nearly spent: {gauge.name} {gauge}"
                alerts.notify(state, task_of(state, event.session), "budget", text, event)
                alerts.tell(state, "budget", f"{text}. Finish, or stop at a working state.", event)


def extend(state: State, event: Event) -> None:
    """Grant the configured amount once more. The wait for the person is not charged to it."""
    state.spending.at = max(state.spending.at, event.at)
    for name, limit in _configured(state).items():
        state.spending.granted[name] = state.spending.used.get(name, 0) + limit
    _release(state, "Override: budget extended to " + ", ".join(f"{g.name} {g}" for g in gauges(state)), event)


def tick_due(state: State, now: float) -> bool:
    """Whether time alone has now crossed a threshold."""
    spending = state.spending
    gauge = next((gauge for gauge in gauges(state) if gauge.name == "time"), None)
    if (
        gauge is None
        or spending.halted
        or not any(s.working and now - s.at < LONGEST_GAP for s in state.sessions.values())
    ):
        return False
    return gauge.used + now - spending.at >= gauge.limit * (1 if "time" in spending.warned else WARN_AT)


def _configured(state: State) -> dict[str, float]:
    budget = state.config.budget
    limits = {"calls": budget.max_calls, "cost": budget.max_cost_usd, "time": budget.max_duration_sec}
    return {name: limit for name, limit in limits.items() if limit}


def _spend(spending: Spending, name: str, value: float) -> None:
    spending.used[name] = spending.used.get(name, 0) + value


def _release(state: State, line: str, event: Event) -> None:
    state.spending.halted, state.spending.proposal, state.spending.warned = False, None, set()
    alerts.forget(state, "budget")
    state.log(line, event.at or state.now)


METER = Rule(dict.fromkeys((Prompted, Said, CallStarted, CallFinished, Used, TurnEnded, Ticked), on_activity))
RULE = Rule(
    dict.fromkeys((CallStarted, Used, Totalled, Configured, Ticked), judge),
    after_deeds=lambda state, _, call: judge(state, call),
)
