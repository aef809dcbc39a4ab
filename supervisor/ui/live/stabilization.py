"""The stabilization screen: its exit criteria and violations, live."""

from typing import ClassVar, Literal

from textual.binding import Binding, BindingType

from supervisor.events import Finding
from supervisor.rules.activity import MARKS, TONES
from supervisor.text import count, show_path
from supervisor.ui.lines import Line, rule, wrapped
from supervisor.ui.live.requests import Do, PaneAction, SettleViolation
from supervisor.ui.page import Page
from supervisor.workspace.frame import Frame


class StabilizationScreen(Page[None]):
    DEFAULT_CLASSES = "column"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("s", "do('stabilize')", "on/off", tooltip="Enter or leave", id="stabilize"),
        Binding("K", "do('keep-stabilizing')", "keep on", tooltip="Keep a provisional one", id="keep-stabilizing"),
        Binding("w", "settle('waive')", "waive", tooltip="Waive this violation", id="waive"),
        Binding("u", "settle('revert')", "revert", tooltip="Revert this file", id="revert"),
        Binding("x", "do('run-checks')", "checks", tooltip="Run the configured checks", id="run-checks"),
        Binding("a", "do('approve')", "approve", tooltip="Approve the review", id="approve"),
        Binding("c", "do('copy-directive')", "copy", tooltip="Copy the directive", id="copy"),
    ]

    def __init__(self, frame: Frame) -> None:
        super().__init__("Stabilization", self._build, selectable=True, anchored=True)
        self._mode = frame.view.stabilization
        self._first_violation = 0  # its line

    def show(self, frame: Frame) -> None:
        self._mode = frame.view.stabilization
        self.body.show()
        self.refresh_bindings()

    def _build(self, width: int) -> list[Line]:
        mode = self._mode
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
        self._first_violation = len(lines)
        for finding in (*mode.violations, *mode.unknown):
            mark, tone = ("▲", "fail") if finding.certain else ("?", "muted")
            own = wrapped(f"{finding.rule} {show_path(finding.path)}", width, tone, f" {mark} ")
            own += wrapped(finding.detail, width, "muted", "   ")
            lines += [line._replace(item=finding) for line in own]
        return lines

    def _finding(self) -> Finding | None:
        """The one under the cursor; from anywhere else, the cursor goes to the first."""
        if isinstance(finding := self.body.item, Finding) and finding.certain:
            return finding
        self.body.go_to(self._first_violation)
        return None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        mode = self._mode
        offered = {
            "keep-stabilizing": mode and mode.provisional,
            "settle": mode and mode.violations,
            "approve": mode,
            "copy-directive": mode,
        }
        return bool(offered.get(str(parameters[0]) if action == "do" else action, True))

    def action_do(self, action: PaneAction) -> None:
        self.post_message(Do(action))

    def action_settle(self, how: Literal["waive", "revert"]) -> None:
        if finding := self._finding():
            self.post_message(SettleViolation(finding, how))
