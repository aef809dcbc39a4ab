"""The live view: shows the board or one session's pane, and opens the dialog when a frame asks for it."""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from textual import events
from textual.message import Message
from textual.widgets import Input

from supervisor.errors import SupervisorError
from supervisor.outgoing import shareable
from supervisor.places import Places, places_of
from supervisor.rules.standing import Standing
from supervisor.service.client import Client
from supervisor.ui import terminal
from supervisor.ui.base import BaseApp
from supervisor.ui.box import ConfirmBox
from supervisor.ui.live import attention
from supervisor.ui.live.board import BoardScreen
from supervisor.ui.live.link import EngineLink, in_background
from supervisor.ui.live.requests import (
    Answered,
    Do,
    JumpToAgent,
    SettleViolation,
    ShowDiff,
    ShowEvidence,
    ShowSession,
)
from supervisor.ui.live.roster import Roster
from supervisor.ui.live.screen import LiveScreen
from supervisor.ui.messages import act
from supervisor.ui.summary import tree_name
from supervisor.workspace.frame import Frame

if TYPE_CHECKING:
    from supervisor.service.trees import Trees
    from supervisor.ui.live.actions import Actions
    from supervisor.ui.live.dialog import RollbackDialog

STILL_NEWS = 3600.0
SETTLED = 1.0  # seconds that an agent must have waited, since another hook may answer for the person
PAUSE = 0.6  # seconds without a key before a question may appear


class Start(NamedTuple):
    home: Places | None
    open_trees: Callable[[], "Trees"]
    everywhere: bool = False
    frames: Mapping[str, Frame] = {}  # by root, for until the engines have their own


