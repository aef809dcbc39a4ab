"""What an agent or a person tells the error memory: `report`, `solve` and `fail`. None of it is evidence."""

import time
import uuid
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from supervisor.config import load_config
from supervisor.errors import BadInput, Refused
from supervisor.masking import mask
from supervisor.memory.model import TWO_STRIKES, FailedAttempt, Pattern, Solution, pattern_id
from supervisor.memory.sightings import Sightings
from supervisor.memory.store import Memory
from supervisor.outgoing import masked
from supervisor.places import Places
from supervisor.text import count, one_line, plain

NAME, LINE, TEXT, STEPS = 200, 2000, 20_000, 50
NEEDS = {"report": ("errorSignature",), "solve": ("patternId", "solution"), "fail": ("patternId",)}


class Request(Struct, frozen=True, forbid_unknown_fields=True, rename="camel"):
    action: Annotated[Literal["report", "solve", "fail"], Meta(description="What to do")]
    agent_id: Annotated[str, Meta(max_length=NAME, description="Your name, the same in every call")]
    error_signature: Annotated[
        str, Meta(max_length=LINE, description="report: the error's one line, or a failing test's id")
    ] = ""
    error_message: Annotated[str, Meta(max_length=TEXT, description="report: the error in full")] = ""
    context_snapshot: Annotated[str, Meta(max_length=TEXT, description="report: the code where it happened")] = ""
    project_context: Annotated[str, Meta(max_length=NAME, description="report: the project's name")] = ""
    attempted_solution: Annotated[str, Meta(max_length=TEXT, description="report, fail: what you tried")] = ""
    pattern_id: Annotated[str, Meta(max_length=NAME, description="solve, fail: the id that report returned")] = ""
    solution: Annotated[str, Meta(max_length=TEXT, description="solve: what worked")] = ""
    verification_steps: Annotated[
        tuple[Annotated[str, Meta(max_length=LINE)], ...], Meta(max_length=STEPS, description="solve: how to check it")
    ] = ()


class Near(Struct, frozen=True, omit_defaults=True, rename="camel"):
    pattern_id: str
    signature: str
    solution: str = ""
    verified: bool | None = None


class Reply(Struct, omit_defaults=True, rename="camel"):
    type: Literal[
        "first_occurrence",
        "solution_found",
        "previous_attempts_failed",
        "new_problem",
        "solution_recorded",
        "attempt_recorded",
    ]
    pattern_id: str
    attempts: int
    importance: int
    agent_status: str
    message: str
    solution: str = ""
    verification_steps: tuple[str, ...] | None = None
    verified: bool | None = None
    diff: str = ""
    flaky: bool = False
    failed_attempts: tuple[str, ...] = ()
    similar: tuple[Near, ...] = ()


def require_tracking(places: Places) -> None:
    if not load_config(Path(places.root)).rollback_guard.error_tracking:
        raise Refused("the error memory is off", "set rollback_guard.error_tracking to true")


def parse(fields: dict[str, Any]) -> Request:
    """Models send null for a field that they mean to leave out."""
    given = {name: value for name, value in fields.items() if value is not None}
    try:
        request = msgspec.convert(given, Request)
    except msgspec.ValidationError as error:
        hint = "the actions are report, solve and fail" if "`$.action`" in str(error) else ""
        raise BadInput(one_line(mask(str(error).replace("`$.", "`"))), hint) from None
    for name in ("agentId", *NEEDS[request.action]):
        if not plain(given.get(name, "")).strip():
            raise BadInput(f"`{request.action}` needs `{name}`, which is missing or empty")
    return masked(request)


def tell(places: Places, fields: dict[str, Any]) -> Reply:
    request = parse(fields)
    require_tracking(places)
    with Memory(places) as memory, memory.writing():
        return {"report": report, "solve": _solve, "fail": _fail}[request.action](memory, request)


