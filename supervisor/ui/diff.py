"""A unified diff, numbered, highlighted and wrapped, and the screen that shows one."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Sequence
from typing import ClassVar

from textual.binding import Binding, BindingType

from supervisor.patches import FilePatch, parse
from supervisor.text import plain
from supervisor.ui.diff_rows import Layout, Stop
from supervisor.ui.lines import Line, Span, text_line
from supervisor.ui.messages import OpenInEditor
from supervisor.ui.page import Page
from supervisor.ui.widgets import Build, Lazy, Lines

NO_CHANGES = text_line(" No changes. They show here as files are saved.", "muted")
_ABOVE = 4  # rows that show above a change that is moved to


def diff_lines(patch: str, width: int) -> Sequence[Line]:
    if not patch:
        return [NO_CHANGES]
    layout = Layout(_files(patch), width)
    return Lazy(layout.rows, layout.line)


def _files(patch: str) -> list[FilePatch]:
    return parse(plain(patch).expandtabs(4))


class DiffBody(Lines):
    """A step that cannot scroll any further goes to `at_edge`."""

    def __init__(self, build: Build, at_edge: Callable[[int], None]) -> None:
        super().__init__(build, id="body")
        self._at_edge = at_edge

    def action_step(self, lines: int) -> None:
        top = self.top
        super().action_step(lines)
        if self.top == top or abs(lines) > self.count:
            self._at_edge(lines)


class DiffScreen(Page[None]):
    """One change in view is the chosen one, and has a bar beside it."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right_square_bracket,right,l", "hunk(1)", "next hunk", id="next-hunk"),
        Binding("left_square_bracket,left,h", "hunk(-1)", "previous hunk", show=False, id="previous-hunk"),
        Binding("n", "file(1)", "next file", id="next-file"),
        Binding("N", "file(-1)", "previous file", show=False, id="previous-file"),
        Binding("o", "edit", "edit", id="edit"),
    ]

    def __init__(self, title: str, patch: str, root: str = "") -> None:
        super().__init__(title)
        self.body = DiffBody(self._build, self._at_edge)
        self.files, self._root = _files(patch), root
        self.folded: Collection[int] = ()
        self.laid_out = Layout([], 0)
        self._row = 0  # the first of the chosen change, or a folded file's title
        self._places: list[int] = []  # all the rows that can be chosen
        self._wanted = 0, 0  # the chosen file and its change, which outlast a new layout

    def show_files(self, files: list[FilePatch], file: int = 0, place: int = 0) -> None:
        self.files, self._wanted = files, (file, place)
        self.body.show()
        self._choose(self._row if self.body.count else 0)
        self.refresh_bindings()

    def nothing_to_show(self, width: int) -> Sequence[Line]:
        return [NO_CHANGES]

    def badge(self, file: int) -> Sequence[Span]:
        """What a file's title says in place of its size."""
        return ()

    def is_kept(self, stop: Stop) -> bool:
        return False

    @property
    def chosen_file(self) -> int | None:
        rows = self.laid_out.rows
        return rows[self._row].file if rows else None

    @property
    def chosen(self) -> Stop | None:
        rows = self.laid_out.rows
        return self.laid_out.stops[rows[self._row].stop] if rows and rows[self._row].stop >= 0 else None

    def _build(self, width: int) -> Sequence[Line]:
        resized = self.laid_out.width not in (0, width)
        layout = self.laid_out = Layout(self.files, width, self.folded)
        places = {(file, 0): layout.starts[file] for file in self.folded} | {s[:2]: s.row for s in layout.stops}
        self._places = sorted(places.values())
        self._row = next((places[key] for key in sorted(places) if key >= self._wanted), max(self._places, default=0))
        if resized:
            self.call_after_refresh(lambda: self._choose(self._row))
        return Lazy(range(len(layout.rows)), self._line) if layout.rows else self.nothing_to_show(width)

    def _line(self, index: int) -> Line:
        layout = self.laid_out
        row = layout.rows[index]
        # The top row gives way to its file's title, so that the name is always in view.
        if row.kind == "file" or (index == self.body.top and self.files[row.file].path):
            title = layout.title(row.file, self.badge(row.file))
            return (
                title._replace(left=[("▌ ", "accent"), *title.left[1:]])
                if index == self._row and row.kind == "file"
                else title
            )
        stop = layout.stops[row.stop] if row.stop >= 0 else None
        return layout.line(row, chosen=stop is not None and stop is self.chosen, kept=bool(stop and self.is_kept(stop)))

    def _choose(self, row: int, top: int | None = None) -> None:
        """It scrolls only if the change would not be well in view."""
        self._take(row)
        rows, height = self.laid_out.rows, self.body.size.height
        if top is None and rows:
            end = row
            while end + 1 < min(len(rows), row + height) and rows[end + 1].stop == rows[row].stop >= 0:
                end += 1
            if not self.body.top < row <= end < self.body.top + height:
                top = max(row - _ABOVE, self.laid_out.starts[rows[row].file])
        self.body.go_to(self.body.top if top is None else top)

    def _take(self, row: int) -> None:
        self._row = row
        self._wanted = self.chosen[:2] if self.chosen else (self.chosen_file or 0, 0)
        self.body.refresh()

    def on_lines_moved(self) -> None:
        """When the chosen change has scrolled out of view, the nearest one in view is chosen."""
        rows, top = self.laid_out.rows, self.body.top
        in_view = [
            self.laid_out.stops[rows[index].stop].row if rows[index].stop >= 0 else index
            for index in range(top, min(top + self.body.size.height, len(rows)))
            if (rows[index].stop >= 0 and (index > top or not self.files[rows[index].file].path))
            or rows[index].file in self.folded
        ]
        if in_view and self._row not in in_view:
            self._take(in_view[0] if self._row < in_view[0] else in_view[-1])

    def _at_edge(self, lines: int) -> None:
        if self._places:
            number = bisect_left(self._places, self._row) + lines
            self._take(self._places[min(max(number, 0), len(self._places) - 1)])

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        offered = {"edit": self.files and self._root, "file": self.files[1:], "hunk": self.files}
        return bool(offered.get(action, True))

    def action_hunk(self, direction: int) -> None:
        number = bisect_left(self._places, self._row) + direction
        if 0 <= number < len(self._places):
            self._choose(self._places[number])

    def action_file(self, direction: int) -> None:
        file = (self.chosen_file or 0) + direction
        if 0 <= file < len(self.files):
            start = self.laid_out.starts[file]
            number = bisect_right(self._places, start - 1)
            self._choose(self._places[number] if number < len(self._places) else start, start)

    def action_edit(self) -> None:
        self.post_message(OpenInEditor(self._root, self.files[self.chosen_file or 0].path))