class LiveApp(BaseApp):
    class Published(Message):
        pass

    class Failed(Message):
        pass

    def __init__(self, source: Start | Client, theme: str = "", on_painted: Callable[[], None] = lambda: None) -> None:
        """No engine of this process starts before the first paint. For a lone client, `on_painted` may start one."""
        super().__init__(theme)
        self._source, self._on_painted = source, on_painted
        self._trees: Trees | None = None
        self._roster = Roster(self._new_link, lambda: self.post_message(self.Published()))
        home, frames = (source.home, dict(source.frames)) if isinstance(source, Start) else (source.places, {})
        self._home = self._roster.expect(home, frames.pop(home.root, None)) if home else None
        for root, frame in frames.items():
            with suppress(SupervisorError):
                self._roster.expect(places_of(root), frame)
        self.link = self._home or self._new_link(Client(Places("/", only_read=True)))
        if isinstance(source, Client):
            self.link.client = source
        self._main = LiveScreen(self.frame, self.link.client)
        self._board: BoardScreen | None = None
        self._rows: list[Standing] = []
        self._chosen: tuple[str, str] | None = None  # the root and the session that the person opened
        self._wants_board = self._painted = False
        self._unsubscribe: Callable[[], None] = lambda: None
        self._dialog: RollbackDialog | None = None
        self._put_off: set[str] = set()  # the keys of alerts that wait behind the banner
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

    def on_mount(self) -> None:
        self._settle()

    def on_ready(self) -> None:
        self.send(terminal.SAVE_TITLE)
        self._painted = True
        self.screen.call_after_refresh(self._go_live)

    def _go_live(self) -> None:
        if isinstance(self._source, Start):
            self._trees = self._source.open_trees()
            self._trees.start(self._roster, self._on_failure)
        else:
            subscriber = self._roster.tree_came(self._source)
            subscriber.on_end = self._on_failure
            self._unsubscribe = self._source.subscribe(subscriber)
        self._on_painted()
        self._settle()
        self.set_interval(1, self._tick)

    def on_unmount(self) -> None:
        self._unsubscribe()
        self.send((terminal.title("") if self._title else "") + terminal.RESTORE_TITLE)

    def _new_link(self, client: Client) -> EngineLink:
        link: EngineLink = EngineLink(client, lambda: self._show() if self.link is link else None)
        return link

    def _actions(self) -> "Actions":
        from supervisor.ui.live.actions import Actions

        return Actions(self, self.link, self._ticks)

    def on_do(self, message: Do) -> None:
        act(self, self._actions().do(message.action))

    def on_show_diff(self, message: ShowDiff) -> None:
        act(self, self._actions().diff(message.path))

    def on_show_evidence(self, message: ShowEvidence) -> None:
        act(self, self._actions().evidence(message.row))

    def on_show_session(self, message: ShowSession) -> None:
        self._chosen, self._wants_board = (message.row.root, message.row.session), False
        self._typed_at = 0.0  # this key asked for it
        self._bring(message.row)
        self._mark_seen(message.row)

    def on_show_next_session(self) -> None:
        rows = sorted(self._rows, key=lambda row: (row.root, row.session))
        here = self.link.client.places.root, self.link.session
        if rows:
            self.on_show_session(ShowSession(next((row for row in rows if (row.root, row.session) > here), rows[0])))

    def on_show_board(self) -> None:
        self._chosen, self._wants_board = None, True
        self._open_board()

    def on_jump_to_agent(self, message: JumpToAgent) -> None:
        from supervisor.service.agent_panes import jump_to

        async def jump(row: Standing) -> None:
            await in_background(lambda: jump_to(row))
            self._mark_seen(row)

        if row := message.row or self._on_screen():
            act(self, jump(row))

    def on_settle_violation(self, message: SettleViolation) -> None:
        actions = self._actions()
        act(self, actions.waive(message.finding) if message.how == "waive" else actions.revert(message.finding))

    def on_open_dialog(self) -> None:
        session, proposal = self.link.session, self.frame.view.proposal
        self._put_off.discard(proposal.alert.key if proposal else "")
        self._typed_at = 0.0  # this key asked for it
        act(self, self.link.ask(lambda client: client.request(session)))
        self._settle_dialog()

    def _on_failure(self, error: BaseException) -> None:
        self.crash = error
        self.post_message(self.Failed())

    def on_live_app_failed(self) -> None:
        self.exit()

    def on_live_app_published(self) -> None:
        for before, frame in self._roster.take_news():
            if frame.ready and not before.ready:
                proposal = frame.view.proposal
                alerts = [(row.dialog, row.alerted) for row in frame.board]
                alerts += [(proposal.alert.key, proposal.alert.at)] if proposal else []
                self._put_off.update(key for key, at in alerts if key and time.time() - at > STILL_NEWS)
            if why := attention.alert_rung(before, frame):
                self._ring(frame, why)
            for row in attention.newly_needy(before, frame):
                self.set_timer(SETTLED, partial(self._ring_if_still, frame, row))
        self._settle()

    def _tick(self) -> None:
        """Ages count on."""
        if self._rows or self.frame.view.down:
            self._settle()

    def _settle(self) -> None:
        if not self.screen_stack:  # news may still come while the app shuts down
            return
        self._rows = self._roster.rows()
        if self.screen_stack[-1] in (self._main, self._board) and not self._answering:
            self._choose_screen()
        if self._trees:
            self._trees.show(None if self._board else self.link.client)
        if self._board:
            self._board.show_rows(self._rows, self._problems())
        else:
            self._refresh_link()
            here = self._on_screen()
            self._main.show_others([row for row in self._rows if row is not here and row.state != "gone"])
        self._set_title()

    def _choose_screen(self) -> None:
        """A session whose dialog is due comes first. Then the person's choice, the board, or the only session."""
        rows, now = self._rows, time.time()
        due = [row for row in rows if row.dialog and row.dialog not in self._put_off]
        chosen = [row for row in rows if (row.root, row.session) == self._chosen]
        current = [row for row in rows if row.is_current(now)]
        here = self._on_screen()
        if here in due:
            return
        many = len(rows if self._board else current) > 1 or self._roster.problems.keys() - {""}
        links = self._roster.links
        if self._home and self._home not in links:  # it was broken, and may have come again
            self._home = next(
                (link for link in links if link.client.places.root == self._home.client.places.root), self._home
            )
        home = self._home if self._home in links else None
        to_board = not (due or chosen) and (self._wants_board or many or not (current or home))
        row = next(iter(due or chosen or current), None)
        stays = bool(self._board) if to_board else not self._board and (row is here if row else self.link is home)
        if stays or not self._may_interrupt(self._settle):
            return
        if to_board:
            self._open_board()
        else:
            self._bring(row)

    def _on_screen(self) -> Standing | None:
        here = self.link.client.places.root, self.link.chosen_session
        return None if self._board else next((row for row in self._rows if (row.root, row.session) == here), None)

    def _bring(self, row: Standing | None) -> None:
        """With none, the tree that the person started in."""
        if (link := self._roster.link_of(row) if row else self._home) is None:
            return
        self.link, link.chosen_session = link, row.session if row else ""
        self._main.use(link.client)
        if self._board:
            self._board = None
            self.pop_screen()
        self._main.pane.looked_at = 0.0
        link.forget_frame()
        self._show()
        self._refresh_link()
        self.call_later(self._settle)

    def _open_board(self) -> None:
        if self._board is None:
            self._board = BoardScreen(isinstance(self._source, Start) and self._source.everywhere)
            self._board.show_rows(self._rows, self._problems())
            self.push_screen(self._board)
            self._set_title()

    def _problems(self) -> dict[str, str]:
        """One that many trees share, such as a lack of watches, is said once."""
        found = {text: link.client.places.root for link in self._roster.links for text in link.published.problems}
        return {root: text for text, root in found.items()} | self._roster.problems

    def _refresh_link(self) -> None:
        if not self.link.try_refresh():
            act(self, self.link.refresh())

    def _mark_seen(self, row: Standing | None) -> None:
        if row and row.state == "done" and not row.seen and (link := self._roster.link_of(row)):
            act(self, link.ask(lambda client: client.mark_seen(row.session)))

    def _settle_question(self) -> None:
        """A hook holds a call, such as a force push, until the person allows it or the agent gives up."""
        if not self.screen_stack:
            return
        session = self.link.chosen_session or self.link.session
        waiting = {q.id: q.text for q in self.frame.questions if q.session == session or not self.frame.board}
        if self._question and self._question[0] not in waiting and self._question[1] is self.screen:
            self._question = None
            self.pop_screen()
        if self._question is None and waiting and not self._board and self._may_interrupt(self._settle_question):
            question_id, text = next(iter(waiting.items()))
            answer = partial(self._answer_question, self.link, question_id)
            self._question = question_id, ConfirmBox("Let it through?", text, tree_name(self.frame))
            self.push_screen(self._question[1], lambda allow: act(self, answer(allow)))
            self._ring(self.frame, "a call waits for your answer")

    async def _answer_question(self, link: EngineLink, question_id: str, allow: bool | None) -> None:
        try:
            await link.ask(lambda client: client.answer_question(question_id, bool(allow)))
        finally:
            self._question = None
        self._settle_question()

    def _show(self) -> None:
        if not self.screen_stack:
            return
        frame, was_halted = self.frame, self._main.pane.frame.view.halted
        self.rebind(frame.view.config.keys)
        for screen in self.screen_stack:
            getattr(screen, "show", lambda _: None)(frame)
        self._settle_dialog()
        self._settle_question()
        self._set_title()
        if frame.view.halted and not was_halted and self.screen not in (self._main, self._dialog, self._board):
            self.say("HALTED. The dialog waits behind this screen.", "error")

    def _settle_dialog(self) -> None:
        """There is one at a time. It goes only once the screens above it have."""
        proposal = self.frame.view.proposal
        wanted = proposal and proposal.offered and self.frame.ready and proposal.alert.key not in self._put_off
        if wanted and self._dialog is None and not self._board:
            if not self._may_interrupt(self._settle_dialog):
                return
            from supervisor.ui.live.dialog import RollbackDialog

            self.link.chosen_session = self.link.chosen_session or self.link.session
            self._dialog = RollbackDialog(self.frame)
            self.push_screen(self._dialog)
        elif not wanted and self.screen_stack[-1:] == [self._dialog]:
            self._dialog = None
            self.pop_screen()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and not event.is_forwarded:
            self._typed_at = time.monotonic()
            self._mark_seen(self._on_screen())
            if self.screen_stack[-1:] == [self._main]:
                self._main.pane.looked_at = time.time()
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
        if not proposal or self._answering or proposal.alert.key in self._put_off:
            return
        if choice == "dismiss":  # it decides nothing, so the dialog need not wait for a busy engine
            self._put_off.add(proposal.alert.key)
            self._settle_dialog()
            act(self, actions.answer(choice))
        else:
            self._answering = True
            act(self, once())

    def _set_title(self) -> None:
        wanted = self.frame.view.config.notify.title
        title = attention.title(self.frame, self._rows, bool(self._board)) if wanted else ""
        if title != self._title and self._painted:
            self._title = title
            self.send(terminal.title(title))

    def _ring_if_still(self, frame: Frame, row: Standing) -> None:
        if any((now.session, now.state, now.since) == (row.session, row.state, row.since) for now in self._rows):
            self._ring(frame, shareable(": ".join(filter(None, [row.state, row.headline(time.time())]))))

    def _ring(self, frame: Frame, why: str) -> None:
        notify = frame.view.config.notify
        if notify.bell:
            self.bell()
        if notify.desktop:
            self.send(terminal.notification(f"{tree_name(frame) if len(self._rows) > 1 else frame.project}: {why}"))
