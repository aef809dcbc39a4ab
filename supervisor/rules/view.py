"""An immutable picture of the state, for the screen, `status` and replay."""

from msgspec import Struct

from supervisor.config import Config
from supervisor.events import GATES, Failure, Finding, Outcome
from supervisor.rules import budget, came_back, cost, counting, phase, queries, stabilization
from supervisor.rules.budget import Gauge
from supervisor.rules.stabilization import Criterion
from supervisor.rules.standing import Standing, standing_of
from supervisor.rules.state import Alert, Notice, Phase, State, Task, Trouble
from supervisor.rules.way_back import Target, last_checkpoint

MAX_FAILURES = 50


class FailureView(Struct, frozen=True):
    failure: Failure
    attempts: int
    occurrences: int
    note: str = ""  # "muted", "removed", "bent", "baseline" or "rolled back"
    reason: str = ""  # why its last failure was no attempt


class GateView(Struct, frozen=True):
    kind: str
    outcome: Outcome | None = None  # None until one has run
    stale: bool = False
    bent: bool = False

    @property
    def shown(self) -> str:
        return "bent" if self.bent and self.outcome == "pass" else self.outcome or "unknown"


class ProposalView(Struct, frozen=True):
    alert: Alert
    question: str
    offered: bool
    dismissed: bool


class StabilizationView(Struct, frozen=True):
    reason: str
    provisional: bool
    tasks_left: int | None
    base: str
    violations: tuple[Finding, ...]
    unknown: tuple[Finding, ...]
    criteria: tuple[Criterion, ...]
    unmet: tuple[Criterion, ...]


class View(Struct, frozen=True):
    config: Config
    session: str
    agent: str
    sessions: tuple[str, ...]  # the active ones with a task of their own, the most recent first
    hooked: bool
    working: bool
    unread: int
    task: str
    phase: Phase
    trouble: Trouble | None
    attempt: int
    halted: bool
    escalated: bool
    budget_halt: bool
    failures: tuple[FailureView, ...]
    gates: tuple[GateView, ...]
    proposal: ProposalView | None
    question: bool  # "Same problem as before?"
    last: Target | None
    removed: tuple[Finding, ...]  # what can be put back: failing tests that were removed, then files that bent a pass
    notices: tuple[Notice, ...]
    stabilization: StabilizationView | None
    gauges: tuple[Gauge, ...]
    calls: int
    cost: float
    tokens: int
    unpriced: int
    down: tuple[tuple[str, float], ...]  # tools, and when each is due for a probe
    checkpoint_failure: str
    tree: str
    rung: Alert | None
    standing: Standing | None
    discarded: tuple[str, ...] = ()  # files whose uncommitted work a command of the agent threw away
    estimated: dict[str, str] = {}  # each model that is priced as another in `cost`, with that other

    @property
    def max_attempts(self) -> int:
        return self.config.attempts.max_attempts


def view(state: State, session_id: str = "") -> View:
    """Of the named session, or else of the one that most needs attention."""
    task = queries.task_of(state, session_id)
    session, spending = state.sessions.get(task.session), state.spending
    return View(
        config=state.config,
        session=task.session,
        agent=session.agent if session else next((s.agent for s in state.sessions.values()), ""),
        sessions=tuple(dict.fromkeys(other.session for other in (*queries.active_tasks(state), task))),
        hooked=bool(session and session.hooked),
        working=bool(session and session.working and queries.is_active(state, session)),
        unread=sum(other.unread for other in state.sessions.values()),
        task=task.prompt,
        phase=task.phase,
        trouble=phase.trouble(state, task),
        attempt=queries.attempt(state, task),
        halted=task.halted or spending.halted,
        escalated=task.escalated,
        budget_halt=spending.halted,
        failures=_failures(state, task),
        gates=_gates(state),
        standing=standing_of(state, session, gate_words(state)) if session else None,
        proposal=_proposal(state, task),
        question=came_back.is_asking(task),
        last=last_checkpoint(state, task),
        removed=(*task.removed.values(), *_bent(task)),
        notices=tuple(task.notices),
        stabilization=_stabilization(state),
        gauges=tuple(budget.gauges(state)),
        calls=int(spending.used.get("calls", 0)),
        cost=spending.used.get("cost", 0.0),
        tokens=spending.tokens,
        unpriced=sum(cost.unpriced(state).values()),
        estimated=cost.estimated(state),
        down=tuple((name, health.until) for name, health in state.health.items() if health.until),
        checkpoint_failure=state.checkpoint_failure,
        tree=state.tree,
        rung=state.rung,
        discarded=session.discarded[-1].paths if session and session.discarded else (),
    )


def _failures(state: State, task: Task) -> tuple[FailureView, ...]:
    shown = []
    for track in queries.open_tracks(task)[:MAX_FAILURES]:
        failure = track.failure
        note = "muted" if failure.id in task.muted else "removed" if failure.id in task.removed else ""
        note = note or ("bent" if track.bent else "")
        note = note or ("baseline" if track.baseline and not (track.history or track.problem) else "")
        note = note or ("rolled back" if state.reverted and track.history else "")
        shown.append(FailureView(failure, track.attempts, counting.occurrences(state, failure), note, track.reason))
    return tuple(shown)


def _bent(task: Task) -> list[Finding]:
    paths = dict.fromkeys(path for track in task.tracks.values() for path in track.bent or ())
    return [Finding("bent", path) for path in paths]


def gate_words(state: State) -> dict[str, str]:
    return {gate.kind: "stale" if gate.stale else gate.shown for gate in _gates(state)}


def _gates(state: State) -> tuple[GateView, ...]:
    return tuple(_gate(state, kind) for kind in ("person", *GATES) if kind in GATES or kind in state.gates)


def _gate(state: State, kind: str) -> GateView:
    gate = state.gates.get(kind)
    if gate and not queries.is_stale(state, gate):
        return GateView(kind, gate.outcome, bent=gate.bent)
    # After a rollback the files are a checkpoint's, and what is known of it holds again.
    checkpoint = queries.checkpoint_at(state, state.tree)
    if checkpoint and kind in checkpoint.gates:
        return GateView(kind, checkpoint.gates[kind])
    return GateView(kind, gate.outcome, stale=True, bent=gate.bent) if gate else GateView(kind)


def _proposal(state: State, task: Task) -> ProposalView | None:
    proposal = queries.open_proposal(state, task)
    if proposal is None:
        return None
    lead = proposal.alert.kind.lead
    return ProposalView(proposal.alert, f"{lead}How would you like to proceed?", proposal.offered, proposal.dismissed)


def _stabilization(state: State) -> StabilizationView | None:
    mode = state.stabilization
    if mode is None:
        return None
    return StabilizationView(
        reason=mode.reason,
        provisional=mode.provisional is not None,
        tasks_left=mode.tasks_left,
        base=mode.base,
        violations=tuple(stabilization.violations(state)),
        unknown=tuple(finding for finding in mode.findings if not finding.certain),
        criteria=tuple(stabilization.criteria(state)),
        unmet=tuple(stabilization.unmet_criteria(state)),
    )
