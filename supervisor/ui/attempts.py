"""A line for each attempt: its files, the agent's reason and the result, so that one sees whether it gets closer."""

import re
from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size

from supervisor.paths import file_name
from supervisor.text import one_line, show_path
from supervisor.ui.lines import Line, Span, keep_end, width_of
from supervisor.workspace.frame import Tried

_KIND_OF_ERROR = re.compile(r"^(?:\w*(?:Error|Exception): )?(?:assert )?")


def attempt_lines(tried: Sequence[Tried], width: int) -> list[Line]:
    files = [_files(attempt, width) for attempt in tried]
    column, lines = max(map(width_of, files), default=0), []
    counted = any(attempt.failing > 1 for attempt in tried)
    for before, attempt, changed in zip([None, *tried], tried, files, strict=False):
        gap = (" " * (column - width_of(changed) + 1), "")
        left = [(f" #{attempt.number} ", "muted"), *changed, gap, (attempt.words, "muted italic")]
        lines.append(Line(left, [_result(attempt, before, counted, width), (" ", "")]))
    return lines


def _files(attempt: Tried, width: int) -> list[Span]:
    if not attempt.paths:
        return [("no file", "muted")]
    names = [show_path(file_name(path)) for path in attempt.paths]
    shown = names[: 2 if width >= 76 else 1]
    more = [(", …", "muted")] if names[len(shown) :] else []
    size = [(f" +{attempt.size[0]}", "pass"), (f" −{attempt.size[1]}", "fail")] if attempt.size and width >= 60 else []
    return [(keep_end(", ".join(shown), width // 3), ""), *more, *size]


def _result(attempt: Tried, before: Tried | None, counted: bool, width: int) -> Span:
    if counted:
        change = attempt.failing - before.failing if before else 0
        return (
            f"{'↓ ' if change < 0 else '↑ ' if change else ''}{attempt.failing} fail",
            "pass" if change < 0 else "fail",
        )
    if before and attempt.error == before.error:
        return "same", "fail"
    error, room = one_line(_KIND_OF_ERROR.sub("", attempt.error)) or "fails", width // 4
    return error if cell_len(error) <= room else set_cell_size(error, room - 1) + "…", "fail"
