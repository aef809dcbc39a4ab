"""Lines of styled text. All that the screen shows is drawn here, so nothing in it can act as markup or an escape."""

import textwrap
import time
from collections.abc import Sequence
from typing import NamedTuple

from rich.cells import cell_len, chop_cells, set_cell_size
from rich.segment import Segment
from textual.strip import Strip

from supervisor.text import one_line, plain
from supervisor.ui.themes import Palette

Span = tuple[str, str]  # text, and words for `Palette.style`


class Line(NamedTuple):
    """`left` gives way to `right` when both do not fit."""

    left: Sequence[Span] = ()
    right: Sequence[Span] = ()
    ground: str = ""
    fill: str = " "
    item: object = None  # what it stands for in a list, so that the cursor can stay with that


def text_line(text: str, style: str = "", ground: str = "") -> Line:
    return Line([(text, style)], ground=ground)


def rule(title: str, right: Sequence[Span] = (), *, focused: bool | None = None) -> Line:
    """`focused` is for the title of a list that can have the keys."""
    ends = [(" ", ""), *right, (" ─", "faint")] if right else []
    start, style = (("▸ ", "accent bold"), "accent bold") if focused else (("─ ", "faint"), "muted")
    return Line([start, (title, "bold" if focused is None else style), (" ", "")], ends, fill="─")


def wrapped(text: str, width: int, style: str = "", lead: str = " ", ground: str = "") -> list[Line]:
    """Prose, broken at spaces. Lines after the first hang under `lead`."""
    room, lines = max(width - cell_len(lead) - 1, 4), []
    for paragraph in plain(text).expandtabs(4).split("\n"):
        for piece in textwrap.wrap(paragraph[:20_000], room, break_on_hyphens=False) or [""]:
            lines += chop_cells(piece, room) or [""]
    hang = " " * cell_len(lead)
    return [
        Line([(hang if number else lead, style), (line, style)], ground=ground) for number, line in enumerate(lines)
    ]


def verbatim(text: str, width: int, style: str = "") -> list[Line]:
    """Output and code, broken at the edge with every space kept."""
    pieces = (piece for line in plain(text).expandtabs(4).split("\n") for piece in chop(line, width - 2))
    return [text_line(f" {piece}", style) for piece in pieces]


def chop(text: str, width: int) -> list[str]:
    """Pieces that join to the text, broken after a space where one is near the edge."""
    width = max(width, 4)
    if not text.isascii():
        return chop_cells(text, width)
    pieces, start = [], 0
    while len(text) - start > width:
        end = text.rfind(" ", start + width * 2 // 3, start + width) + 1 or start + width
        pieces.append(text[start:end])
        start = end
    return [*pieces, text[start:]]


def keep_end(text: str, width: int) -> str:
    """A path that is too long loses its start, since the name is at its end."""
    if cell_len(text) <= width:
        return text
    text = text[-width:]
    while text and cell_len(text) > width - 1:
        text = text[1:]
    return "…" + text


def clock(at: float) -> str:
    return time.strftime("%H:%M", time.localtime(at)) if 0 < at < 1e11 else "     "


def moment(at: float, now: float | None = None) -> str:
    """A time before today has its date."""
    if not 0 < at < 1e11:
        return ""
    then = time.localtime(at)
    return clock(at) if then[:3] == time.localtime(now)[:3] else f"{then.tm_mday} {time.strftime('%b %H:%M', then)}"


def clipped(text: str, width: int, rows: int, style: str = "", lead: str = " ", ground: str = "") -> list[Line]:
    """As `wrapped`, but the last row takes all that is left, so that it ends in an ellipsis."""
    lines = wrapped(one_line(text, (rows + 1) * width), width, style, lead, ground)
    if len(lines) <= rows:
        return lines
    rest = " ".join(line.left[1][0] for line in lines[rows - 1 :])
    return [*lines[: rows - 1], Line([lines[rows - 1].left[0], (rest, style)], ground=ground)]


def width_of(spans: Sequence[Span]) -> int:
    return sum(cell_len(text) for text, _ in spans)


def draw(line: Line, width: int, palette: Palette, ground: str) -> Strip:
    right = _fit(line.right, width * 2 // 3 if line.left else width)
    room = width - width_of(right)
    crowded = width_of(line.left) >= room if right else width_of(line.left) > room
    left = _fit(line.left, room - 1 if crowded and line.fill == " " else room)
    spans = [*left, (line.fill * (room - width_of(left)), "faint"), *right]
    base = f"text {ground} {line.ground} "
    return Strip([Segment(text, palette.style(base + style)) for text, style in spans if text], width)


def _fit(spans: Sequence[Span], width: int) -> list[Span]:
    clean = [(plain(text[: width * 4 + 200]).replace("\n", " ").replace("\t", " "), style) for text, style in spans]
    if width_of(clean) <= width:
        return clean
    fitted, room = list[Span](), width - 1
    for text, style in clean:
        if cell_len(text) > room:
            return [*fitted, (set_cell_size(text, room) + "…", style)] if room >= 0 else []
        fitted.append((text, style))
        room -= cell_len(text)
    return fitted
