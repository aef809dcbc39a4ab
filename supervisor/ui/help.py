"""The help: every key as it is bound now, with the id that rebinds it."""

from collections.abc import Mapping, Sequence

from textual.keys import format_key

from supervisor.ui.keys import bindings_of
from supervisor.ui.lines import Line, rule, text_line, width_of, wrapped
from supervisor.ui.page import Page

MARKS = (
    "✓ passed,✗ failed,≈ passed by a bent test,! could not run,? unknown,~ files changed since,– not run,"
    "✎ edit,● commit,◆ checkpoint,‖ waited or denied,▲ alert,△ notice"
)
ADVICE = 'Ctrl-P opens the command palette. To rebind a key, put its id in config.json: {"keys": {"rollback": "z"}}'


class HelpScreen(Page[None]):
    DEFAULT_CLASSES = "column"

    def __init__(self, sections: Sequence[tuple[str, type]], keys: Mapping[str, str]) -> None:
        super().__init__("Help", self._build)
        self._sections, self._keys = sections, keys

    def _build(self, width: int) -> list[Line]:
        lines = []
        for title, kind in self._sections:
            lines.append(rule(title, [("id", "muted")]))
            for binding in bindings_of(kind):
                keys = " ".join(map(format_key, self._keys.get(binding.id or "", binding.key).split(",")[:2]))
                keys = keys.replace("ctrl+", "^").replace("shift+", "⇧")
                left = [(f" {keys:8} ", "accent bold"), (binding.tooltip or binding.description, "")]
                right = [(f" {binding.id} ", "muted")]
                lines += [Line(left, right)] if width_of([*left, *right]) <= width else [Line(left), Line((), right)]
            lines.append(text_line(""))
        marks = MARKS.replace(" ", "\xa0").replace(",", "   ")
        return [*lines, rule("Marks"), *wrapped(marks, width), text_line(""), *wrapped(ADVICE, width, "muted")]
