"""Stabilization: when it starts and ends, what violates it, and its exit criteria."""

import re

from msgspec import Struct

from supervisor.events import (
    CallFinished,
    Event,
    Finding,
    Inspected,
    Outcome,
    Prompted,
    Stabilized,
)
from supervisor.lazy_regex import lazy
from supervisor.rules import alerts
from supervisor.rules.queries import focus, is_stale, task_of
from supervisor.rules.rule import Rule
from supervisor.rules.state import Stabilization, State, Task, Verdict
from supervisor.text import count

RULES = ("new-dependency", "new-feature", "architecture", "weakened-tests")
PILE_UP = 3
_ASKED = lazy(
    r"\bno (?:more |further )?new features\b|\b(?:enter(?:ing)?|start|switch to|go into) stabili[sz]ation\b"
    r"|\b(?:don'?t|do not) add (?:any )?new features\b|^(?:code|feature) freeze\b",
    re.IGNORECASE,
)


class Criterion(Struct, frozen=True):
    label: str
    outcome: Outcome
    detail: str = ""


def directive(tasks: int | None) -> str:
    span = f"For the next {count(tasks, 'task')}" if tasks else "Until the user ends it"
    return (
        f"We are entering STABILIZATION MODE. The mission is to simplify and stabilize, not to extend. {span}: "
        "add no features and no dependencies, leave the architecture as it is, and do not delete or weaken tests. "
        "Only remove complexity, add tests, fix obvious bugs and improve readability. Report when ready to exit."
    )


def enter(
    state: State,
    reason: str,
    event: Event,
    provisional: int | None = None,
    tasks: int | None = None,
    inferred: bool = False,
) -> None:
    at, mode = event.at or state.now, state.stabilization
    if mode is None:
        state.stabilization = Stabilization(reason, at, provisional, tasks, inferred=inferred)
        state.log(f"Stabilization on{' (provisional)' if provisional is not None else ''}: {reason}", at)
        alerts.tell(state, "directive", directive(tasks), event)
    elif provisional is None and (mode.provisional is not None or tasks):
        mode.provisional, mode.tasks_left, mode.inferred = None, tasks, False
        state.log(f"Stabilization kept: {reason}", at)


def end_provisional(state: State, task: Task, why: str, at: float) -> None:
    if state.stabilization and state.stabilization.provisional == task.id:
        _leave(state, f"Stabilization off: {why}", at or state.now)


def _asks_for_it(text: str) -> bool:
    # In a long prompt the phrase is more likely part of a pasted document than a request.
    return len(text) < 600 and bool(_ASKED.search(text))


def on_prompt(state: State, event: Prompted) -> None:
    if _asks_for_it(event.text) and state.stabilization is None:
        enter(state, "the prompt asks for it", event, provisional=task_of(state, event.session).id, inferred=True)


def on_task(state: State, task: Task, event: Event) -> None:
    mode = state.stabilization
    if mode and mode.tasks_left is not None:
        if mode.tasks_left == 0:
            alerts.notify(state, task, "stabilization", "Stabilization has had its tasks: see its exit criteria", event)
        mode.tasks_left = max(mode.tasks_left - 1, 0)


def on_check(state: State, task: Task, call: CallFinished, verdict: Verdict) -> None:
    mode = state.stabilization
    owner = state.tasks.get(mode.provisional) if mode and mode.provisional is not None and not mode.inferred else None
    if owner and verdict.cleared and not any(track.open and track.history for track in owner.tracks.values()):
        end_provisional(state, owner, "its failure is fixed", verdict.at)
    if mode is None and verdict.struck:
        # Many failures from one check usually share a cause; these came from different checks and files.
        unrelated = {track.since: track.failure.path for track in task.tracks.values() if track.open and track.attempts}
        if len(set(unrelated.values())) >= PILE_UP:
            alerts.notify(state, task, "pile-up", "Unrelated failures are piling up: consider stabilizing", call)


def on_choice(state: State, event: Stabilized) -> None:
    mode = state.stabilization
    if event.change == "on":
        enter(state, event.reason or "the user asked for it", event, tasks=event.tasks)
    elif mode is None:
        return
    elif event.change == "off":
        unmet = "; ".join(f"{criterion.label}: {criterion.detail}" for criterion in unmet_criteria(state))
        _leave(state, f"Override: stabilization off early ({unmet})" if unmet else "Stabilization off", event.at)
    elif event.change == "approve":
        mode.approved = state.tree
        state.log("Stabilization review approved", event.at)
    elif event.change == "waive":
        mode.waived.add(event.reason)
        state.log(f"Override: stabilization violation waived: {event.reason}", event.at)
    else:
        state.log(f"Stabilization violation reverted: {event.reason}", event.at)


def on_inspected(state: State, event: Inspected) -> None:
    mode = state.stabilization
    if mode is None or event.since != "stabilization":
        return
    known = {finding.id for finding in mode.findings}
    mode.findings = event.findings
    for finding in violations(state):
        if finding.id not in known:
            text = f"Stabilization violation: {finding.rule} in {finding.path}: {finding.detail}"
            state.log(text, event.at)
            alerts.notify(state, task_of(state, event.session), "violation", text, event)


def violations(state: State) -> list[Finding]:
    mode = state.stabilization
    return [f for f in mode.findings if f.certain and f.id not in mode.waived] if mode else []


def criteria(state: State) -> list[Criterion]:
    mode = state.stabilization
    review = Criterion("Review approved", "unknown", "not yet")
    if mode and mode.approved is not None:
        fresh = mode.approved == state.tree
        review = Criterion(review.label, "pass" if fresh else "unknown", "" if fresh else "stale: files changed since")
    exits = Criterion("You exit", "unknown", "yours to decide")
    return [gate_criterion(state, "test", "Tests pass"), gate_criterion(state, "lint", "Lint clean"), review, exits]


def unmet_criteria(state: State) -> list[Criterion]:
    """What leaving now would override. Nobody chose a provisional one, so it binds nobody."""
    if state.stabilization is None or state.stabilization.provisional is not None:
        return []
    return [criterion for criterion in criteria(state)[:-1] if criterion.outcome != "pass"]


def gate_criterion(state: State, kind: str, label: str) -> Criterion:
    gate = state.gates.get(kind)
    if gate is None:
        return Criterion(label, "unknown", "not run")
    if is_stale(state, gate):
        return Criterion(label, "unknown", f"stale: {gate.outcome} before the last change")
    if kind == "test" and focus(state).removed:
        return Criterion(label, "fail", "a failing test was removed")
    if gate.outcome == "pass" and gate.bent:
        return Criterion(label, "unknown", "bent: a failing test changed, and the code did not")
    if gate.outcome == "pass" and gate.partial:
        return Criterion(label, "unknown", "only a part was run")
    return Criterion(label, gate.outcome if gate.outcome != "blocked" else "unknown", gate.summary or gate.outcome)


def _leave(state: State, line: str, at: float) -> None:
    state.stabilization = None
    state.log(line, at)
    told = next((tuple(m.told) for m in state.outbox if m.kind == "directive"), ())
    alerts.forget(state, "directive")
    if told:
        alerts.tell(state, "directive", "Stabilization mode has ended.", Event(key=f"end:{state.serial}", at=at), told)


RULE = Rule({Prompted: on_prompt, Inspected: on_inspected, Stabilized: on_choice}, on_verdict=on_check)
