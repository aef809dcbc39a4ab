"""The stabilization screen: its exit criteria and violations, live."""

from typing import TYPE_CHECKING, ClassVar, cast

from textual.binding import Binding, BindingType

from supervisor.events import Finding
from supervisor.rules.activity import MARKS, TONES
from supervisor.text import count, show_path
from supervisor.ui.lines import Line, rule, wrapped
from supervisor.ui.live import actions
from supervisor.ui.live.run_checks import RunChecksScreen
from supervisor.ui.page import Page
from supervisor.workspace.frame import Frame

if TYPE_CHECKING:
    from supervisor.ui.live.app import LiveApp


class StabilizationScreen(Page[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("s", "toggle_mode", "on/off", tooltip="Enter or leave", id="stabilize"),
        Binding("K", "keep", "keep on", tooltip="Keep a provisional one", id="keep-stabilizing"),
        Binding("w", "waive", "waive", tooltip="Waive this violation", id="waive"),
        Binding("u", "revert", "revert", tooltip="Revert this file", id="revert"),
        Binding("x", "run_checks", "checks", tooltip="Run the configured checks", id="run-checks"),
        Binding("a", "approve", "approve", tooltip="Approve the review", id="approve"),
        Binding("c", "copy", "copy", tooltip="Copy the directive", id="copy"),
    ]

    def __init__(self, frame: Frame) -> None:
        super().__init__("Stabilization", self._build, selectable=True)
        self._mode = frame.view.stabilization
        self._findings: dict[int, Finding] = {}  # by line

    @property
    def live(self) -> "LiveApp":
        return cast("LiveApp", self.app)

    def show(self, frame: Frame) -> None:
        self._mode = frame.view.stabilization
        self.body.show()
        self.refresh_bindings()

    def _build(self, width: int) -> list[Line]:
        mode, self._findings = self._mode, {}
        if mode is None:
            words = "Off. While it is on, new features, new dependencies, moved code and weakened tests are flagged."
            return wrapped(words, width, "muted")
        span = f", {count(mode.tasks_left, 'task')} to go" if mode.tasks_left is not None else ""
        lines = wrapped(f"On: {mode.reason}{span}.", width, "warn")
        if mode.provisional:
            lines += wrapped("It ends with this failure or task, unless you keep it.", width, "muted")
        lines.append(rule("Exit criteria"))
        for criterion in mode.criteria:
            left = [(f" {MARKS[criterion.outcome]} ", TONES[criterion.outcome]), (criterion.label, "")]
            lines.append(
                Line(left, [(f"{criterion.detail.partition(':')[0] if width < 60 else criterion.detail} ", "muted")])
            )
        lines.append(rule("Violations", [(str(len(mode.violations) or "none"), "muted")]))
        for finding in (*mode.violations, *mode.unknown):
            mark, tone = ("▲", "fail") if finding.certain else ("?", "muted")
            own = wrapped(f"{finding.rule} {show_path(finding.path)}", width, tone, f" {mark} ")
            own += wrapped(finding.detail, width, "muted", "   ")
            self._findings.update({len(lines) + number: finding for number in range(len(own)) if finding.certain})
            lines += own
        return lines

    def _finding(self) -> Finding | None:
        """The one under the cursor; from anywhere else, the cursor goes to the first."""
        if (finding := self._findings.get(self.body.cursor)) is None and self._findings:
            self.body.go_to(min(self._findings))
        return finding

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        mode = self._mode
        found = mode and mode.violations
        offered = {"keep": mode and mode.provisional, "waive": found, "revert": found, "approve": mode, "copy": mode}
        return bool(offered.get(action, True))

    def action_toggle_mode(self) -> None:
        self.live.toggle_stabilization()

    def action_keep(self) -> None:
        self.live.act(self.live.ask(lambda commands: commands.stabilize("on", "the user keeps it")))

    def action_approve(self) -> None:
        self.live.act(self.live.ask(lambda commands: commands.stabilize("approve")))

    def action_waive(self) -> None:
        if finding := self._finding():
            self.live.act(self.live.ask(lambda commands: commands.stabilize("waive", finding.id)))

    def action_revert(self) -> None:
        if (finding := self._finding()) and (mode := self._mode):
            self.live.act(
                actions.restore(self.live, lambda c: c.preview("specific", mode.base, (finding.path,)), finding.id)
            )

    def action_copy(self) -> None:
        async def copy() -> None:
            outcome = await self.live.ask(lambda commands: commands.directive())
            self.live.copy(outcome.summary, outcome.note, outcome.note_file)

        self.live.act(copy())

    def action_run_checks(self) -> None:
        self.app.push_screen(RunChecksScreen(self.live.frame.view.config.checks.commands()))
