"""The attempts at one failure, beside each other where there is room, and else one under the other."""

import asyncio
from collections.abc import Sequence
from typing import ClassVar

from textual import work
from textual.binding import Binding, BindingType
from textual.strip import Strip

from supervisor.review.replay import Diff, Playback
from supervisor.review.replay_scenes import Series
from supervisor.rules.queries import reason_given, short_name
from supervisor.rules.state import Attempt
from supervisor.text import count, one_line
from supervisor.ui.diff import diff_lines
from supervisor.ui.lines import Line, draw, moment, rule, text_line, wrapped
from supervisor.ui.page import Page
from supervisor.ui.widgets import Build, Lines, palette_of

COLUMN = 38  # the narrowest that a diff can be read in
MOST_ATTEMPTS = 30
MOST_LINES = 600  # of one attempt's diff


class Columns(Lines):
    """Blocks of lines in as many columns as fit. They scroll together."""

    def __init__(self) -> None:
        super().__init__(self._lay_out, id="body")
        self.blocks: Sequence[Build] = ()
        self._rows: list[list[Line]] = []

    def _across(self, width: int) -> int:
        return max(min(width // COLUMN, len(self.blocks), 3), 1)

    def _lay_out(self, width: int) -> Sequence[Line]:
        across, self._rows = self._across(width), []
        for first in range(0, len(self.blocks), across):
            built = [[*build((width + 1) // across - 1), Line()] for build in self.blocks[first : first + across]]
            self._rows += [[b[y] if y < len(b) else Line() for b in built] for y in range(max(map(len, built)))]
        return [row[0] for row in self._rows]

    def render_line(self, y: int) -> Strip:
        width, palette, row = self.size.width, palette_of(self), self.top + y
        across = self._across(width)
        if across == 1 or row >= len(self._rows):
            return super().render_line(y)
        border = draw(Line([("│", "faint")]), 1, palette, self._ground)
        cells = [draw(line, (width + 1) // across - 1, palette, self._ground) for line in self._rows[row]]
        joined = Strip.join([part for cell in cells for part in (border, cell)][1:])
        return joined.extend_cell_length(width, palette.style(self._ground))


class AttemptsScreen(Page[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("b", "baseline", "against next", tooltip="Compare with one attempt", id="compare-with"),
    ]

    def __init__(self, series: Series, playback: Playback) -> None:
        super().__init__("")
        self.body = self._columns = Columns()
        self._playback, self._failure = playback, short_name(series.failure)
        self._attempts = dict(list(enumerate(series.attempts, 1))[-MOST_ATTEMPTS:])
        self._against = 0  # the attempt that the others are compared with; with none, each shows its own change
        self._comparable: list[int] = []

    def on_mount(self) -> None:
        self._load()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "baseline" or len(self._comparable) > 1

    def action_baseline(self) -> None:
        self._against = next((number for number in self._comparable if number > self._against), 0)
        self._load()

    @work(exclusive=True)
    async def _load(self) -> None:
        against, attempts = self._against, self._attempts
        diffs = await asyncio.to_thread(lambda: {number: self._diff(number, against) for number in attempts})
        state = self._playback.recording.state
        self._comparable = [number for number, attempt in attempts.items() if attempt.tree in state.checkpoint_of]
        self._columns.blocks = [
            _block(number, attempt, reason_given(state, attempt, number), diffs[number], against)
            for number, attempt in attempts.items()
        ]
        self.body.show()
        self.set_heading(
            self._failure, [(f"against {against}" if against else count(len(attempts), "attempt"), "muted")]
        )
        self.refresh_bindings()

    def _diff(self, number: int, against: int) -> Diff | None:
        if not against:
            return self._playback.attempt_diff(self._attempts[number])
        patch = self._playback.between(self._attempts[against].tree, self._attempts[number].tree)
        return None if patch is None else Diff(patch, False)


def _block(number: int, attempt: Attempt, reason: str, diff: Diff | None, against: int) -> Build:
    def build(width: int) -> list[Line]:
        lines = [rule(f"Attempt {number}", [(moment(attempt.at), "muted")] if attempt.at else [])]
        lines += wrapped(one_line(reason), width, "muted", " “ ")[:4] if reason else []
        lines += wrapped(one_line(attempt.message or attempt.command), width, "fail", " ✗ ")[:3]
        if diff is None:
            return [*lines, *wrapped("No checkpoint holds its files.", width, "accent")]
        if not diff.patch:
            same = "The others are compared with this." if number == against else f"The same files as {against}."
            return [*lines, *wrapped(same if against else "No edit since the check before it.", width, "accent")]
        source = f"Against attempt {against}" if against else "From the log" if diff.logged else "From checkpoints"
        body = diff_lines(diff.patch, width)
        more = [text_line(f" {count(len(body) - MOST_LINES, 'more line')}", "muted")] if len(body) > MOST_LINES else []
        return [*lines, text_line(f" {source}:", "accent"), *body[:MOST_LINES], *more]

    return build
