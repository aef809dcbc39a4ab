"""How a session stands: its row on the board, and which rows most need the person."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from supervisor.events import GATES, PERSON_SHELL, AgentState
from supervisor.rules import queries
from supervisor.rules.state import Session, State, Task
from supervisor.text import duration, one_line, show_path

SessionState = Literal[AgentState, "stuck"]
Quality = Literal["", "failing", "bent", "unchecked", "passing"]

LISTED_FOR = 3600.0  # seconds, once a session has nothing more to tell
LONG_CALL = 30.0  # seconds, after which a call may as well be waiting for a permission
_NEEDS = ("waiting", "stuck", "limited", "done")
_VERDICTS = {"failing": "", "bent": "bent pass", "unchecked": "not checked", "passing": "passes", "": ""}
_FAILURES = {"test": "tests fail", "type": "types fail", "person": "still broken"}


class Standing(Struct, frozen=True):
    session: str
    agent: str = ""
    state: SessionState = "done"
    since: float = 0.0
    active: float = 0.0  # when it last did anything
    task: str = ""
    doing: str = ""  # what it runs or asks, or why it is stuck
    call_since: float = 0.0  # of a call that has no result yet
    direct: bool = False  # we would hear if it were waiting
    seen: bool = False
    guest: bool = False  # a sub-agent, in a worktree of its own
    attempt: int = 0
    max_attempts: int = 0
    halted: bool = False
    dialog: str = ""  # the key of the alert that waits for an answer
    alerted: float = 0.0
    gates: dict[str, str] = {}
    quality: Quality = ""
    pid: int = 0
    # The workspace adds the rest.
    root: str = ""
    project: str = ""
    branch: str = ""
    added: int = 0
    removed: int = 0

    @property
    def needs_person(self) -> bool:
        return self.state in _NEEDS and not (self.state == "done" and self.seen)

    @property
    def place(self) -> str:
        return f"{self.project}/{self.branch}" if self.branch else self.project

    @property
    def word(self) -> str:
        return "idle" if self.state == "done" and self.seen else self.state

    def headline(self, now: float) -> str:
        """What the person most wants to know next, after its state."""
        if self.state == "done":
            failing = next((kind for kind, outcome in self.gates.items() if outcome == "fail"), "test")
            return _FAILURES.get(failing, f"{failing} fails") if self.quality == "failing" else _VERDICTS[self.quality]
        if self.state == "working" and not self.direct and 0 < self.call_since < now - LONG_CALL:
            return f"call open for {duration(now - self.call_since)}: {self.doing}"
        return self.doing

    def is_current(self, now: float) -> bool:
        """Whether the person is likely to count it among their agents."""
        return self.state != "gone" and (bool(self.pid) or now - self.active < LISTED_FOR or not self.active)

    def is_listed(self, now: float) -> bool:
        """Silence ends a session, unless it needs the person or its process is known to live."""
        lasts = self.needs_person or (self.state != "gone" and (self.pid or self.call_since))
        return not self.active or now - self.active < (queries.DAY if lasts else LISTED_FOR)


def most_in_need_first(standings: Iterable[Standing], now: float) -> list[Standing]:
    """A repository inside another sees the same sessions, so each is listed once."""
    listed = sorted(
        (standing for standing in standings if standing.is_listed(now)),
        key=lambda standing: (standing.state == "stuck", len(standing.root)),
    )
    return sorted({(row.session, row.guest and row.root): row for row in listed}.values(), key=_need)


def _need(standing: Standing) -> tuple[int, int, float, str, str]:
    """Rows that need nobody keep their order, so that they do not jump about."""
    if not standing.needs_person:
        return len(_NEEDS) + ("working", "done", "gone").index(standing.state), 0, 0.0, standing.root, standing.session
    quality = list(_VERDICTS).index(standing.quality) if standing.state == "done" else 0
    return _NEEDS.index(standing.state), quality, standing.since, standing.root, standing.session


def is_present(state: State, session: Session) -> bool:
    """It works in this tree, or has left a dialog here. A loop's next session stands for the ones before it."""
    task = state.tasks[session.task]
    if not session.agent or not (session.presence.since or session.calls or session.prompted):
        return False
    if task.session != session.id and session.presence.state in ("done", "gone"):
        return False
    return not session.presence.left_for or task.proposal is not None


def standing_of(state: State, session: Session, gates: dict[str, str]) -> Standing:
    presence, task = session.presence, state.tasks[session.task]
    own = session.prompted or task.session == session.id
    proposal = queries.open_proposal(state, task) if own else None
    alert = proposal.alert if proposal and proposal.alert.rule != "manual" else None
    halted = (own and task.halted) or (state.spending.halted and presence.state != "gone")
    shown: SessionState = "stuck" if halted or (alert and presence.state != "waiting") else presence.state
    calls = [call for call in session.running.values() if call.tool != PERSON_SHELL and call.at >= presence.began]
    call = calls[-1] if calls and presence.state in ("working", "waiting") else None
    doing = presence.detail
    if shown == "stuck":
        failures = queries.open_tracks(task)
        doing = queries.short_name(failures[0].failure) if failures and not state.spending.halted else ""
        doing = doing or (alert.reason if alert else "halted")
    elif call and not doing:
        doing = call.command or call.about or " ".join([call.tool, *map(show_path, call.paths[:3])])
    return Standing(
        session=session.id,
        agent=session.agent,
        state=shown,
        since=alert.at if alert and shown == "stuck" else presence.since,
        active=max(session.at, presence.at),
        task=one_line(task.prompt) if session.prompted else "sub-agent" if presence.guest else "",
        doing=one_line(doing),
        call_since=call.at if call else 0.0,
        direct=presence.direct,
        seen=presence.seen,
        guest=presence.guest,
        attempt=queries.attempt(state, task) if own else 0,
        max_attempts=state.config.attempts.max_attempts,
        halted=halted,
        dialog=proposal.alert.key if proposal and proposal.offered and not proposal.dismissed else "",
        alerted=proposal.alert.at if proposal else 0.0,
        gates=gates,
        quality=_quality(state, task, gates),
        pid=presence.pid,
    )


def _quality(state: State, task: Task, gates: dict[str, str]) -> Quality:
    """A change to prose alone needs no check, and outdates none."""
    holding = dict(gates)
    for kind, gate in state.gates.items():
        if holding.get(kind) == "stale" and state.code_change <= gate.change < state.changes and not state.reverted:
            holding[kind] = "bent" if gate.bent else gate.outcome
    changed = task.changed and state.code_change > task.began.change
    outcomes = {holding.get(kind) for kind in ("person", *GATES)}
    if "fail" in outcomes and (changed or queries.open_tracks(task)):
        return "failing"
    if not changed:
        ran_tests = any(run.check.kind == "test" and run.when.serial > task.began.serial for run in task.passes)
        return "passing" if ran_tests and holding.get("test") == "pass" and not outcomes & {"fail", "bent"} else ""
    if "bent" in outcomes or task.removed:
        return "bent"
    return "passing" if "pass" in outcomes and holding.get("test") in ("pass", "unknown") else "unchecked"
