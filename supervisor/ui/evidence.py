"""What lies behind a row of the activity."""

from collections.abc import Sequence

from supervisor.events import AnyEvent, CallFinished, Check, Checkpointed, Decided, Prompted, Restored, Said
from supervisor.rules.activity import MARKS, TONES, Row
from supervisor.text import show_path
from supervisor.ui.diff import diff_lines
from supervisor.ui.lines import Line, moment, rule, verbatim, wrapped
from supervisor.ui.page import Page
from supervisor.workspace.documents import logged_diff


class EvidenceScreen(Page[None]):
    def __init__(self, row: Row, event: AnyEvent | None) -> None:
        super().__init__("", lambda width: _evidence(row, event, width))
        self.set_heading(row.kind.capitalize(), [(moment(row.at), "muted")])


def _evidence(row: Row, event: AnyEvent | None, width: int) -> Sequence[Line]:
    if isinstance(event, Prompted | Said) and row.kind in ("prompt", "said"):
        return wrapped(event.text, width)
    lines = wrapped(row.text, width, f"{row.tone} bold", f" {row.mark} ")
    if isinstance(event, CallFinished):
        says_more = row.kind in ("alert", "notice") or not (event.command or event.edits)
        return [*(lines if says_more else ()), *call_lines(event, width)]
    if isinstance(event, Said | Decided):
        return [*lines, Line(), *wrapped(event.text, width)]
    if isinstance(event, Checkpointed):
        lists = {"Changed since the one before": event.files_changed, "Not saved": event.skipped}
    else:
        lists = {"Restored": event.paths, "Kept": event.kept} if isinstance(event, Restored) else {}
    for title, paths in lists.items():
        lines += [rule(title), *verbatim("\n".join(map(show_path, paths)), width)] if paths else []
    return lines


def call_lines(call: CallFinished, width: int) -> list[Line]:
    lines = wrapped(call.command, width, "bold", " $ ") if call.command else []
    for check in (deed for deed in call.deeds if isinstance(deed, Check)):
        verdict = f"{check.kind}: {check.outcome}"
        if check.summary not in ("", "failed", "passed"):
            verdict += f", {check.summary}"
        lines += wrapped(verdict, width, TONES[check.outcome], f" {MARKS[check.outcome]} ")
        for failure in check.failures[:20]:
            lines += [*wrapped(failure.id, width, lead="   "), *wrapped(failure.message, width, "muted", "     ")]
    if call.edits:
        lines += diff_lines(logged_diff(lambda _: call, [call.key]), width)[:]
    if call.command or call.output:
        status = call.status if call.exit_code is None else f"exit {call.exit_code}"
        lines += [
            rule("Output", [(status + (", cut by the agent" if call.cut else ""), "muted")]),
            *verbatim(call.output, width),
        ]
    return lines
