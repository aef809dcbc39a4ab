"""The open failures, as the pane and the dialog list them."""

from collections.abc import Sequence

from supervisor.memory.cases import without_case
from supervisor.rules.queries import short_name, whole_error
from supervisor.rules.view import MAX_FAILURES, FailureView, View
from supervisor.ui.lines import Line, clipped, keep_end, text_line, width_of


def failure_lines(view: View, width: int, most: int, with_messages: bool, first: tuple[str, ...] = ()) -> list[Line]:
    """The cases of one test are one row. The first row always has its error."""
    tests: dict[str, list[FailureView]] = {}
    for shown in sorted(view.failures, key=lambda shown: shown.failure.id not in first):
        tests.setdefault(without_case(shown.failure.id), []).append(shown)
    lines = []
    for number, cases in enumerate(list(tests.values())[:most]):
        more = len(tests) - most if number == most - 1 else 0
        lines.append(name := _name_line(cases, more, width, cut=len(view.failures) == MAX_FAILURES))
        error = next(filter(None, (whole_error(shown.failure.message) for shown in cases)), "")
        # A diagnostic's name has its message already, unless that is cut off.
        repeats = name.left[1][0].endswith(error) and width_of([*name.left, *name.right]) < width
        if error and not repeats and (with_messages or not number):
            lines.append(text_line(f"   {error}", "muted"))
        recalled = next((n for n in reversed(view.notices) if n.failure == cases[0].failure.id), None)
        if with_messages and recalled and number == 0:
            lines += clipped(recalled.text, width, 2, "accent", "   ")
    return lines


def _name_line(cases: Sequence[FailureView], more: int, width: int, *, cut: bool) -> Line:
    shown = cases[0]
    quiet = shown.note in ("baseline", "muted", "rolled back")
    note = shown.note or (f"×{shown.occurrences}" if shown.occurrences > 1 else "")
    right = [
        (f"+{more} more " if more > 0 else "", "muted"),
        (f" {note} " if note else "", "muted" if quiet else "bold"),
    ]
    name, counted = short_name(shown.failure), ""
    if cases[1:]:
        name, counted = without_case(name), f", {len(cases)}{'+' if cut else ''} cases"
    # A test's own name is at the end of its id; a diagnostic reads from the start.
    name = name if " " in name else keep_end(name, width - width_of(right) - len(counted) - 4)
    return Line([(" ✗ ", "muted" if quiet else "fail"), (name, "muted" if quiet else ""), (counted, "muted")], right)
