"""All that the calm pane leaves out."""

import time

from supervisor.rules.reasons import REASONS
from supervisor.text import duration, show_path
from supervisor.ui.lines import Line, moment, rule, wrapped
from supervisor.ui.page import Page
from supervisor.ui.pane import spent
from supervisor.ui.summary import gauge_line, unknowns
from supervisor.workspace.frame import Frame


class DetailsScreen(Page[None]):
    DEFAULT_CLASSES = "column"

    def __init__(self, frame: Frame) -> None:
        super().__init__("Details", self._build)
        self._frame = frame

    def show(self, frame: Frame) -> None:
        self._frame = frame
        self.body.show()

    def _build(self, width: int) -> list[Line]:
        frame, view, now = self._frame, self._frame.view, time.time()
        lines = [rule("Task", [(view.phase, "muted")]), *wrapped(view.task or "No prompt yet.", width)]
        if view.trouble:
            lines += wrapped(f"{view.trouble.status}: {view.trouble.text}", width, "warn")
            lines += wrapped(view.trouble.action, width, "muted", " → ")
        sections: dict[str, list[Line]] = {"Failures": [], "Budget": [], "Tools": [], "Notices": [], "Not known": []}
        for shown in view.failures:
            counts = f"attempts {shown.attempts}, occurrences {shown.occurrences}"
            if shown.note:
                counts += f", {shown.note}"
            if shown.reason:
                counts += f"\nIts last failure was no attempt: {REASONS[shown.reason].text}."
            sections["Failures"] += wrapped(shown.failure.id, width, "fail", " ✗ ")
            sections["Failures"] += wrapped(f"{shown.failure.message}\n{counts}".strip(), width, "muted", "   ")
        sections["Budget"] += [gauge_line(gauge, width) for gauge in view.gauges]
        limits = "" if view.gauges else " No limit is set: see `budget` in config.json."
        estimate = " Cost is an estimate." if view.cost else ""
        sections["Budget"] += wrapped(f"{spent(view) or 'Nothing spent'}.{estimate}{limits}", width, "muted")
        for model, other in view.estimated.items():
            sections["Budget"] += wrapped(f"{model} has no known price, so it is priced as {other}.", width, "warn")
        for name, until in view.down:
            when = f"probe in {duration(until - now)}" if until > now else "its next call is a probe"
            sections["Tools"] += wrapped(f"{name} is down: {when}", width, "warn", " ! ")
        for notice in reversed(view.notices):
            sections["Notices"] += wrapped(notice.text, width, lead=f" {moment(notice.at)} ")
        for text, tone in unknowns(frame):
            sections["Not known"] += wrapped(text, width, tone)
        for path, why in frame.unsaved[:200]:
            sections["Not known"] += wrapped(f"{show_path(path)}: {why}", width, "muted", "   ")
        if not view.hooked:
            words = (
                "Hooks are off, so a halt warns you but cannot hold the agent. `supervisor hooks install` adds them."
            )
            sections["Not known"] += wrapped(words, width, "muted")
        for title, body in sections.items():
            lines += [Line(), rule(title), *body] if body else []
        return lines
