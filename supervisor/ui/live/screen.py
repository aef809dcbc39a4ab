"""The live view's main screen: the pane, and what each key does."""

import asyncio
from typing import TYPE_CHECKING, ClassVar, cast

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen

from supervisor.ui.live import actions
from supervisor.ui.page import KeyBar
from supervisor.ui.pane import Pane
from supervisor.ui.widgets import Lines
from supervisor.workspace.frame import Frame

if TYPE_CHECKING:
    from supervisor.ui.live.app import LiveApp


class LiveScreen(Screen[None]):
    AUTO_FOCUS = "#activity"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("r", "rollback", "rollback", tooltip="Open the dialog", id="rollback"),
        Binding("d", "diff", "diff", tooltip="See the diff", id="diff"),
        Binding("s", "stabilize", "stabilize", tooltip="Stabilization on or off", id="stabilize"),
        Binding("v", "verify", "verify", tooltip="Run the checklist", id="verify"),
        Binding("e", "errors", "errors", tooltip="Open the error memory", id="errors"),
        Binding("i", "details", "details", tooltip="Task, budget and notices", id="details"),
        Binding("c", "checkpoint", "checkpoint", tooltip="Save a checkpoint", id="checkpoint"),
        Binding("h", "history", "history", tooltip="List the checkpoints", id="history"),
        Binding("u", "restore('undo')", "undo", tooltip="Undo the last rollback", id="undo"),
        Binding("n", "next_session", "session", tooltip="Show the next session", id="next-session"),
        Binding("S", "stabilization", "criteria", False, tooltip="Criteria and violations", id="criteria"),
        Binding("f", "report", "report", False, tooltip="Read the failure report", id="report"),
        Binding("p", "put_back", "put back", False, tooltip="Put a removed test back", id="put-back"),
        Binding("F", "restore('finish')", "finish", False, tooltip="Finish an interrupted one", id="finish"),
        Binding("x", "extend", "extend", False, tooltip="Extend the budget", id="extend"),
        Binding("o", "edit", "edit", False, tooltip="Open the file in $EDITOR", id="edit"),
        Binding("tab", "app.focus_next", "next list", False, tooltip="Move to the next list", id="next-list"),
        Binding("q", "app.quit", "quit", tooltip="Quit", id="quit"),
        Binding("question_mark", "help", "help", tooltip="List the keys", id="help"),
    ]

    def __init__(self, frame: Frame) -> None:
        super().__init__()
        self.pane = Pane(frame)
        self._patched: object = None
        self._ticked: tuple[str, set[str]] = "", set()

    @property
    def live(self) -> "LiveApp":
        return cast("LiveApp", self.app)

    def compose(self) -> ComposeResult:
        yield self.pane
        yield KeyBar(rows=1)

    def on_mount(self) -> None:
        self._countdown = self.set_interval(1, lambda: self.show(self.pane.frame), pause=True)

    def on_resize(self) -> None:
        self.show(self.pane.frame)

    def show(self, frame: Frame) -> None:
        before = self._offered()
        self.pane.show(frame)
        if before != self._offered():
            self.refresh_bindings()
        (self._countdown.resume if frame.view.down else self._countdown.pause)()
        if self.pane.wide and self._patched != frame.changes.snapshots:
            self._patched = frame.changes.snapshots
            self._load_patch()

    @work(exclusive=True, group="patch")
    async def _load_patch(self) -> None:
        self.pane.show_patch(await self.live.changes_patch())

    def _offered(self) -> dict[str, bool]:
        frame = self.pane.frame
        view = frame.view
        return {
            "next_session": len(view.sessions) > 1,
            "put_back": bool(view.removed),
            "extend": view.budget_halt,
            "report": bool(view.failures),
            "finish": bool(frame.interrupted),
        }

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self._offered().get(str(parameters[0]) if action == "restore" else action, True)

    def on_lines_chosen(self, chosen: Lines.Chosen) -> None:
        frame = self.pane.frame
        if chosen.lines is self.pane.changes:
            self.live.act(actions.diff(self.live, frame.changes.files[chosen.index].path))
        elif not frame.waiting:
            self.live.act(self._evidence(frame, chosen.index))

    async def _evidence(self, frame: Frame, index: int) -> None:
        from supervisor.ui.evidence import EvidenceScreen

        row = frame.rows[index]
        self.app.push_screen(EvidenceScreen(row, await self.live.ask(lambda commands: commands.evidence(row.key))))

    def action_rollback(self) -> None:
        self.live.open_dialog()

    def action_diff(self) -> None:
        self.live.act(actions.diff(self.live))

    def action_stabilize(self) -> None:
        self.live.toggle_stabilization()

    def action_history(self) -> None:
        self.live.act(actions.history(self.live))

    def action_report(self) -> None:
        self.live.act(actions.report(self.live))

    def action_extend(self) -> None:
        self.live.act(actions.answer(self.live, "extend"))

    def action_restore(self, purpose: str) -> None:
        self.live.act(actions.restore(self.live, lambda c: c.preview("undo" if purpose == "undo" else "finish")))

    def action_put_back(self) -> None:
        self.live.act(actions.restore(self.live, lambda commands: commands.preview_put_back()))

    def action_checkpoint(self) -> None:
        async def save() -> None:
            self.live.say(f"Saved {(await self.live.ask(lambda commands: commands.checkpoint()))['id']}")

        self.live.act(save())

    def action_next_session(self) -> None:
        view = self.pane.frame.view
        sessions = sorted(view.sessions)
        following = next((session for session in sessions if session > view.session), sessions[0])
        self.live.act(self.live.ask(lambda commands: commands.show_session(following)))

    def action_edit(self) -> None:
        frame, paths = self.pane.frame, list[str]()
        if not self.pane.changes.has_focus:
            paths = [shown.failure.path for shown in frame.view.failures if shown.failure.path]
        paths += [change.path for change in frame.changes.files[self.pane.changes.cursor :]]
        if paths:
            self.live.edit(self.live.places.root, paths[0])
        else:
            self.live.say("There is no failing or changed file to open")

    def action_stabilization(self) -> None:
        from supervisor.ui.live.stabilization import StabilizationScreen

        self.app.push_screen(StabilizationScreen(self.pane.frame))

    def action_details(self) -> None:
        from supervisor.ui.live.details import DetailsScreen

        self.app.push_screen(DetailsScreen(self.pane.frame))

    def action_errors(self) -> None:
        from supervisor.ui.live.memory import MemoryScreen

        self.app.push_screen(MemoryScreen(self.live.places))

    def action_verify(self) -> None:
        self.live.act(self._verify())

    async def _verify(self) -> None:
        from supervisor.ui.live.checklist import ChecklistScreen
        from supervisor.verify import checklist

        tests = await self.live.ask(lambda commands: commands.tests_item())
        view = self.live.frame.view
        items = await asyncio.to_thread(checklist, self.live.places, view.config, tests)
        if self._ticked[0] != view.tree:
            self._ticked = view.tree, set()  # a tick holds for the files that it was made on
        self.app.push_screen(ChecklistScreen(items, self._ticked[1]))

    def action_help(self) -> None:
        from supervisor.ui.diff import DiffScreen
        from supervisor.ui.help import HelpScreen
        from supervisor.ui.live.dialog import RollbackDialog
        from supervisor.ui.live.stabilization import StabilizationScreen
        from supervisor.ui.preview import PreviewScreen

        sections = {"Pane": LiveScreen, "Lists": Lines, "Dialog": RollbackDialog, "Preview": PreviewScreen}
        sections |= {"Stabilization": StabilizationScreen, "Diff": DiffScreen}
        self.app.push_screen(HelpScreen(list(sections.items()), self.live.keys))
