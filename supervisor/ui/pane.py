"""The pane: one frame, drawn. The live view and replay both show it."""

import os
import time
from collections.abc import Sequence

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical

from supervisor.rules.standing import Standing
from supervisor.rules.view import View
from supervisor.text import count, show_path
from supervisor.tree.types import FileChange
from supervisor.ui import summary
from supervisor.ui.activity import meanwhile, row_line
from supervisor.ui.diff import diff_lines
from supervisor.ui.lines import Line, Span, keep_end, moment, rule, text_line, width_of, wrapped
from supervisor.ui.widgets import Block, Lazy, Lines, look_of
from supervisor.workspace.frame import Frame

WIDE = 100
BAR = 5
STATUS_TONES = {"A": "pass", "M": "warn", "D": "fail"}


def size_spans(added: int, removed: int, note: str = "") -> list[Span]:
    words = [(f"{note} ", "muted")] if note else []
    return words if note and not added + removed else [*words, (f"+{added}", "pass"), (f" −{removed} ", "fail")]


def change_line(change: FileChange, largest: int, width: int) -> Line:
    total = change.added + change.removed
    least_plus, least_minus = min(change.added, 1), min(change.removed, 1)  # a single line still shows
    cells = max(round(BAR * total / largest), least_plus + least_minus)
    plus = min(max(round(cells * change.added / (total or 1)), least_plus), cells - least_minus)
    bar = [("■" * plus, "pass"), ("■" * (cells - plus), "fail"), ("·" * (BAR - cells) + " ", "faint")]
    right = [*size_spans(change.added, change.removed, change.note), *bar]
    path = keep_end(show_path(change.path), width - width_of(right) - 4)
    return Line([(f" {change.status} ", STATUS_TONES[change.status]), (path, "")], right)


def spent(view: View) -> str:
    """A model with no price of its own makes the cost a guess. One with none at all shows tokens instead."""
    parts = [count(view.calls, "call")] if view.calls else []
    if view.cost >= 0.005:
        parts.append(f"≈${view.cost:,.2f}{' guessed' if view.estimated else ''}")
    if view.unpriced:
        parts.append(f"{view.unpriced / 1e6:.1f}M tok" if view.unpriced >= 1e6 else f"{view.unpriced / 1e3:.1f}k tok")
    return " · ".join(parts)


class Pane(Vertical):
    DEFAULT_CSS = """
    Pane #side { display: none; border-left: solid $panel; }
    Pane.in-diff #side { border-left: heavy $primary; }
    Pane.wide #side { display: block; }
    Pane.wide #main { width: 45%; max-width: 70; }
    """

    def __init__(self, frame: Frame, note: str = "") -> None:
        super().__init__()
        self.frame, self.note = frame, note
        self.looked_at = 0.0  # when the person last pressed a key here
        self.others: Sequence[Standing] = ()  # the other sessions, in any tree
        self.now: float | None = None  # in replay, the time shown
        self.changes = Lines(self._changes, selectable=True, id="changes")
        self.activity = Lines(self._activity, selectable=True, follow=True, id="activity")
        self._patch = ""
        self._diff = Lines(lambda width: diff_lines(self._patch, width), id="diff")
        self._blocks = (
            Block(lambda width: [summary.header(self.frame, width, self.note, self.others)]),
            Block(self._summary),
            Block(self._stabilization),
        )

    @property
    def wide(self) -> bool:
        return self.app.size.width >= WIDE

    def compose(self) -> ComposeResult:
        header, top, middle = self._blocks
        yield header
        with Horizontal():
            yield Vertical(top, self.changes, middle, self.activity, id="main")
            yield Vertical(self._diff, id="side")

    def on_mount(self) -> None:
        self.show(self.frame)

    def on_resize(self) -> None:
        self.show(self.frame)

    def show(self, frame: Frame) -> None:
        self.frame, height = frame, self.app.size.height
        self.set_class(self.wide, "wide")
        self._diff.can_focus = self.wide
        rows = min(len(frame.changes.files), 0 if height < 15 else max((height - 12) // 3, 1))
        self.changes.can_focus = rows > 0
        if self.changes.styles.height is None or self.changes.styles.height.cells != rows:
            self.changes.styles.height = rows
        for widget in (*self._blocks, self.changes, self.activity):
            widget.show()

    def show_ages(self) -> None:
        for block in self._blocks[:2]:
            block.show()

    def show_patch(self, patch: str) -> None:
        if patch != self._patch:
            self._patch = patch
            self._diff.show()

    def on_descendant_focus(self) -> None:
        self.set_class(self._diff.has_focus, "in-diff")
        for block in self._blocks:
            block.show()

    def _summary(self, width: int) -> list[Line]:
        key_for, changes, now = look_of(self).key_for, self.frame.changes, self.now or time.time()
        lines = summary.summary(self.frame, width, self.app.size.height, key_for, now)
        if news := meanwhile(self.frame.rows, self.looked_at, now):
            lines.append(text_line(f" {news}", "accent", "tint-accent"))
        since = moment(changes.at) or changes.since
        total = [("none" if changes.since else "unknown", "muted")]
        if files := changes.files:
            added, removed = sum(file.added for file in files), sum(file.removed for file in files)
            total = [(f"{count(len(files), 'file')} ", "muted"), (f"+{added}", "pass"), (f" −{removed}", "fail")]
        title = f"Changes since {since}" if since and width > 20 + len(since) + width_of(total) else "Changes"
        return [*lines, rule(title, total, focused=self.changes.has_focus)]

    def _changes(self, width: int) -> Sequence[Line]:
        files = self.frame.changes.files
        largest = max((change.added + change.removed for change in files), default=0)
        return Lazy(files, lambda change: change_line(change, max(largest, BAR), width))

    def _stabilization(self, width: int) -> list[Line]:
        """It has a section only while it has something to list."""
        view, mode, lines = self.frame.view, self.frame.view.stabilization, []
        if mode and (mode.violations or (mode.provisional and self.app.size.height >= 20)):
            words = count(len(mode.violations), "violation") if mode.violations else "provisional"
            lines.append(
                rule("Stabilization", [(f"on · {words}", "fail" if mode.violations else "warn")], focused=False)
            )
            for finding in mode.violations[: (self.app.size.height - 14) // 8 if self.app.size.height > 14 else 0]:
                lines.append(Line([(" ▲ ", "fail"), (f"{finding.rule} ", ""), (show_path(finding.path), "muted")]))
        used = [(spent(view), "muted")] if spent(view) else []
        return [*lines, rule("Activity", used, focused=self.activity.has_focus)]

    def _activity(self, width: int) -> Sequence[Line]:
        if not self.frame.waiting:
            rows = self.frame.rows
            return Lazy(range(len(rows)), lambda n: row_line(rows[n], rows[n - 1] if n else None, width, self.now))
        home = os.path.expanduser("~")
        lines = [*wrapped("Waiting for an agent. Start one in this folder, and it shows up here.", width), Line()]
        lines.append(text_line(" Looking in", "muted"))
        for agent, place in self.frame.waiting:
            short = "~" + place[len(home) :] if place.startswith(home + "/") else place
            lines.append(Line([(f" {agent:12}", ""), (keep_end(show_path(short), width - 14), "muted")]))
        return lines[: max(self.activity.size.height, 2)]
