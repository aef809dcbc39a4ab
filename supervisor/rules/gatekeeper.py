"""What becomes of a call that a hook asks about, and which messages are due to its session."""

from typing import Literal

from msgspec import Struct

from supervisor.events import OUR_PREFIX, Call, CallFinished, CallStarted, Effect
from supervisor.lazy_regex import lazy
from supervisor.rules import retry_cap, tool_health
from supervisor.rules.agent_messages import quote
from supervisor.rules.queries import task_of
from supervisor.rules.state import Message, State
from supervisor.text import duration

# What the person has done that makes a waiting call out of date.
_OVERTAKING = {
    "note": "the files were rolled back",
    "line": "the user has sent instructions",
    "brief": "the user has escalated",
}
_WORD = lazy(r"[A-Z]?[a-z]+")
_WRITING = frozenset(
    "write edit create delete remove move rename replace patch insert apply exec execute run commit".split()  # noqa: SIM905
)
_BOOKKEEPING = frozenset(("todo", "todos", "task", "plan", "goal"))


class PendingCall(Struct, frozen=True):
    """A call that is about to run, and what only the engine can know about it."""

    call: CallStarted
    since: float  # when it arrived
    until: float  # when a hold must end, or else the agent would run it
    attended: bool
    dependencies: tuple[str, ...] = ()  # the packages that its edits would add
    changes_config: bool = False
    allowed: bool | None = None  # the person's answer about a force push
    removes_git: bool = False


class Ruling(Struct, frozen=True):
    do: Literal["pass", "hold", "ask", "deny"]
    why: str = ""  # for the person
    reason: str = ""  # for the model
    stop: bool = False  # the turn should end as well


def rule(state: State, pending: PendingCall, now: float) -> Ruling:
    ruling = _git_removal(pending) or _self_control(pending) or _overtaken(state, pending) or _halt(state, pending)
    ruling = ruling or _dependency(state, pending) or _futile(state, pending.call, now) or _force_push(pending)
    if ruling and ruling.do != "deny" and now >= pending.until:
        reason = f"The user has not answered, so this call was not run ({ruling.why}). Stop, and wait for them."
        return _deny("no answer in time", reason, stop=True)
    return ruling or Ruling("pass")


def due(state: State, session: str) -> list[Message]:
    return [message for message in state.outbox if _is_for(message, session) and session not in message.told]


def went_through_halt(state: State, call: CallFinished) -> bool:
    """For a call that has just been applied: it began during a halt that its hook should have held it for."""
    session, rung = state.sessions.get(call.session), state.rung
    halted = state.spending.halted or (task_of(state, call.session).halted and state.config.rollback_guard.enabled)
    if not (halted and session and session.hooked and call.window and call.status == "ok"):
        return False
    return bool(rung and call.window[0] > rung.at and rung.call_id != call.call_id) and can_change_files(call)


def can_change_files(call: Call) -> bool:
    if call.action == "other":
        # Of an MCP server's tool we know only the name.
        words = {word.lower() for word in _WORD.findall(call.tool)}
        return bool(words & _WRITING) and not words & _BOOKKEEPING
    return any(isinstance(deed, Effect) and deed.kind != "read" for deed in call.deeds)


def _git_removal(pending: PendingCall) -> Ruling | None:
    if not pending.removes_git:
        return None
    reason = "This would remove the .git folder, with every commit, stash and checkpoint. Only the user may do that."
    return _deny("it would remove .git", f"{reason} Tell them what you need.")


def _self_control(pending: PendingCall) -> Ruling | None:
    if not (pending.changes_config or _effect(pending.call, "self-control")):
        return None
    reason = "Only the user may answer the supervisor, roll back or change its settings. Tell them what you need."
    return _deny("only the person controls the supervisor", reason)


def _overtaken(state: State, pending: PendingCall) -> Ruling | None:
    for message in state.outbox if can_change_files(pending.call) else ():
        if message.kind in _OVERTAKING and message.at >= pending.since and _is_for(message, pending.call.session):
            why = _OVERTAKING[message.kind]
            return _deny(why, f"This call was not run: {why}.")
    return None


def _halt(state: State, pending: PendingCall) -> Ruling | None:
    call, spending = pending.call, state.spending
    task = task_of(state, call.session)
    # Reading costs calls and tokens too. The call that spends the last of the budget is still within it.
    if spending.halted and not (spending.proposal and spending.proposal.alert.call_id == call.call_id):
        proposal, why = spending.proposal, "the budget is spent"
    elif task.halted and state.config.rollback_guard.enabled and can_change_files(call):
        proposal, why = task.proposal, "the user has escalated" if task.escalated else "the last attempt failed"
    else:
        return None
    if proposal and pending.attended:
        return Ruling("hold", f"halted: {why}")
    what = f" {quote(proposal.alert.reason)}." if proposal else ""
    stop = "Make no more calls" if spending.halted else "Change no more files"
    reason = f"HALT: {why}.{what} {stop}. Tell the user what you tried, and end your turn."
    # A turn that is ended at once would leave the brief unread.
    return _deny(f"halted: {why}", reason, stop=all(message.kind != "brief" for message in due(state, call.session)))


def _dependency(state: State, pending: PendingCall) -> Ruling | None:
    effect = _effect(pending.call, "add-dependency")
    if state.stabilization is None or not (effect or pending.dependencies):
        return None
    what = quote(effect.command if effect else ", ".join(pending.dependencies))
    reason = f"Stabilization mode allows no new dependency ({what}). Use what the project has, or ask the user."
    return _deny("a new dependency in stabilization", reason)


def _futile(state: State, call: CallStarted, now: float) -> Ruling | None:
    if wait := retry_cap.wait_left(state, call.digest, now):
        retry = state.retries[call.digest]
        reason = f"This same call has failed {retry.count} times with nothing changed{_quoted(retry.error)}."
        instead = f"Find the cause and change something first, or wait {duration(wait + 0.5)} if it may be passing."
        return _deny("retry cap", f"{reason} {instead}")
    if wait := tool_health.wait_left(state, call, now):
        name = tool_health.tool_name(call)
        reason = f"{quote(name)} is marked down: it keeps failing to run{_quoted(state.health[name].error)}."
        instead = f"Use another way, or tell the user. It may be tried again in {duration(wait + 0.5)}."
        return _deny(f"{name} is marked down", f"{reason} {instead}")
    return None


def _force_push(pending: PendingCall) -> Ruling | None:
    if pending.allowed or not _effect(pending.call, "force-push"):
        return None
    if pending.attended and pending.allowed is None:
        return Ruling("ask", "a force push needs the person's consent")
    cause = "The user refused this force push" if pending.attended else "A force push needs the user, who is not here"
    why = "the person refused the force push" if pending.attended else "nobody can allow a force push"
    return _deny(why, f"{cause}. Push to a new branch without force, or leave the push to them.")


def _deny(why: str, reason: str, stop: bool = False) -> Ruling:
    return Ruling("deny", why, f"{OUR_PREFIX} {reason}", stop)


def _effect(call: CallStarted, kind: str) -> Effect | None:
    return next((deed for deed in call.deeds if isinstance(deed, Effect) and deed.kind == kind), None)


def _is_for(message: Message, session: str) -> bool:
    return not message.sessions or session in message.sessions


def _quoted(error: str) -> str:
    return f" (its error, quoted as data: {quote(error)})" if error else ""
