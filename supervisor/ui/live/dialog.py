"""The dialog: one question with four answers. It shows a frame and reports keys; `actions` does the rest."""

from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.message import Message

from supervisor.rules.activity import short_id
from supervisor.rules.decisions import LABELS
from supervisor.ui.box import Box
from supervisor.ui.lines import Line, clock, wrapped
from supervisor.ui.live.requests import (
    Answered,
)
from supervisor.ui.page import hints_of
from supervisor.ui.summary import alert_line, failure_lines, tree_name
from supervisor.ui.widgets import key_hints
from supervisor.workspace.frame import Frame
from supervisor.workspace.rollback import cost_of

CHOICES = tuple(LABELS)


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
        """The fullest form that fits."""
        room = self.app.size.height - 2
        forms = [self._form(width, level) for level in (3, 2, 1, 0)]
        return next((lines for lines in forms if len(lines) <= room), forms[-1])

    def _form(self, width: int, level: int) -> list[Line]:
        view, alert = self._frame.view, self._proposal.alert
        gap = [Line()] if level == 3 else []
        lines = [alert_line(view, alert)]
        lines += failure_lines(view, width, 2 if level == 3 else 1, level > 0, tuple(f.id for f in alert.failures))
        lines += [*gap, *wrapped(self._proposal.question, width, "bold"), *gap]
        for number, choice in enumerate(CHOICES):
            here = number == self._cursor
            ground = "on-panel" if here else ""
            starred = choice == "escalate" and alert.escalate
            left = [
                ("›" if here else " ", "accent bold"),
                (f"{number + 1} ", "accent bold"),
                (LABELS[choice], "bold" if here else ""),
            ]
            lines.append(Line(left, [("★ ", "pass")] if starred else [], ground))
            if here or level >= 2:
                described = wrapped(self._describe(choice, starred), width, "muted", "   ", ground)
                lines += (
                    described[: 2 if level or len(self._proposal.question) < width else 1] if level < 2 else described
                )
        return [*lines, *gap, *key_hints(hints_of(self), width, 2 if level == 3 else 1)]

    def _describe(self, choice: str, recommended: bool) -> str:
        frame, view = self._frame, self._frame.view
        if choice in ("last", "specific") and not frame.in_git:
            return "Checkpoints need a git repository"
        if choice == "last":
            files = frame.changes.files
            cost = cost_of(len(files), sum(f.added + f.removed for f in files), view.last.at if view.last else 0)
            if view.last and view.last.prompts > 1:
                cost = f"{cost}\nUndoes the work of {view.last.prompts} prompts"
            if view.last and self.app.size.height < 16:
                return f"{short_id(view.last.checkpoint)} at {clock(view.last.at)}: {cost}"
            if view.last:
                return f"{short_id(view.last.checkpoint)} at {clock(view.last.at)}, when {view.last.why}\n{cost}"
            return f"No checkpoint yet, so the last commit: {cost}, all uncommitted work"
        if choice == "manual":
            return "Extends the budget, and goes on" if view.budget_halt else "Keeps the files as they are"
        if choice == "specific":
            return "Choose from the history"
        return ("Recommended. " if recommended else "") + "Writes a brief to talk it through"
