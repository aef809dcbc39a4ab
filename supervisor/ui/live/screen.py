"""The live view's main screen: the pane, and what each key does."""

import asyncio
from collections.abc import Sequence
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen

from supervisor.rules.standing import Standing
from supervisor.service.client import Client
from supervisor.ui.live.requests import (
    Do,
    JumpToAgent,
    OpenDialog,
    PaneAction,
    ShowBoard,
    ShowDiff,
    ShowEvidence,
    ShowNextSession,
)
from supervisor.ui.messages import OpenInEditor, say
from supervisor.ui.page import KeyBar
from supervisor.ui.pane import Pane
from supervisor.ui.widgets import Lines, look_of
from supervisor.workspace.frame import Frame


class LiveScreen(Screen[None]):
    AUTO_FOCUS = "#activity"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "board", "board", tooltip="Back to the board", id="board"),
        Binding("r", "rollback", "rollback", tooltip="Open the dialog", id="rollback"),
        Binding("d", "do('diff')", "diff", tooltip="See the diff", id="diff"),
        Binding("h", "do('history')", "history", tooltip="List the checkpoints", id="history"),
        Binding("a", "jump", "agent", tooltip="Go to the agent's tmux pane", id="agent"),
        Binding("s", "do('stabilize')", "stabilize", tooltip="Stabilization on or off", id="stabilize"),
        Binding("v", "do('verify')", "verify", tooltip="Run the checklist", id="verify"),
        Binding("e", "do('errors')", "errors", tooltip="Open the error memory", id="errors"),
        Binding("i", "details", "details", tooltip="Task, budget and notices", id="details"),
        Binding("c", "do('checkpoint')", "checkpoint", tooltip="Save a checkpoint", id="checkpoint"),
        Binding("u", "do('undo')", "undo", tooltip="Undo a rollback or revert", id="undo"),
        Binding("w", "do('works')", "works", tooltip="Say that it works", id="works"),
        Binding("b", "do('broken')", "broken", tooltip="Say that it is still broken", id="broken"),
        Binding("y", "do('same')", "yes", False, tooltip="It is the same problem", id="same-problem"),
        Binding("n", "do('different')", "no", False, tooltip="It is another problem", id="another-problem"),
        Binding("n", "next_session", "session", tooltip="Show the next session", id="next-session"),
        Binding("S", "stabilization", "criteria", False, tooltip="Criteria and violations", id="criteria"),
        Binding("f", "do('report')", "report", False, tooltip="Read the failure report", id="report"),
        Binding("p", "do('put-back')", "put back", False, tooltip="Put a removed test back", id="put-back"),
        Binding("P", "do('bring-back')", "bring back", False, tooltip="Bring discarded work back", id="bring-back"),
        Binding("F", "do('finish')", "finish", False, tooltip="Finish an interrupted one", id="finish"),
        Binding("x", "do('extend')", "extend", False, tooltip="Extend the budget", id="extend"),
        Binding("o", "edit", "edit", False, tooltip="Open the file in $EDITOR", id="edit"),
        Binding("tab", "app.focus_next", "next list", False, tooltip="Move to the next list", id="next-list"),
        Binding("q", "app.quit", "quit", tooltip="Quit", id="quit"),
        Binding("question_mark", "help", "help", tooltip="List the keys", id="help"),
    ]

    def __init__(self, frame: Frame, client: Client) -> None:
        super().__init__()
        self.pane = Pane(frame)
        self._patched: object = None
        self.use(client)

    def use(self, client: Client) -> None:
        self._client = client

    def show_others(self, others: Sequence[Standing]) -> None:
        before, self.pane.others = self._offered(), others
        self.pane.show_ages()
        if before != self._offered():
            self.refresh_bindings()

    def compose(self) -> ComposeResult:
        yield self.pane
        yield KeyBar(rows=1)

    def on_resize(self) -> None:
        self.show(self.pane.frame)

    def show(self, frame: Frame) -> None:
        before = self._offered()
        self.pane.show(frame)
        if before != self._offered():
            self.refresh_bindings()
        if self.pane.is_mounted and self.pane.wide and self._patched != frame.changes.snapshots:
            self._patched = frame.changes.snapshots
            self._load_patch()

    @work(exclusive=True, group="patch")
    async def _load_patch(self) -> None:
        from supervisor.ui.preview import patch_or_why

        changes, patch = self.pane.frame.changes, patch_or_why(self._client)
        self.pane.show_patch(await asyncio.to_thread(patch, *changes.snapshots, ()) if changes.files else "")

    def _offered(self) -> dict[str, bool]:
        frame = self.pane.frame
        view = frame.view
        return {
            "same": view.question,
            "different": view.question,
            "next_session": bool(self.pane.others),
            "board": bool(self.pane.others),
            "jump": bool(view.agent),
            "put-back": bool(view.removed),
            "bring-back": bool(view.discarded),
            "extend": view.budget_halt,
            "report": bool(view.failures),
            "finish": bool(frame.interrupted),
        }

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self._offered().get(str(parameters[0]) if action == "do" else action, True)

    def on_lines_chosen(self, chosen: Lines.Chosen) -> None:
        frame = self.pane.frame
        if chosen.lines is self.pane.changes:
            self.post_message(ShowDiff(frame.changes.files[chosen.index].path))
        elif not frame.waiting:
            self.post_message(ShowEvidence(frame.rows[chosen.index]))

    def action_rollback(self) -> None:
        self.post_message(OpenDialog())

    def action_do(self, action: PaneAction) -> None:
        self.post_message(Do(action))

    def action_next_session(self) -> None:
        self.post_message(ShowNextSession())

    def action_board(self) -> None:
        self.post_message(ShowBoard())

    def action_jump(self) -> None:
        self.post_message(JumpToAgent())

    def action_edit(self) -> None:
        frame, paths = self.pane.frame, list[str]()
        if not self.pane.changes.has_focus:
            paths = [shown.failure.path for shown in frame.view.failures if shown.failure.path]
        paths += [change.path for change in frame.changes.files[self.pane.changes.cursor :]]
        if paths:
            self.post_message(OpenInEditor(self._client.places.root, paths[0]))
        else:
            say(self, "There is no failing or changed file to open")

    def action_stabilization(self) -> None:
        from supervisor.ui.live.stabilization import StabilizationScreen

        self.app.push_screen(StabilizationScreen(self.pane.frame))

    def action_details(self) -> None:
        from supervisor.ui.live.details import DetailsScreen

        self.app.push_screen(DetailsScreen(self.pane.frame))

    def action_help(self) -> None:
        from supervisor.ui.diff import DiffScreen
        from supervisor.ui.help import HelpScreen
        from supervisor.ui.live.board import BoardScreen
        from supervisor.ui.live.dialog import RollbackDialog
        from supervisor.ui.live.review import ReviewScreen
        from supervisor.ui.live.stabilization import StabilizationScreen
        from supervisor.ui.preview import PreviewScreen

        sections = {"Pane": LiveScreen, "Lists": Lines, "Dialog": RollbackDialog, "Preview": PreviewScreen}
        sections |= {"Stabilization": StabilizationScreen, "Diff": DiffScreen, "Review": ReviewScreen}
        sections |= {"Board": BoardScreen}
        self.app.push_screen(HelpScreen(list(sections.items()), look_of(self).keys))
