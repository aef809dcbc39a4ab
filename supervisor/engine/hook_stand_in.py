"""Answers a hook from the state as it stands, when the engine is too busy to. It runs on the hook's own thread.

It records nothing: the engine still hears of the hook, once it gets to it.
"""

import json
import time
from collections.abc import Callable

from msgspec.structs import astuple, replace

from supervisor.agents.hooks.dialect import HookReply
from supervisor.engine.hook_connection import BEAT_EVERY
from supervisor.engine.hook_handler import Caller, HookHandler, needs_snapshot
from supervisor.outgoing import shareable
from supervisor.rules import gatekeeper
from supervisor.rules.gatekeeper import PendingCall, Ruling
from supervisor.rules.queries import attempt, task_of

BRIEF = 0.01  # seconds to wait for the engine, when nothing that it has yet to do could change the answer
PATIENT = 3.0  # when something could, or the hook is due a checkpoint


class HookStandIn:
    def __init__(self, hooks: HookHandler, is_moving: Callable[[bool], bool], has_ended: Callable[[], bool]) -> None:
        """Both ask about the engine. `is_moving` is told whether a call is held, for which it waits longer."""
        self._hooks, self._is_moving, self._has_ended = hooks, is_moving, has_ended

    def attend(self, caller: Caller) -> None:
        """Returns once the hook has its answer, or is gone."""
        connection, wait = caller.connection, BRIEF
        while not connection.is_over(wait):
            wait = BEAT_EVERY
            try:
                ruling = Ruling("pass") if self._has_ended() else self._ruling(caller)
            except Exception:  # the engine meets the same trouble, and reports it
                ruling = None if self._is_moving(False) else Ruling("pass")
            if ruling is None:
                connection.is_open()
            else:
                self._answer(caller, ruling)

    def _ruling(self, caller: Caller) -> Ruling | None:
        """None to go on waiting."""
        engine, payload, now = self._hooks.engine, caller.payload, time.time()
        pending = self._hooks.pending(caller, payload.call) if payload.call and payload.moment == "before" else None
        with engine.workspace.recorder.folding:
            ours = caller.here or payload.session in engine.state.sessions
            ruling = gatekeeper.rule(engine.state, pending, now) if pending and ours else Ruling("pass")
            could_differ = self._could_differ(caller, pending, ruling)
        if pending and (ruling.do in ("hold", "ask") or caller.connection.held):
            return self._while_held(caller, pending, ruling)
        if pending and engine.restoring and gatekeeper.can_change_files(pending.call) and self._is_moving(True):
            return None
        if could_differ and now - caller.connection.since < PATIENT and self._is_moving(False):
            return None
        caller.late = could_differ
        return ruling

    def _while_held(self, caller: Caller, pending: PendingCall, ruling: Ruling) -> Ruling | None:
        """A halt never lapses. If the person cannot answer in time, or the engine hangs, the call is denied."""
        if self._is_moving(True) and time.time() < self._hooks.hold_ends(caller) + 1:
            return None
        if ruling.do not in ("hold", "ask"):
            return ruling
        with self._hooks.engine.workspace.recorder.folding:
            return gatekeeper.rule(self._hooks.engine.state, replace(pending, until=0.0), time.time())

    def _could_differ(self, caller: Caller, pending: PendingCall | None, ruling: Ruling) -> bool:
        """Whether the engine's answer is worth waiting for."""
        engine, session = self._hooks.engine, caller.payload.session
        state, task = engine.state, task_of(engine.state, session)
        if not engine.loaded or session not in state.sessions or gatekeeper.due(state, session):
            return True
        if pending and ruling.do == "deny":
            # For one agent, only the engine knows how to end the turn as well.
            return ruling.stop and "permission" in caller.dialect.events.values()
        if any(map(_brings_news, self._hooks.unheard[:] if pending else [caller])):
            return True
        if pending is None:
            return False
        if engine.safeguard.has_work_before(pending.call):
            return True
        # The check that halts it may be in a part of the log that is still to be read.
        near_halt = attempt(state, task) + 1 >= state.config.attempts.max_attempts
        on_budget = any(astuple(state.config.budget))
        return needs_snapshot(pending.call) or on_budget or (near_halt and gatekeeper.can_change_files(pending.call))

    def _answer(self, caller: Caller, ruling: Ruling) -> None:
        def remember() -> None:
            caller.ruled = ruling

        output = b""
        if ruling.do == "deny":
            caller.connection.denied = True
            reply = HookReply(shareable(ruling.reason), deny=True, stop=ruling.stop)
            output = json.dumps(caller.dialect.answer(caller.payload, reply)).encode()
        caller.connection.answer(output, remember)


def _brings_news(caller: Caller) -> bool:
    """A prompt and a command's result take a checkpoint, and can begin or end a halt."""
    payload = caller.payload
    return payload.moment in ("prompt", "permission") or bool(payload.result and payload.result.action == "shell")
