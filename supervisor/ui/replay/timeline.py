"""The timeline strip: the whole session at a glance, and where in it the pane is."""

import time
from bisect import bisect_left
from collections.abc import Mapping, Sequence

from supervisor.ui.lines import Line, Span, width_of

# Where several fall in one cell, the first of these shows.
MARKS = {
    "decision": ("»", "accent bold"),
    "alert": ("▲", "fail bold"),
    "fail": ("✗", "fail"),
    "pass": ("✓", "pass"),
    "prompt": ("›", "accent"),
    "checkpoint": ("◆", "muted"),
}
Marks = Mapping[str, Sequence[int]]


def strip(marks: Marks, total: int, here: int, cells: int) -> list[Span]:
    cursor, spans = here * cells // total, list[Span]()
    kinds = [(marks[kind], mark) for kind, mark in MARKS.items() if kind in marks]
    for cell in range(cells):
        start, end = -(-cell * total // cells), -(-(cell + 1) * total // cells)
        plain = ("━", "muted") if cell <= cursor else ("─", "faint")
        mark, style = next((m for steps, m in kinds if bisect_left(steps, start) < bisect_left(steps, end)), plain)
        if cell == cursor:
            # A shape as well as a colour.
            mark, style = ("●", "accent bold") if (mark, style) == plain else (mark, f"{style} reverse")
        if spans and spans[-1][1] == style:
            mark = spans.pop()[0] + mark
        spans.append((mark, style))
    return spans


def timeline(marks: Marks, total: int, here: int, at: float, motion: str, width: int, roomy: bool) -> list[Line]:
    """`motion` says whether it plays, and how fast."""
    place = f"{here + 1:>{len(f'{total:,}')},}/{total:,} "
    if not roomy:
        right = [(f" {motion} ", "accent"), (place, "muted")]
        return [Line([(" ", ""), *strip(marks, total, here, max(width - width_of(right) - 2, 1))], right)]
    when = time.strftime("%a %d %b %H:%M:%S", time.localtime(at)) if 0 < at < 1e11 else ""
    status = Line([(f" {motion}  ", "accent"), (when, "muted")], [(f"step {place}", "muted")])
    return [Line([(" ", ""), *strip(marks, total, here, max(width - 2, 1))]), status]
