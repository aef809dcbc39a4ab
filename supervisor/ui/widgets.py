"""The two widgets that every screen is made of. Both draw only the lines that are visible."""

from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar, Protocol, TypeVar, cast, overload

from textual.binding import Binding, BindingType
from textual.geometry import Region, Size
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from supervisor.ui.lines import Line, Span, draw, width_of
from supervisor.ui.themes import Palette

T = TypeVar("T")
Build = Callable[[int], Sequence[Line]]  # from the width


class Look(Protocol):
    """What a widget needs to know of its app in order to draw."""

    keys: Mapping[str, str]

    @property
    def palette(self) -> Palette: ...

    def key_for(self, binding_id: str, default: str) -> str: ...


def look_of(widget: Widget) -> Look:
    return cast(Look, widget.app)


def palette_of(widget: Widget) -> Palette:
    return look_of(widget).palette


class Lazy(Sequence[Line]):
    """Lines that are made only when they are drawn."""

    def __init__(self, items: Sequence[T], make: Callable[[T], Line]) -> None:
        self._count = len(items)
        self._make: Callable[[int], Line] = lambda index: make(items[index])

    def __len__(self) -> int:
        return self._count

    @overload
    def __getitem__(self, index: int) -> Line: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Line]: ...
    def __getitem__(self, index: int | slice) -> Line | Sequence[Line]:
        if isinstance(index, slice):
            return [self._make(number) for number in range(*index.indices(self._count))]
        return self._make(index)


class Block(Widget):
    """As tall as its lines."""

    DEFAULT_CSS = "Block { height: auto; }"
    ALLOW_SELECT = False

    def __init__(self, build: Build = lambda _: (), *, ground: str = "on-background", id: str | None = None) -> None:
        super().__init__(id=id)
        self._build, self._ground = build, ground
        self._built: tuple[int, Sequence[Line]] | None = None

    def show(self, build: Build | None = None) -> None:
        before, self._built, self._build = self._built, None, build or self._build
        lines = self.lines(before[0]) if before else ()
        if before is None or len(lines) != len(before[1]):
            self.refresh(layout=True)
        elif changed := [Region(0, y, before[0], 1) for y, line in enumerate(lines) if line != before[1][y]]:
            self.refresh(*changed)

    def lines(self, width: int) -> Sequence[Line]:
        if self._built is None or self._built[0] != width:
            self._built = width, self._build(width)
        return self._built[1]

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self.lines(width))

    def render_line(self, y: int) -> Strip:
        lines = self.lines(self.size.width)
        return draw(lines[y] if y < len(lines) else Line(), self.size.width, palette_of(self), self._ground)


class Lines(Block, can_focus=True):
    """Scrolls. With `selectable` it has a cursor, and with `follow` it sticks to its end until that moves."""

    DEFAULT_CSS = "Lines { height: 1fr; }"
    anchored = False  # its lines have items
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "step(-1)", "up", show=False, id="up"),
        Binding("down,j", "step(1)", "down", show=False, id="down"),
        Binding("pageup,ctrl+u", "page(-1)", "page up", show=False, id="page-up"),
        Binding("pagedown,ctrl+d", "page(1)", "page down", show=False, id="page-down"),
        Binding("home,g", "step(-1000000000)", "top", show=False, id="top"),
        Binding("end,G", "step(1000000000)", "end", show=False, id="end"),
        Binding("enter", "choose", "open", show=False, id="choose"),
    ]

    class Chosen(Message):
        def __init__(self, lines: "Lines") -> None:
            super().__init__()
            self.lines, self.index = lines, lines.cursor

    class Moved(Message):
        pass

    def __init__(
        self, build: Build = lambda _: (), *, selectable: bool = False, follow: bool = False, id: str | None = None
    ) -> None:
        super().__init__(build, id=id)
        self.selectable, self.follow, self.following = selectable, follow, follow
        self._cursor = self._top = 0
        self._earlier: Sequence[Line] = ()

    def lines(self, width: int) -> Sequence[Line]:
        """Text above the cursor may wrap anew or grow. The cursor stays with its item."""
        lines = super().lines(width)
        if lines is not self._earlier:
            earlier, self._earlier = self._earlier, lines
            item = earlier[self._cursor].item if self.anchored and self._cursor < len(earlier) else None
            if item is not None:
                nearest_first = sorted(range(len(lines)), key=lambda number: abs(number - self._cursor))
                self._cursor = next((n for n in nearest_first if lines[n].item == item), self._cursor)
        return lines

    @property
    def item(self) -> object:
        """The one under the cursor, if its line has one."""
        return self._earlier[self.cursor].item if self.count else None

    @property
    def count(self) -> int:
        return len(self.lines(self.size.width or self.app.size.width))

    @property
    def cursor(self) -> int:
        last = max(self.count - 1, 0)
        return last if self.following else min(self._cursor, last)

    @property
    def top(self) -> int:
        """The first visible line."""
        height = max(self.size.height, 1)
        top = min(max(self._top, self.cursor - height + 1), self.cursor) if self.selectable else self._top
        return max(min(top, self.count - height), 0)

    def show(self, build: Build | None = None) -> None:
        self._built, self._build = None, build or self._build
        self.refresh()

    def go_to(self, index: int) -> None:
        self._top = self.top if self.selectable else index
        self._cursor = min(max(index, 0), max(self.count - 1, 0))
        self.following = self.follow and self._cursor >= self.count - 1
        self._top = self.top
        self.refresh()
        self.post_message(self.Moved())

    def action_step(self, lines: int) -> None:
        self.go_to((self.cursor if self.selectable else self.top) + lines)

    def action_page(self, pages: int) -> None:
        self.action_step(pages * max(self.size.height - 1, 1))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "choose" or self.selectable

    def action_choose(self) -> None:
        if self.count:
            self.post_message(self.Chosen(self))

    def watch_has_focus(self, _has_focus: bool) -> None:
        self.refresh()

    def render_line(self, y: int) -> Strip:
        (width, height), top = self.size, self.top
        lines = self.lines(width)
        line = lines[top + y] if top + y < len(lines) else Line()
        if self.selectable and self.has_focus and top + y == self.cursor and line.left and not self.following:
            (text, style), *rest = line.left
            line = line._replace(left=[("▌", "accent"), (text.removeprefix(" "), style), *rest], ground="on-panel")
        strip = draw(line, width, palette_of(self), self._ground)
        if len(lines) <= height or self.following or y != top * (height - 1) // (len(lines) - height):
            return strip
        thumb = draw(Line([("▐", "muted")], ground=line.ground), 1, palette_of(self), self._ground)
        return Strip.join([strip.crop(0, width - 1), thumb])


def key_hints(hints: Sequence[tuple[str, str]], width: int, rows: int = 1) -> list[Line]:
    """As many as fit. The last one always shows: it is the way out, or the help."""
    spans = [[(f" {key}", "accent bold"), (f" {label} ", "muted")] for key, label in hints]
    lines: list[list[Span]] = [[]]
    for number, hint in enumerate(spans):
        last = number == len(spans) - 1
        if len(lines) < rows and lines[-1] and width_of([*lines[-1], *hint]) > width + 1:
            lines.append([])
        if last or width_of([*lines[-1], *hint, *(spans[-1] if len(lines) == rows else ())]) <= width + 1:
            lines[-1] += hint
    return [Line([*line[:-1], (line[-1][0].rstrip(), "muted")]) for line in lines if line]
