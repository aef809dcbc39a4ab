"""The outline that replay opens on: what `report` says, with a cursor. Each row stands for a scene."""

from collections.abc import Iterator

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.message import Message

from supervisor.review import wording
from supervisor.review.replay import Playback
from supervisor.review.report_model import Review, Totals
from supervisor.review.report_text import words_of
from supervisor.review.wording import Entry
from supervisor.ui.lines import Line, clipped, text_line, wrapped
from supervisor.ui.widgets import Block, Lines

ROOMY = 70  # columns
Keyed = tuple[Line, str]  # with the key of the event that it goes to


class Outline(Vertical):
    class Moved(Message):
        pass

    def __init__(self, playback: Playback) -> None:
        super().__init__()
        self._playback, self._keys = playback, list[str]()
        self._top = Block(self._top_lines)
        self.rows = Lines(self._lines, selectable=True, id="outline")
        self.rows.anchored = True

    def compose(self) -> ComposeResult:
        yield from (self._top, self.rows)

    def show(self) -> None:
        self._top.show()
        self.rows.show()

    def on_lines_moved(self) -> None:
        self.post_message(self.Moved())

    def scene(self) -> int | None:
        """Of the row under the cursor, or else of the nearest above it that has one."""
        keys = reversed(self._keys[: self.rows.cursor + 1]) if self.rows.count else ()
        return next((scene for scene in map(self._playback.recording.scene_of, keys) if scene is not None), None)

    def _top_lines(self, width: int) -> list[Line]:
        review, roomy = self._playback.recording.review, self.app.size.height >= 20
        right = [(f"{review.agent} · outline " if review and review.agent else "outline ", "muted")]
        lines = [Line([(f" {self._playback.project}", "bold")], right, "on-surface")]
        if review is None:
            return lines
        verdict = wording.verdict(review)
        lines += wrapped(words_of(verdict.parts), width, f"{verdict.tone} bold", f" {verdict.mark} ")[:3]
        return lines + _filled(wording.summary(review), width)[: 3 if roomy else 1]

    def _lines(self, width: int) -> list[Line]:
        review = self._playback.recording.review
        keyed = list(_rows(review, width)) if review else []
        self._keys = [key for _, key in keyed]
        return [line._replace(item=key or None) for line, key in keyed]


def _filled(parts: list[str], width: int) -> list[Line]:
    """No part is broken across two lines."""
    lines = [""]
    for part in parts:
        if lines[-1] and len(lines[-1]) + len(part) + 7 > width:
            lines.append("")
        lines[-1] += f" · {part}" if lines[-1] else part
    return [text_line(f"   {line}", "muted") for line in lines]


def _rows(review: Review, width: int) -> Iterator[Keyed]:
    for title, entries in wording.overview(review):
        yield _heading(title, entries[0].key)
        yield from (row for entry in entries for row in _entry(entry, width, 1 if width < ROOMY else 2))
    yield from [_heading("Tasks", review.work[0].key)] if review.work else ()
    for work, (heading, *entries) in zip(review.work, wording.tasks(review), strict=True):
        began = wording.clock(work.at, review.began) if width >= ROOMY else ""
        (line, key), *rest = _entry(heading, width - len(began), 2 if entries else 1, "bold" if entries else "muted")
        yield from ((line._replace(right=[(began, "muted")]), key), *rest)
        yield from (row for entry in entries for row in _entry(entry, width, 2 if entry.mark in "▲«" else 1))
    if figures := list(wording.figures(Totals().add(review))):
        yield _heading("Figures", "")
        yield from ((Line([(f" {name:9}", "muted"), (value, "")]), "") for name, value in figures)


def _heading(title: str, key: str) -> Keyed:
    return Line([(f" {title} ", "bold")], fill="─"), key


def _entry(entry: Entry, width: int, most: int, style: str = "") -> Iterator[Keyed]:
    """On at most so many lines. The mark has the colour, and so have the words where they warn."""
    indent, text = " " * (1 + 2 * entry.depth), words_of(entry.parts)
    style = style or ("" if entry.tone == "pass" else entry.tone)
    for number, line in enumerate(clipped(text, width - 1, most, lead=f"{indent}  ")):
        mark = " " if number else entry.mark or " "
        yield Line([(f"{indent}{mark} ", entry.tone), (line.left[1][0], style)]), entry.key
