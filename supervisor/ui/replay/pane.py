"""The pane as replay shows it, and the dialog as it was."""

from collections.abc import Sequence
from typing import ClassVar

from msgspec.structs import replace
from textual.binding import Binding, BindingType

from supervisor.events import AnyEvent, CallFinished, Decided, Prompted, Said
from supervisor.review.decisions import ANSWERS
from supervisor.review.replay import LOGGED, Playback
from supervisor.rules.activity import short_id
from supervisor.rules.decisions import LABELS
from supervisor.rules.view import View
from supervisor.text import count, head_and_tail
from supervisor.ui import summary
from supervisor.ui.box import Box
from supervisor.ui.diff import diff_lines
from supervisor.ui.evidence import call_lines
from supervisor.ui.failures import failure_lines
from supervisor.ui.lines import Line, moment, rule, text_line, wrapped
from supervisor.ui.page import hints_of
from supervisor.ui.pane import Pane
from supervisor.ui.widgets import Lazy, Lines, key_hints, look_of
from supervisor.workspace.frame import Frame

SIDE_OUTPUT = 16_000  # characters; Enter shows all of it


def source_of(since: str) -> str:
    """Where a diff comes from."""
    return "Edits in the log" if since == LOGGED else f"Since checkpoint {short_id(since)}" if since else "Changes"


class ReplayPane(Pane):
    """On a wide screen, the scene's own output is above the diff."""

    DEFAULT_CSS = "ReplayPane #diff { height: 2fr; } ReplayPane #scene { height: 3fr; }"

    def __init__(self, frame: Frame, playback: Playback) -> None:
        super().__init__(frame, "replay")
        self._playback = playback
        self._event: AnyEvent | None = None
        self._scene = Lines(self._scene_lines, id="scene")
        self._diff.show(self._diff_lines)

    def on_mount(self) -> None:
        self.query_one("#side").mount(self._scene, before=0)

    def show(self, frame: Frame) -> None:
        # No key switches sessions here, so the header does not count them.
        super().show(replace(frame, view=replace(frame.view, sessions=())))
        self._scene.can_focus = self.wide

    def show_scene(self, event: AnyEvent | None, patch: str) -> None:
        self._event, self._patch = event, patch
        for lines in (self._scene, self._diff):
            lines.show()
            lines.go_to(0)

    def _scene_lines(self, width: int) -> Sequence[Line]:
        event = self._event
        if isinstance(event, CallFinished):
            brief = replace(event, output=head_and_tail(event.output, SIDE_OUTPUT))
            return [rule("What happened"), *call_lines(brief, width)]
        text = event.text if isinstance(event, Prompted | Said) else self.frame.rows[-1].text if self.frame.rows else ""
        return [rule("What happened"), *wrapped(text, width)]

    def _diff_lines(self, width: int) -> Sequence[Line]:
        lines = diff_lines(self._patch, width) if self._patch else [text_line(" None so far.", "muted")]
        title = rule(source_of(self.frame.changes.since))
        return Lazy(range(len(lines) + 1), lambda number: lines[number - 1] if number else title)

    def _summary(self, width: int) -> list[Line]:
        """Nothing can be answered any more, so the banners say what happened and offer no way to act."""
        frame, view, height = self.frame, self.frame.view, self.app.size.height
        key_for = look_of(self).key_for
        told = [f"{self._dialog(view)} ({key_for('rollback', 'r')})"] if view.proposal else []
        told += [summary.what_was_removed(view)[0]] if view.removed else []
        past = replace(view, proposal=None, removed=(), budget_halt=False, trouble=None if told else view.trouble)
        past = replace(past, task="") if told and height < 15 else past
        lines = summary.summary(replace(frame, view=past, problems=tuple(told)), width, height, key_for, self.now or 0)
        if view.proposal or view.budget_halt:
            lines[0] = summary.summary(frame, width, 0, key_for, 0)[0]
        files = count(len(frame.changes.files), "file") if frame.changes.files else "none"
        # The timeline takes room that the live view has, and the scene's own row must stay in sight.
        return [
            *lines[: max(height - 7 if height < 15 else height * 2 // 3 - 5, 1)],
            rule(source_of(frame.changes.since), [(files, "muted")]),
        ]

    def _dialog(self, view: View) -> str:
        assert view.proposal
        if not self._playback.places:
            return "The dialog would be open"
        answer = self._playback.recording.answers.get(view.proposal.alert.key)
        return f"Dialog: {_label(answer)}" if answer else "Dialog: never answered"


def _label(answer: Decided) -> str:
    if answer.checkpoint:
        return f"Rollback to {short_id(answer.checkpoint)}"
    return ANSWERS[answer.choice]


class PastDialog(Box[None]):
    HEADER = "Rollback"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,q", "dismiss(None)", "back", id="back")]

    def __init__(self, view: View, playback: Playback) -> None:
        super().__init__()
        assert view.proposal
        self._view, self._proposal, self._supervised = view, view.proposal, bool(playback.places)
        self._answer = playback.recording.answers.get(view.proposal.alert.key)
        self.set_class(view.halted, "urgent")

    def build(self, width: int) -> list[Line]:
        view, alert, answer = self._view, self._proposal.alert, self._answer
        roomy = self.app.size.height >= 20
        gap = [Line()] if roomy else []
        lines = [summary.alert_line(view, alert)]
        lines += failure_lines(view, width, 2 if roomy else 1, roomy, tuple(f.id for f in alert.failures))
        lines += [*gap, *wrapped(self._proposal.question, width, "bold"), *gap]
        for number, (choice, label) in enumerate(LABELS.items(), 1):
            chosen = answer is not None and answer.choice == choice
            left = [("»" if chosen else " ", "accent bold"), (f"{number} {label}", "bold" if chosen else "muted")]
            lines.append(Line(left, ground="on-panel" if chosen else ""))
        if answer:
            said = f"{moment(answer.at)} {_label(answer)}" + (f": {answer.text}" if answer.choice == "tell" else "")
        else:
            said = "It was never answered." if self._supervised else "Not supervised: nobody was asked."
        return [*lines, *gap, *wrapped(said, width, "accent")[: 3 if roomy else 1], *key_hints(hints_of(self), width)]
