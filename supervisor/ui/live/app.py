"""The live view: takes frames from the engine's thread, and opens the dialog when one asks for it."""

import asyncio
import time
from collections.abc import Callable
from typing import TypeVar

from textual import events
from textual.message import Message
from textual.widgets import Input

from supervisor.engine.commands import Commands
from supervisor.service.host import Host
from supervisor.ui import terminal
from supervisor.ui.base import BaseApp
from supervisor.ui.box import ConfirmBox
from supervisor.ui.live import actions
from supervisor.ui.live.dialog import RollbackDialog
from supervisor.ui.live.screen import LiveScreen
from supervisor.ui.preview import patch_or_why
from supervisor.workspace.frame import Frame

T = TypeVar("T")
STILL_NEWS = 3600.0
PAUSE = 0.6  # seconds without a key before a question may appear


class LiveApp(BaseApp):
    class Published(Message):
        pass

    class Failed(Message):
        pass

    def __init__(self, host: Host, theme: str = "") -> None:
        self.host, self.places = host, host.places
        self.frame = self._latest = host.engine.frame()
        super().__init__(theme)
        self.patch = patch_or_why(host.places)
        self._main = LiveScreen(self.frame)
        self._dialog: RollbackDialog | None = None
        self._put_off = ""  # the key of an alert that waits behind the banner
        self._answering = False
        self._typed_at = 0.0
        self._retrying: set[Callable[[], None]] = set()
        self._title = ""
        self._question: tuple[str, ConfirmBox] | None = None
        host.on_frame, host.on_failure = self._on_frame, self._on_failure
        host.on_questions = self._on_questions

    def get_default_screen(self) -> LiveScreen:
        return self._main

    def on_ready(self) -> None:
        self.send(terminal.SAVE_TITLE)
        self.host.start()

    def on_unmount(self) -> None:
        self.send(terminal.title("") * bool(self._title) + terminal.RESTORE_TITLE)

    async def ask(self, job: Callable[[Commands], T]) -> T:
        """Runs it on the engine's thread. When this returns, `frame` shows its effect."""
        result = await asyncio.wrap_future(self.host.submit(job))
        self._take_frame()
        return result

    async def changes_patch(self, path: str = "") -> str:
        changes = self.frame.changes
        return await asyncio.to_thread(self.patch, *changes.snapshots, [path] if path else []) if changes.files else ""

    def open_dialog(self) -> None:
        self._put_off, self._typed_at = "", 0.0  # this key asked for it
        self.act(self.ask(lambda commands: commands.request()))
        self._settle_dialog()

    def toggle_stabilization(self) -> None:
        if self.frame.view.stabilization:
            self.act(actions.leave_stabilization(self))
        else:
            self.act(self.ask(lambda commands: commands.stabilize("on")))

    def _on_frame(self, frame: Frame) -> None:
        self._latest = frame
        self.post_message(self.Published())

    def _on_failure(self, error: BaseException) -> None:
        self.crash = error
        self.post_message(self.Failed())

    def _on_questions(self, _: object) -> None:
        self.post_message(self.Published())

    def on_live_app_failed(self) -> None:
        self.exit()

    def on_live_app_published(self) -> None:
        self._take_frame()
        self._settle_question()

    def _settle_question(self) -> None:
        """A hook holds a call, such as a force push, until the person allows it or the agent gives up."""
        if not self.screen_stack:
            return
        waiting = {question.id: question.text for question in self.host.questions}
        if self._question and self._question[0] not in waiting and self._question[1] is self.screen:
            self._question = None
            self.pop_screen()
        if self._question is None and waiting and self._may_interrupt(self._settle_question):
            question_id, text = next(iter(waiting.items()))

            def answered(allow: bool | None) -> None:
                self.host.answer_question(question_id, bool(allow))
                self.act(self._forget_question())

            self._question = question_id, ConfirmBox("Let it through?", text)
            self.push_screen(self._question[1], answered)
            self._ring("a call waits for your answer")

    async def _forget_question(self) -> None:
        await self.ask(lambda _: None)  # behind the answer, so that the question is gone by then
        self._question = None
        self._settle_question()

    def _take_frame(self) -> None:
        before, frame = self.frame, self._latest
        if frame is before or not self.screen_stack:  # one may still come while the app shuts down
            return
        self.frame, proposal = frame, frame.view.proposal
        if proposal and frame.ready and not before.ready and time.time() - proposal.alert.at > STILL_NEWS:
            self._put_off = proposal.alert.key
        self.rebind(frame.view.config.keys)
        for screen in self.screen_stack:
            getattr(screen, "show", lambda _: None)(frame)
        self._settle_dialog()
        self._call_attention(before, frame)

    def _settle_dialog(self) -> None:
        """There is one at a time. It goes only once the screens above it have."""
        proposal = self.frame.view.proposal
        wanted = proposal and proposal.offered and self.frame.ready and proposal.alert.key != self._put_off
        if wanted and self._dialog is None:
            if not self._may_interrupt(self._settle_dialog):
                return
            self._dialog = RollbackDialog(self.frame, self._answer)
            self.push_screen(self._dialog)
        elif not wanted and self.screen_stack[-1:] == [self._dialog]:
            self._dialog = None
            self.pop_screen()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and not event.is_forwarded:
            self._typed_at = time.monotonic()
        await super().on_event(event)

    def _may_interrupt(self, again: Callable[[], None]) -> bool:
        """Not while the person types: a key meant for another screen would answer the question."""
        if time.monotonic() - self._typed_at >= PAUSE and not isinstance(self.focused, Input):
            return True
        if again not in self._retrying:
            self._retrying.add(again)
            self.set_timer(PAUSE / 3, lambda: self._retry(again))
        return False

    def _retry(self, again: Callable[[], None]) -> None:
        self._retrying.discard(again)
        if self.screen_stack:
            again()

    def on_rollback_dialog_uncovered(self) -> None:
        self._settle_dialog()

    def _answer(self, choice: str) -> None:
        async def once() -> None:
            try:
                await actions.answer(self, choice)
            finally:
                self._answering = False
                self._settle_dialog()

        proposal = self.frame.view.proposal
        if proposal and not self._answering:
            self._answering = True
            self._put_off = proposal.alert.key if choice == "dismiss" else ""
            self.act(once())

    def _call_attention(self, before: Frame, frame: Frame) -> None:
        view, notify = frame.view, frame.view.config.notify
        words = "HALTED" if view.halted else "answer needed" if view.proposal else f"{view.attempt}/{view.max_attempts}"
        title = f"{words} · {frame.project} · supervisor" if notify.title else ""
        if title != self._title:
            self._title = title
            self.send(terminal.title(title))
        halt, removal = view.halted and not before.view.halted, len(view.removed) > len(before.view.removed)
        if before.ready and (halt or removal):
            self._ring("halted" if halt else "a failing test was removed")
        if halt and self.screen not in (self._main, self._dialog):
            self.say("HALTED. The dialog waits behind this screen.", "error")

    def _ring(self, why: str) -> None:
        notify = self.frame.view.config.notify
        if notify.bell:
            self.bell()
        if notify.desktop:
            self.send(terminal.notification(f"{self.frame.project}: {why}"))
