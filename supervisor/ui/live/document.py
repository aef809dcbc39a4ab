"""A screen for the failure report and the escalation brief."""

from collections.abc import Callable
from typing import ClassVar

from textual.binding import Binding, BindingType

from supervisor.ui.diff import diff_lines
from supervisor.ui.lines import Line, rule, text_line, wrapped
from supervisor.ui.page import Page


class DocumentScreen(Page[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("c", "copy", "copy for the agent", id="copy")]

    def __init__(self, title: str, text: str, copy: Callable[[], object], lead: str = "") -> None:
        super().__init__(title, lambda width: [*(wrapped(lead, width, "accent") if lead else ()), *_lines(text, width)])
        self._copy = copy

    def action_copy(self) -> None:
        self._copy()


def _lines(text: str, width: int) -> list[Line]:
    """Our own documents use only headings and fences, and what is fenced stays as it is."""
    lines: list[Line] = []
    fence, language, fenced = "", "", list[str]()
    for line in text.split("\n"):
        if fence and line == fence:
            body = "\n".join(fenced)
            lines += diff_lines(body, width)[:] if language == "diff" else wrapped(body, width, "", " │ ", "on-surface")
            fence, fenced = "", []
        elif fence:
            fenced.append(line)
        elif line.startswith("```"):
            language = line.lstrip("`")
            fence = line.removesuffix(language)
        elif line.startswith("## "):
            lines += [Line(), rule(line[3:]) if len(line) < width else text_line(f" {line[3:]}", "bold")]
        elif line.startswith("### "):
            lines += [Line(), text_line(f" {line[4:]}", "bold")]
        elif line and not line.startswith("# "):
            lines += wrapped(line.removeprefix("- "), width, lead=" • " if line.startswith("- ") else " ")
    return lines
