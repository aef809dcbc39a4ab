"""The live view: takes frames from the engine's thread, and opens the dialog when one asks for it."""

import time
from collections.abc import Callable

from textual import events
from textual.message import Message
from textual.widgets import Input

from supervisor.service.client import Client, Subscriber
from supervisor.ui import terminal
from supervisor.ui.base import BaseApp
from supervisor.ui.box import ConfirmBox
from supervisor.ui.live.actions import Actions
from supervisor.ui.live.dialog import RollbackDialog
from supervisor.ui.live.link import EngineLink
from supervisor.ui.live.requests import (
    Answered,
    Do,
    SettleViolation,
    ShowDiff,
    ShowEvidence,
    ShowSession,
)
from supervisor.ui.live.screen import LiveScreen
from supervisor.ui.messages import act
from supervisor.workspace.frame import Frame

STILL_NEWS = 3600.0
PAUSE = 0.6  # seconds without a key before a question may appear


class LiveApp(BaseApp):
    class Published(Message):
        pass

    class Failed(Message):
        pass

    def __init__(self, client: Client, theme: str = "", on_painted: Callable[[], None] = lambda: None) -> None:
        """`on_painted` is for starting an engine in this process, so that it does not delay the first paint."""
        super().__init__(theme)
        self.link, self._on_painted = EngineLink(client, self._show), on_painted
        self._main = LiveScreen(self.frame, client)
        self._unsubscribe: Callable[[], None] = lambda: None
        self._dialog: RollbackDialog | None = None
        self._put_off = ""  # the key of an alert that waits behind the banner
        self._answering = False
        self._typed_at = 0.0
        self._retrying: set[Callable[[], None]] = set()
        self._title = ""
        self._question: tuple[str, ConfirmBox] | None = None
        self._ticks: dict[str, set[str]] = {}  # the checklist's, by tree

    @property
    def frame(self) -> Frame:
        return self.link.frame

    def get_default_screen(self) -> LiveScreen:
        return self._main

    def on_ready(self) -> None:
        self.send(terminal.SAVE_TITLE)
        self._unsubscribe = self.link.client.subscribe(Subscriber(self._on_frame, on_end=self._on_failure))
        self._on_painted()

    def on_unmount(self) -> None:
        self._unsubscribe()
        self.send((terminal.title("") if self._title else "") + terminal.RESTORE_TITLE)

    def _actions(self) -> Actions:
        return Actions(self, self.link, self._ticks)

    def on_do(self, message: Do) -> None:
        act(self, self._actions().do(message.action))

    def on_show_diff(self, message: ShowDiff) -> None:
        act(self, self._actions().diff(message.path))

    def on_show_evidence(self, message: ShowEvidence) -> None:
        act(self, self._actions().evidence(message.row))

    def on_show_session(self, message: ShowSession) -> None:
        self.link.chosen_session = message.session
        act(self, self.link.refresh())

    def on_settle_violation(self, message: SettleViolation) -> None:
        actions = self._actions()
        act(self, actions.waive(message.finding) if message.how == "waive" else actions.revert(message.finding))

    def on_open_dialog(self) -> None:
        self._put_off, self._typed_at = "", 0.0  # this key asked for it
        session = self.link.session
        act(self, self.link.ask(lambda client: client.request(session)))
        self._settle_dialog()

    def _on_frame(self, frame: Frame) -> None:
        self.link.receive(frame)
        self.post_message(self.Published())

    def _on_failure(self, error: BaseException) -> None:
        self.crash = error
        self.post_message(self.Failed())

    def on_live_app_failed(self) -> None:
        self.exit()

    def on_live_app_published(self) -> None:
        if not self.link.try_refresh():
            act(self, self.link.refresh())

    def _settle_question(self) -> None:
        """A hook holds a call, such as a force push, until the person allows it or the agent gives up."""
        if not self.screen_stack:
            return
        waiting = {question.id: question.text for question in self.frame.questions}
        if self._question and self._question[0] not in waiting and self._question[1] is self.screen:
            self._question = None
            self.pop_screen()
        if self._question is None and waiting and self._may_interrupt(self._settle_question):
            question_id, text = next(iter(waiting.items()))

            self._question = question_id, ConfirmBox("Let it through?", text)
            self.push_screen(self._question[1], lambda allow: act(self, self._answer_question(question_id, allow)))
            self._ring("a call waits for your answer")

    async def _answer_question(self, question_id: str, allow: bool | None) -> None:
        try:
            await self.link.ask(lambda client: client.answer_question(question_id, bool(allow)))
        finally:
            self._question = None
        self._settle_question()

    def _show(self, before: Frame, frame: Frame) -> None:
        if not self.screen_stack:  # one may still come while the app shuts down
            return
        proposal = frame.view.proposal
        if proposal and frame.ready and not before.ready and time.time() - proposal.alert.at > STILL_NEWS:
            self._put_off = proposal.alert.key
        self.rebind(frame.view.config.keys)
        for screen in self.screen_stack:
            getattr(screen, "show", lambda _: None)(frame)
        self._settle_dialog()
        self._settle_question()
        self._call_attention(before, frame)

    def _settle_dialog(self) -> None:
        """There is one at a time. It goes only once the screens above it have."""
        proposal = self.frame.view.proposal
        wanted = proposal and proposal.offered and self.frame.ready and proposal.alert.key != self._put_off
        if wanted and self._dialog is None:
            if not self._may_interrupt(self._settle_dialog):
                return
            self._dialog = RollbackDialog(self.frame)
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

    def on_answered(self, message: Answered) -> None:
        choice, actions = message.choice, self._actions()

        async def once() -> None:
            try:
                await actions.answer(choice)
            finally:
                self._answering = False
                self._settle_dialog()

        proposal = self.frame.view.proposal
        if proposal and not self._answering:
            self._answering = True
            self._put_off = proposal.alert.key if choice == "dismiss" else ""
            act(self, once())

    def _call_attention(self, before: Frame, frame: Frame) -> None:
        view, notify = frame.view, frame.view.config.notify
        words = "HALTED" if view.halted else "answer needed" if view.proposal else f"{view.attempt}/{view.max_attempts}"
        title = f"{words} · {frame.project} · supervisor" if notify.title else ""
        if title != self._title:
            self._title = title
            self.send(terminal.title(title))
        if before.ready and view.rung and view.rung != before.view.rung:
            self._ring(view.rung.kind.rings)
        if view.halted and not before.view.halted and self.screen not in (self._main, self._dialog):
            self.say("HALTED. The dialog waits behind this screen.", "error")

    def _ring(self, why: str) -> None:
        notify = self.frame.view.config.notify
        if notify.bell:
            self.bell()
        if notify.desktop:
            self.send(terminal.notification(f"{self.frame.project}: {why}"))
