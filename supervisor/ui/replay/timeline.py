"""The timeline strip: the whole session at a glance, and where in it the pane is."""

import time
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import groupby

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
ALWAYS = ("decision", "alert")
SPARSE = 4  # cells for each mark of the other kinds. More would be a wall of marks, and the band tells their story
FAILING, PASSING, UNCHECKED, CURSOR = ("▅", "fail"), ("▂", "pass"), ("▁", "faint"), ("┃", "accent bold")
Marks = Mapping[str, Sequence[int]]


def band(marks: Marks, total: int, cells: int) -> list[Span]:
    """How the checks stood through the session: high where the last one had failed for most of a cell's scenes."""
    checks = sorted((scene, kind == "fail") for kind in ("pass", "fail") for scene in marks.get(kind, ()))
    found = []
    for start, end in _stretches(total, cells):
        start = min(start, end - 1)
        first = max(bisect_left(checks, (start + 1,)) - 1, 0)
        inside = checks[first : bisect_left(checks, (end,))]
        spans = zip(inside, [*inside[1:], (end, False)], strict=False)
        failing = sum(until - max(scene, start) for (scene, failed), (until, _) in spans if failed)
        found.append(UNCHECKED if not inside else FAILING if failing * 2 >= end - start else PASSING)
    return found


def flags(marks: Marks, total: int, cells: int) -> list[Span | None]:
    """The gravest mark of each cell. A kind that is too frequent to tell anything is left out."""
    kinds, room = [], cells // SPARSE
    for kind in ("decision", "alert", "prompt", "fail", "pass", "checkpoint"):
        number = 0 if kind in ALWAYS else len(marks.get(kind, ()))
        if number <= room and not (kind in ("fail", "pass") and total > cells):
            kinds.append(kind)
            room -= number
    shown = [(marks[kind], mark) for kind, mark in MARKS.items() if kind in kinds and kind in marks]
    return [
        next((mark for scenes, mark in shown if bisect_left(scenes, start) < bisect_left(scenes, end)), None)
        for start, end in _stretches(total, cells)
    ]


def _stretches(total: int, cells: int) -> list[tuple[int, int]]:
    """The scenes of each cell. With fewer scenes than cells, a scene's later cells are empty."""
    if total < cells:
        ends = [cell * total // cells + 1 for cell in range(cells)]
    else:
        ends = [-(-(cell + 1) * total // cells) for cell in range(cells)]
    return list(zip([0, *ends], ends, strict=False))


def _joined(cells: Iterable[Span]) -> list[Span]:
    return [("".join(text for text, _ in run), style) for style, run in groupby(cells, key=lambda cell: cell[1])]


class Timeline:
    def __init__(self, marks: Marks) -> None:
        # Marks come only with new scenes, so a seek need not go through them again.
        self._cells = lru_cache(maxsize=2)(lambda total, cells: (band(marks, total, cells), flags(marks, total, cells)))

    def lines(self, total: int, here: int, at: float, motion: str, width: int, roomy: bool) -> list[Line]:
        """`motion` says whether it plays, and how fast."""
        place = f"{here + 1:>{len(f'{total:,}')},}/{total:,} "
        right = [] if roomy else [(f" {motion} ", "accent"), (place, "muted")]
        cells = max(width - width_of(right) - 2, 1)
        ground, above = self._cells(total, cells)
        cursor = min(-(-here * cells // total) if total < cells else here * cells // total, cells - 1)
        ground = ground if roomy else [mark or cell for mark, cell in zip(above, ground, strict=True)]
        strip = Line([(" ", ""), *_joined([*ground[:cursor], CURSOR, *ground[cursor + 1 :]])], right)
        if not roomy:
            return [strip]
        form = "%a %d %b %H:%M:%S" if width >= 64 else "%d %b %H:%M"
        when = time.strftime(form, time.localtime(at)) if 0 < at < 1e11 else ""
        status = Line([(f" {motion}  ", "accent"), (when, "muted")], [(place, "muted")])
        return [Line([(" ", ""), *_joined(mark or (" ", "") for mark in above)]), strip, status]
