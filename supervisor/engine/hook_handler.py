"""Answers the agents' hooks, and keeps the calls that are held. It runs on the engine's thread, unless it says not."""

import json
import os
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from msgspec import Struct, convert
from msgspec.structs import replace

from supervisor.agents.hooks.dialect import TIMEOUT, Dialect, HookPayload, HookReply
from supervisor.bounded import remember
from supervisor.crash import crashed
from supervisor.engine import call_facts
from supervisor.engine.engine import Engine
from supervisor.engine.hook_connection import HookConnection
from supervisor.errors import SupervisorError
from supervisor.events import CallFinished, CallStarted, Hooked, StateReported
from supervisor.ingest.duplicates import T
from supervisor.ingest.whereabouts import folder_of, worktree_at
from supervisor.outgoing import shareable
from supervisor.rules import gatekeeper
from supervisor.rules.gatekeeper import PendingCall, Ruling
from supervisor.rules.queries import open_tracks, task_of
from supervisor.text import head, one_line, show_path
from supervisor.workspace.frame import Question

MARGIN = 30.0  # a hold ends this long before the agent's timeout, or a fifth of it if that is less


class Caller(Struct, eq=False):
    dialect: Dialect
    payload: HookPayload
    connection: HookConnection
    here: bool  # false for a hook from a repository inside the tree, which may be another agent's
    unrecorded: bool = False  # it repeats another, or is about another worktree: it is only ruled on
    ruled: Ruling | None = None  # what it was told while the engine was busy
    late: bool = False  # that was before its checkpoint could be taken


class Hold(Struct):
    caller: Caller
    pending: PendingCall
    question: Question | None = None


