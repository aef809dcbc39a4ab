"""The dialog: one question with four answers. It shows a frame and reports keys; `actions` does the rest."""

from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.message import Message

from supervisor.rules.decisions import LABELS
from supervisor.ui.attempts import attempt_lines
from supervisor.ui.box import Box
from supervisor.ui.failures import failure_lines
from supervisor.ui.lines import Line, clipped, wrapped
from supervisor.ui.live.consequences import consequences
from supervisor.ui.live.requests import Answered
from supervisor.ui.page import hints_of
from supervisor.ui.summary import alert_line, tree_name
from supervisor.ui.widgets import key_hints
from supervisor.workspace.frame import Frame

CHOICES = tuple(LABELS)
MUST, ERROR, CHOSEN, ATTEMPTS, OTHERS, EARLIER, GAP, EXTRA, LAST_GAP = range(9)  # how much a part is needed


class RollbackDialog(Box[None]):
    HEADER = "Rollback"
    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(str(n), f"answer('{c}')", LABELS[c], show=False, id=f"answer-{c}") for n, c in enumerate(CHOICES, 1)),
        Binding("up,k", "move(-1)", "up", show=False, id="up"),
        Binding("down,j", "move(1)", "down", show=False, id="down"),
        Binding("enter", "choose", "choose", show=False, id="choose"),
        Binding("x", "answer('extend')", "extend", tooltip="Extend the budget", id="extend"),
        Binding("b", "answer('bisect')", "find the breaking edit", tooltip="Find the breaking edit", id="bisect"),
        Binding("t", "answer('tell')", "tell", tooltip="Tell the agent something", id="tell"),
        Binding("m", "answer('mute')", "mute", tooltip="Mute it for this task", id="mute"),
        Binding("f", "answer('report')", "report", tooltip="Read the failure report", id="report"),
        Binding("d", "answer('diff')", "diff", tooltip="See the diff", id="diff"),
        Binding("escape", "answer('dismiss')", "later", tooltip="Decide later", id="later"),
    ]

    class Uncovered(Message):
        pass

    def __init__(self, frame: Frame) -> None:
        super().__init__()
        assert frame.view.proposal
        self._frame, self._proposal = frame, frame.view.proposal
        # It starts on a choice that changes no file.
        self._cursor = 3 if self._proposal.alert.escalate else 2
        self._moved = False
        self.subtitle = tree_name(frame)
        self.set_class(frame.view.halted, "urgent")

    def show(self, frame: Frame) -> None:
        if frame.view.proposal:
            self._frame, self._proposal = frame, frame.view.proposal
            if not self._moved:
                self._cursor = 3 if self._proposal.alert.escalate else 2
            self.set_class(frame.view.halted, "urgent")
            self.content.show()
            self.refresh_bindings()

    def on_screen_resume(self) -> None:
        self.app.post_message(self.Uncovered())

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        view = self._frame.view
        offered = {
            "bisect": self._frame.in_git
            and view.failures
            and any(g.outcome and g.kind != "person" for g in view.gates),
            "extend": view.budget_halt,
            "mute": self._proposal.alert.failures,
            "report": view.attempt,
            "tell": view.session,
        }
        return action != "answer" or bool(offered.get(str(parameters[0]), True))

    def action_move(self, step: int) -> None:
        self._cursor, self._moved = (self._cursor + step) % len(CHOICES), True
        self.content.show()

    def action_choose(self) -> None:
        self.post_message(Answered(CHOICES[self._cursor]))

    def action_answer(self, choice: str) -> None:
        self.post_message(Answered(choice))

    def build(self, width: int) -> list[Line]:
        """What matters least goes first, until the rest fits."""
        parts, room = self._parts(width), self.app.size.height - 2
        for need in sorted({need for need, _ in parts} - {MUST}, reverse=True):
            if sum(len(lines) for _, lines in parts) > room:
                parts = [part for part in parts if part[0] != need]
        return [line for _, lines in parts for line in lines]

    def _parts(self, width: int) -> list[tuple[int, list[Line]]]:
        view, alert, tall = self._frame.view, self._proposal.alert, self.app.size.height >= 24
        failing = tuple(failure.id for failure in alert.failures)
        failures = failure_lines(view, width, 1, True, failing)
        attempts = attempt_lines(self._frame.tried, width)
        hints = key_hints(hints_of(self), width, 2 if tall else 1)
        parts = [(MUST, [alert_line(view, alert), *failures[:1]]), (ERROR, failures[1:2]), (EXTRA, failures[2:])]
        parts += [(GAP, [Line()] if attempts else []), (EARLIER, attempts[:-3]), (ATTEMPTS, attempts[-3:])]
        parts += [(GAP, [Line()]), (MUST, wrapped(self._proposal.question, width, "bold"))]
        for number, choice in enumerate(CHOICES):
            here = number == self._cursor
            ground = "on-panel" if here else ""
            left = [("›" if here else " ", "accent bold"), (f"{number + 1} ", "accent bold"), (LABELS[choice], "bold")]
            starred = choice == "escalate" and alert.escalate
            star = [("★ recommended " if width >= 54 else "★ ", "pass")] if starred else []
            rows = 3 if tall else 2 if self.app.size.height > 13 else 1
            said = clipped(consequences(choice, self._frame), width, rows, "muted", "   ", ground)
            parts += [(MUST, [Line(left, star, ground)]), (CHOSEN if here else OTHERS, said)]
        return [*parts, (LAST_GAP, [Line()]), (MUST, hints)]
