"""The board: a row for each session, the one that most needs the person first."""

import os
import time
from collections.abc import Mapping, Sequence
from typing import ClassVar

from rich.cells import cell_len, set_cell_size
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import ModalScreen

from supervisor.rules.activity import MARKS, TONES
from supervisor.rules.standing import Standing
from supervisor.text import age, count, one_line, show_path
from supervisor.ui.lines import Line, Span, keep_end, text_line, width_of, wrapped
from supervisor.ui.live.attention import need_words
from supervisor.ui.live.requests import JumpToAgent, ShowSession
from supervisor.ui.page import KeyBar
from supervisor.ui.standing import headline_tone, mark_and_tone
from supervisor.ui.summary import gate_name
from supervisor.ui.widgets import Block, look_of

SAID_COLUMN = 24  # columns for what a row says of its state, so that most tasks line up
ONE_LINE_FROM = 110  # columns
MOST_PROBLEMS = 2


class BoardScreen(ModalScreen[None]):
    DEFAULT_CSS = "BoardScreen { background: $background; } BoardScreen #rows { height: 1fr; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "open", "open", tooltip="Open the session's pane", id="choose"),
        Binding("a", "jump", "go to agent", tooltip="Go to the agent's tmux pane", id="agent"),
        Binding("up,k", "move(-1)", "up", show=False, id="up"),
        Binding("down,j", "move(1)", "down", show=False, id="down"),
        Binding("home,g", "move(-1000000)", "top", show=False, id="top"),
        Binding("end,G", "move(1000000)", "end", show=False, id="end"),
        Binding("q", "app.quit", "quit", tooltip="Quit", id="quit"),
        Binding("question_mark", "help", "help", tooltip="List the keys", id="help"),
    ]

    def __init__(self, everywhere: bool) -> None:
        super().__init__()
        self._scope = "all" if everywhere else ""
        self._rows: Sequence[Standing] = ()
        self._problems: Mapping[str, str] = {}
        self._chosen: tuple[str, str] | None = None  # until the person moves, the cursor stays on the first row
        self._top = 0
        self._heading, self._body = Block(self._head, ground="on-surface"), Block(self._build, id="rows")

    def compose(self) -> ComposeResult:
        yield from (self._heading, self._body, KeyBar(rows=1))

    def on_resize(self) -> None:
        self._body.show()

    def show_rows(self, rows: Sequence[Standing], problems: Mapping[str, str]) -> None:
        self._rows, self._problems = rows, problems
        self._heading.show()
        self._body.show()

    @property
    def cursor(self) -> int:
        return next((n for n, row in enumerate(self._rows) if (row.root, row.session) == self._chosen), 0)

    def action_move(self, step: int) -> None:
        if self._rows:
            row = self._rows[min(max(self.cursor + step, 0), len(self._rows) - 1)]
            self._chosen = row.root, row.session
            self._body.show()

    def action_open(self) -> None:
        if self._rows:
            self.app.post_message(ShowSession(self._rows[self.cursor]))

    def action_jump(self) -> None:
        if self._rows:
            self.app.post_message(JumpToAgent(self._rows[self.cursor]))

    def action_help(self) -> None:
        from supervisor.ui.help import HelpScreen

        self.app.push_screen(HelpScreen([("Board", BoardScreen)], look_of(self).keys))

    def _head(self, _width: int) -> list[Line]:
        needy = need_words(sum(row.needs_person for row in self._rows))
        agents = count(sum(row.state != "gone" for row in self._rows), "agent")
        left = [(f" {agents}", "bold"), *([(" · ", "muted"), (needy, "warn bold")] if needy else [])]
        projects = {row.project for row in self._rows}
        return [Line(left, [(f"{self._scope or (show_path(projects.pop()) if len(projects) == 1 else '')} ", "muted")])]

    def _build(self, width: int) -> list[Line]:
        problems = self._problem_lines(width)
        room, rows, now = max(self.app.size.height - 2 - len(problems), 1), self._rows, time.time()
        if not rows:
            return [*problems, Line(), *wrapped("Waiting for an agent. Start one, and it shows up here.", width)]
        tall = 1 if width >= ONE_LINE_FROM else _lines_each(len(rows), room)
        # With one line each, the chosen row still gets its second.
        spare = room - 1 if tall == 1 and width < ONE_LINE_FROM else room
        fitting = max(spare - 1, 1) if len(rows) > spare else len(rows)
        cursor = self.cursor
        self._top = max(min(max(self._top, cursor - fitting + 1), cursor, len(rows) - fitting), 0)
        shown = rows[self._top : self._top + fitting]
        with_project = bool(self._scope) or len({row.project for row in rows}) > 1
        places = [show_path(row.place if with_project else row.branch or row.project) for row in shown]
        column, lines = min(max(map(cell_len, places)), max(width // 4, 12)), problems
        for number, (row, place) in enumerate(zip(shown, places, strict=True), self._top):
            place = set_cell_size(keep_end(place, column), column)
            lines += row_lines(row, place, width, now, here=number == cursor, second=tall > 1)
            lines += [Line()] if tall == 3 else []
        if hidden := len(rows) - len(shown):
            lines.append(text_line(f" … {hidden} more", "muted"))
        return lines

    def _problem_lines(self, width: int) -> list[Line]:
        texts = [f"{os.path.basename(root)}: {text}" if root else text for root, text in sorted(self._problems.items())]
        lines = [line for text in texts[:MOST_PROBLEMS] for line in wrapped(one_line(text), width, "warn", " ! ")[:3]]
        return lines + (
            [text_line(f"   and {len(texts) - MOST_PROBLEMS} more", "warn")] if texts[MOST_PROBLEMS:] else []
        )


def row_lines(row: Standing, place: str, width: int, now: float, *, here: bool, second: bool) -> list[Line]:
    (mark, tone), headline = mark_and_tone(row), row.headline(now)
    edge, ground = ("▌" if here else " ", "accent"), "on-panel" if here else ""
    quiet = "" if row.needs_person or row.state == "working" else "muted"
    left = [edge, (f"{mark} {row.word:7} ", f"{tone} bold" if row.needs_person else tone)]
    left += [(f"{age(now - row.since) if row.since else '':>3} ", "muted"), (f"{place}  ", quiet or "bold")]
    attempts = [(f"{row.attempt}/{row.max_attempts} ", "fail" if row.halted else "warn")] if row.attempt else []
    size = [(f" +{row.added}", "pass"), (f" −{row.removed} ", "fail")] if row.added or row.removed else []
    said = [*attempts, (headline, headline_tone(row))]
    if width >= ONE_LINE_FROM:
        gap = " " * max(SAID_COLUMN - width_of(said), 2)
        right = [*_gates(row), *size, (f" {row.agent:>11} ", "muted")]
        return [Line([*left, *said, (gap, ""), (row.task, quiet)], right, ground)]
    if not (second or here):
        return [
            Line(
                [*left, *(said if headline else [*attempts, (row.task, "muted")])], size if row.state == "done" else []
            )
        ]
    task = [edge, (f"  {row.task or row.agent}", quiet)]
    return [Line([*left, *said], ground=ground), Line(task, [*_gates(row), *size], ground)]


def _gates(row: Standing) -> list[Span]:
    spans: list[Span] = []
    for kind, outcome in row.gates.items():
        if outcome != "unknown":
            spans += [(f" {gate_name(kind)} ", "muted"), (f"{MARKS.get(outcome, '~')} ", TONES.get(outcome, "muted"))]
    return spans


def _lines_each(rows: int, room: int) -> int:
    """The third is a gap, which the last row can do without."""
    if 3 * rows - 1 <= room:
        return 3
    return 2 if 2 * rows <= room else 1