class HookHandler:
    def __init__(self, engine: Engine, is_attended: Callable[[], bool]) -> None:
        self.engine, self._is_attended = engine, is_attended
        self.unheard: list[Caller] = []  # oldest first
        self._holds: list[Hold] = []
        self._asks_permission: dict[tuple[str, str], bool] = {}  # sessions' tools that came by a permission hook

    def expect(self, caller: Caller) -> None:
        """From the hook's own thread, before `hear` is queued."""
        self.unheard.append(caller)

    def hear(self, caller: Caller) -> None:
        try:
            with self._letting_through(caller):
                # A hook that was answered meanwhile still tells of something that happened.
                if caller.connection.is_open() or caller.ruled:
                    self._hear(caller)
        finally:
            self.unheard.remove(caller)

    @property
    def is_holding(self) -> bool:
        return bool(self._holds)

    def tree_for(self, payload: HookPayload) -> str:
        """The root of the worktree that it is about. From any thread."""
        root, session = self.engine.places.root, self.engine.state.sessions.get(payload.session)
        if payload.call and (tree := worktree_at(folder_of(payload.call), root)):
            return tree
        if session and session.presence.left_for:
            return session.presence.left_for
        return (payload.call and worktree_at(payload.call.cwd, root)) or root

    def is_halted(self, session: str) -> bool:
        """A session cannot leave a halt behind by working elsewhere. From any thread."""
        with self.engine.workspace.recorder.folding:
            state = self.engine.state
            return session in state.sessions and (state.spending.halted or task_of(state, session).halted)

    def pending(self, caller: Caller, given: CallStarted) -> PendingCall:
        """From any thread."""
        engine, since, root = self.engine, caller.connection.since, self.engine.places.root
        call, edits = engine.enricher.started(given), caller.payload.edits
        adds = call_facts.added_dependencies(edits, call.cwd, root) if engine.state.stabilization else ()
        pending = PendingCall(
            call, since, since + TIMEOUT, self._is_attended(), adds, call_facts.changes_config(call, root)
        )
        return replace(pending, removes_git=call_facts.removes_git(call, root))

    def hold_ends(self, caller: Caller) -> float:
        """From any thread."""
        patience = caller.dialect.patience_in(Path(self.engine.places.root), os.environ)
        return caller.connection.since + patience - min(MARGIN, patience / 5)

    def _hear(self, caller: Caller) -> None:
        engine, payload = self.engine, caller.payload
        session = engine.state.sessions.get(payload.session)
        while engine.read(search=not (session and session.log)):
            pass
        engine.react()
        self.review()
        session = engine.state.sessions.get(payload.session)
        if payload.reported and session and not caller.unrecorded:
            engine.workspace.record(replace(payload.reported, direct=True))
        if payload.reported or not (session or caller.here):
            caller.connection.answer()
            return
        if not (session and session.hooked):
            engine.workspace.record(Hooked(session=payload.session, agent=caller.dialect.agent, did="fired"))
        engine.problems.pop("hooks", None)
        if payload.moment == "before" and payload.call:
            self._before(caller, payload.call)
        elif payload.moment == "permission" and payload.call:
            self._permission(caller, payload.call)
        else:
            self._after(caller)

    def review(self) -> None:
        """Judge the held calls again, since anything may have changed."""
        for hold in list(self._holds):
            with self._letting_through(hold.caller):
                if hold.question:
                    hold.pending = replace(hold.pending, allowed=self.engine.questions.answers.get(hold.question.id))
                ruling = gatekeeper.rule(self.engine.state, hold.pending, time.time())
                waits = hold.caller.connection.is_open()
                if hold.caller.ruled:
                    self._holds.remove(hold)
                    self._carry_out(hold.caller, hold.pending.call, hold.caller.ruled)
                elif not waits:
                    self._holds.remove(hold)
                    self._log(hold.caller, hold.pending.call, "released", "the hook no longer waits")
                elif ruling.do in ("hold", "ask"):
                    asking = hold.question or Question(
                        uuid.uuid4().hex, _question(hold.pending.call), hold.pending.call.session
                    )
                    hold.question = asking if ruling.do == "ask" else None
                else:
                    self._holds.remove(hold)
                    if ruling.do == "pass":
                        self._release(hold)
                    self._carry_out(hold.caller, hold.pending.call, ruling)
        self.engine.questions.ask(hold.question for hold in self._holds if hold.question)

    def _release(self, hold: Hold) -> None:
        engine, call = self.engine, hold.pending.call
        self._log(hold.caller, call, "released", "the person allowed the force push" if hold.pending.allowed else "")
        if call.call_id in engine.state.sessions[call.session].running:
            # It starts only now: what changed while it was held is the person's work.
            engine.pairing.record_history([replace(call, key=uuid.uuid4().hex, at=time.time(), counted=False)], {})

    def _before(self, caller: Caller, given: CallStarted) -> None:
        engine = self.engine
        given, new = self._news(given, caller.connection.since)
        if not (new or caller.unrecorded) and engine.state.sessions[given.session].presence.state == "waiting":
            # One agent asks the person first, and runs this hook once they agree.
            engine.workspace.record(StateReported(session=given.session, state="working", subagent=given.subagent))
        # Such a command is part of a call that the log counts, and no hook tells of its failure.
        new = new and not (caller.unrecorded or caller.dialect.is_in_script(given.call_id))
        pending = self.pending(caller, given)
        call, ruling = pending.call, caller.ruled or gatekeeper.rule(engine.state, pending, time.time())
        if ruling.stop and call.action == "edit" and self._asks_permission.pop((call.session, call.tool), False):
            caller.connection.answer()  # the hook that comes next can deny it and also end the turn
            return
        if ruling.do == "pass" and not needs_snapshot(call):
            self._carry_out(caller, call, ruling)
            if new:
                engine.take_from_hook(given, late=caller.late)
            return
        if new:
            engine.take_from_hook(given, late=caller.late)
        if ruling.do in ("hold", "ask"):
            self._holds.append(Hold(caller, replace(pending, until=self.hold_ends(caller))))
            caller.connection.held = True
            self._log(caller, call, "held", ruling.why)
            self.review()
        else:
            self._carry_out(caller, call, ruling)

    def _permission(self, caller: Caller, given: CallStarted) -> None:
        remember(self._asks_permission, (given.session, given.tool), True, 100)
        call, now = self.engine.enricher.started(given), time.time()
        ruling = gatekeeper.rule(self.engine.state, PendingCall(call, now, now + TIMEOUT, self._is_attended()), now)
        if self._reply(caller, ruling if ruling.stop else Ruling("pass")) and ruling.stop:
            self._log(caller, call, "denied", ruling.why)

    def _after(self, caller: Caller) -> None:
        engine, payload, since = self.engine, caller.payload, caller.connection.since
        if payload.prompt:
            prompt, new = self._news(payload.prompt, since)
            if new and not caller.unrecorded:
                running = engine.state.sessions[prompt.session].running.values()
                prompt = replace(prompt, mid_turn=any(not call.subagent for call in running))
                engine.take_from_hook(prompt, late=caller.late)
        elif payload.result:
            # What only a command can raise is worth waiting for. Any next call waits for the rest anyway.
            if payload.result.action != "shell":
                self._reply(caller, Ruling("pass"))
            self._finish(caller, payload.result, since)
            engine.react()
            if payload.result.action == "shell" and open_tracks(task_of(engine.state, payload.session)):
                engine.inspect(wait=False)  # a known fix helps only if the model hears of it before its next edit
        self._reply(caller, Ruling("pass"))

    def _finish(self, caller: Caller, result: CallFinished, at: float) -> None:
        result, new = self._news(result, at)
        if new and not caller.unrecorded:
            self.engine.take_from_hook(result, in_script=caller.dialect.is_in_script(result.call_id), late=caller.late)

    def _news(self, event: T, at: float) -> tuple[T, bool]:
        return self.engine.duplicates.from_hook(self.engine.state.sessions[event.session], event, at)

    def _carry_out(self, caller: Caller, call: CallStarted, ruling: Ruling) -> None:
        if ruling.do == "pass" and not caller.ruled and self.engine.ready:
            since = time.time() if caller.connection.held else caller.connection.since
            self.engine.safeguard.before(call, since)
        replied = self._reply(caller, ruling)
        if replied and ruling.do == "pass" and self.engine.ready:
            self.engine.checkpointer.steps.about_to_run(call)  # if the stand-in was first, it may have run already
        told = replied or (caller.ruled and caller.ruled.do == "deny")
        if told and ruling.do == "deny" and caller.payload.call:
            self._log(caller, call, "denied", ruling.why)
            # Some logs show a denial as a failure, which would count against the call.
            denied = convert(caller.payload.call, CallFinished, from_attributes=True)
            self._finish(
                caller, replace(denied, call_id=call.call_id, status="denied", output=ruling.reason), time.time()
            )

    def _reply(self, caller: Caller, ruling: Ruling) -> bool:
        """Returns whether the hook got it. A message counts as told only then."""
        payload, deny = caller.payload, ruling.do == "deny"
        # A sub-agent's context is lost with it, so what it is told stays due to its session.
        listening = deny or (payload.listening and not payload.subagent)
        messages = gatekeeper.due(self.engine.state, payload.session) if listening else []
        if not (deny or messages):
            return caller.connection.answer()
        caller.connection.denied = deny
        text = shareable("\n\n".join(filter(None, [ruling.reason, *(message.text for message in messages)])))
        if not caller.connection.answer(
            json.dumps(caller.dialect.answer(payload, HookReply(text, deny, ruling.stop))).encode()
        ):
            return False
        if messages and not payload.subagent:
            told = tuple(message.id for message in messages)
            self.engine.workspace.record(
                Hooked(session=payload.session, agent=caller.dialect.agent, did="told", messages=told)
            )
        return True

    def _log(self, caller: Caller, call: CallStarted, did: Literal["held", "released", "denied"], why: str) -> None:
        event = Hooked(session=call.session, agent=caller.dialect.agent, did=did, call=_label(call), reason=why)
        self.engine.workspace.record(event)

    @contextmanager
    def _letting_through(self, caller: Caller) -> Iterator[None]:
        """No trouble of ours may stop the agent, or the engine."""
        try:
            yield
        except Exception as error:
            caller.connection.answer()
            self._holds = [hold for hold in self._holds if hold.caller is not caller]
            known = error if isinstance(error, SupervisorError) else crashed(error)
            self.engine.problems["hooks"] = f"A call went through unchecked: {known}"
            self.engine.rewind()


def needs_snapshot(call: CallStarted) -> bool:
    return call.action == "shell" and any(deed.kind != "read" for deed in call.deeds)


def _label(call: CallStarted) -> str:
    return one_line(shareable(head(call.command, 4000) or " ".join([call.tool, *map(show_path, call.paths[:9])])), 200)


def _question(call: CallStarted) -> str:
    pushes = [deed.command for deed in call.deeds if deed.kind == "force-push"]
    return f"The agent wants to force-push: {shareable('; '.join(pushes))}"