def report(memory: Memory, request: Request) -> Reply:
    now, signature = time.time(), " ".join(request.error_signature.split())
    new = Pattern(pattern_id(signature), signature, request.error_message, first_seen=now)
    known = memory.same(new)
    pattern = known or new
    pattern.seen, pattern.last_seen, pattern.minor = pattern.seen + 1, now, False
    pattern.context = request.context_snapshot or pattern.context
    pattern.project = request.project_context or pattern.project
    if known is None:
        pattern.tried = request.attempted_solution
    elif request.attempted_solution not in ("", pattern.tried, *(a.text for a in memory.attempts(pattern))):
        # The error is still there after something new was tried.
        _strike(memory, request, pattern)
    near = [] if known else memory.similar(new)[:3]
    memory.save(pattern)
    if pattern.solution != "none":
        proof = "A check proved this fix." if pattern.solution == "verified" else "No check has proved this solution."
        return _reply(memory, request, pattern, "solution_found", f"This error is known. {proof}")
    if known:
        said = f"This error is known and unsolved, after {count(pattern.attempts, 'failed attempt')}."
        return _reply(memory, request, pattern, "previous_attempts_failed", said)
    if near:
        reply = _reply(memory, request, pattern, "new_problem", "This error is new. Others are similar, not the same.")
        reply.similar = tuple(_near(memory, other) for other in near)
        return reply
    return _reply(memory, request, pattern, "first_occurrence", "This error is new. Use its id with solve or fail.")


def _solve(memory: Memory, request: Request) -> Reply:
    pattern, agent = memory.get(request.pattern_id), one_line(request.agent_id)
    memory.solve(pattern, Solution(False, time.time(), agent, request.solution, request.verification_steps))
    memory.save(pattern)
    Sightings(memory).announce(f"{one_line(agent, 30)} claims a fix, unverified: {one_line(pattern.signature, 80)}")
    kept = " The verified fix stays, and is the one offered." if pattern.solution == "verified" else ""
    return _reply(memory, request, pattern, "solution_recorded", f"Kept as unverified. It clears no counter.{kept}")


def _fail(memory: Memory, request: Request) -> Reply:
    pattern = memory.get(request.pattern_id)
    pattern.last_seen = time.time()
    _strike(memory, request, pattern)
    memory.save(pattern)
    return _reply(memory, request, pattern, "attempt_recorded", f"Failed attempt {pattern.attempts} is recorded.")


def _strike(memory: Memory, request: Request, pattern: Pattern) -> None:
    agent = one_line(request.agent_id)
    memory.strike(pattern, FailedAttempt(uuid.uuid4().hex, time.time(), agent, request.attempted_solution))
    if pattern.strikes >= TWO_STRIKES:
        standing = f"{one_line(agent, 30)} is {memory.standing(agent).status}, importance {pattern.importance}"
        Sightings(memory).announce(f"{standing}: {pattern.strikes} strikes on {one_line(pattern.signature, 80)}")


def _reply(memory: Memory, request: Request, pattern: Pattern, kind: Any, message: str) -> Reply:
    if pattern.strikes >= TWO_STRIKES and request.action != "solve":
        message += " Two strikes: stop and explain the cause before the next edit, or ask the user."
    status = memory.standing(one_line(request.agent_id)).status
    reply = Reply(kind, pattern.id, pattern.attempts, pattern.importance, status, message, flaky=pattern.flaky)
    reply.failed_attempts = tuple(
        one_line(attempt.text or ", ".join(attempt.change.paths) or "not described")
        for attempt in memory.attempts(pattern, last=5)
    )
    for best in memory.solutions(pattern)[:1]:
        reply.solution, reply.verification_steps = best.text, best.steps
        reply.verified, reply.diff = best.verified, best.change.diff
    return reply


def _near(memory: Memory, pattern: Pattern) -> Near:
    for best in memory.solutions(pattern):
        return Near(pattern.id, pattern.signature, one_line(best.text), best.verified)
    return Near(pattern.id, pattern.signature)
