"""The sessions to replay. Typing narrows the list."""

import time
from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.widgets import Input

from supervisor.errors import SupervisorError
from supervisor.review.sessions import Catalogue, SessionSummary
from supervisor.text import count
from supervisor.ui.lines import Line, Span, clock, wrapped
from supervisor.ui.messages import say
from supervisor.ui.page import KeyBar
from supervisor.ui.replay.screen import ReplayScreen
from supervisor.ui.widgets import Block, Lazy, Lines

OUTCOMES = {
    "passed": ("✓", "pass"),
    "failing": ("✗", "fail"),
    "halted": ("▲", "fail"),
    "rolled back": ("«", "accent"),
    "no check": ("–", "muted"),
    "unreadable": ("!", "warn"),
    "": ("…", "muted"),
}
ROOMY = 76  # from this width on, an entry's line holds all of it


class SessionsScreen(Screen[None]):
    DEFAULT_CSS = """
    SessionsScreen Input, SessionsScreen Input:focus { padding: 0 1; background: $background; }
    """
    AUTO_FOCUS = "#body"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "choose", "replay", tooltip="Replay this session", id="choose", priority=True),
        Binding("slash", "search", "search", tooltip="Search the sessions", id="search"),
        Binding("up", "step(-1)", "up", show=False),
        Binding("down", "step(1)", "down", show=False),
        Binding("escape", "clear", "all", tooltip="List all sessions again", id="clear-search"),
        Binding("q", "app.quit", "quit", tooltip="Quit", id="quit"),
    ]

    def __init__(self, catalogue: Catalogue) -> None:
        super().__init__()
        self.catalogue = catalogue
        self._shown: list[SessionSummary] = []
        self._heading = Block(self._title, ground="on-surface")
        self._query = Input(placeholder="/ searches prompts, agents and outcomes", max_length=200, compact=True)
        self._query.cursor_blink = False
        self._body = Lines(self._entries, selectable=True, id="body")
        self._detail = Block(self._describe, ground="on-surface")

    def compose(self) -> ComposeResult:
        yield from (self._heading, self._query, self._body, self._detail, KeyBar(rows=1))

    def on_mount(self) -> None:
        self._poll = self.set_interval(0.1, self._show)
        self._reading = self.run_worker(self._read, thread=True)

    def on_unmount(self) -> None:
        self.catalogue.closed = True

    def _read(self) -> None:
        if not self.catalogue.listed:
            self.catalogue.list_sessions()
        for _ in self.catalogue.read_logs():
            # A session that is being watched should not have to share the processor with the list.
            while not self.is_current and not self.catalogue.closed:
                time.sleep(0.1)

    def _show(self) -> None:
        if self._reading.is_finished:
            self._poll.pause()
        words = self._query.value.casefold().split()
        before, entries = bool(self._shown), self.catalogue.entries
        self._shown = [entry for entry in entries if all(word in _text(entry) for word in words)]
        self._body.selectable = bool(self._shown)
        for widget in (self._heading, self._body, self._detail):
            widget.show()
        if before != bool(self._shown):
            self.refresh_bindings()

    def on_input_changed(self) -> None:
        self._show()
        self._body.go_to(0)
        self.refresh_bindings()

    def on_lines_moved(self) -> None:
        self._detail.show()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        offered = {"choose": self._shown, "clear": self._query.value or self._query.has_focus}
        return bool(offered.get(action, True))

    def action_search(self) -> None:
        self._query.focus()

    def action_step(self, lines: int) -> None:
        self._body.focus()
        self._body.action_step(lines)

    def action_clear(self) -> None:
        self._query.clear()
        self._body.focus()

    def action_choose(self) -> None:
        self._body.focus()
        try:
            self.app.push_screen(ReplayScreen(self.catalogue.open(self._shown[self._body.cursor])))
        except SupervisorError as error:
            say(self, str(error), "error")

    def _title(self, width: int) -> list[Line]:
        total = len(self.catalogue.entries)
        words = (f"{len(self._shown):,} of " if len(self._shown) != total else "") + count(total, "session")
        title = Line([(" Replay", "bold")], [(f"{words} ", "muted")] if self.catalogue.listed else [])
        return [title, *(wrapped(self.catalogue.problem, width, "warn")[:3] if self.catalogue.problem else ())]

    def _entries(self, width: int) -> Sequence[Line]:
        if self._shown:
            return Lazy(self._shown, lambda entry: _line(entry, width))
        if not self.catalogue.listed:
            return wrapped("Looking for sessions…", width, "muted")
        nothing = "No session here yet. `supervisor doctor` says where it looks; `supervisor replay LOG` opens any log."
        return wrapped("No session matches." if self.catalogue.entries else nothing, width, "muted")

    def _describe(self, width: int) -> list[Line]:
        if not self._shown:
            return []
        entry = self._shown[self._body.cursor]
        tone = OUTCOMES[entry.outcome][1]
        result = [(f" {entry.outcome or 'reading…'}", f"{tone} bold"), (f" · {count(entry.strikes, 'strike')}", "")]
        source = f" {entry.agent} · {'log only' if entry.log else 'supervised'} · {entry.session}"
        most = 3 if self.app.size.height >= 20 else 0
        prompt = [*wrapped(entry.prompt, width), *[Line()] * most][:most]
        return [Line(result, [(f"{_date(entry.at, '%Y-%m-%d %H:%M')} ", "muted")]), *prompt, Line([(source, "muted")])]


def _text(entry: SessionSummary) -> str:
    kind = "log" if entry.log else "supervised"
    return f"{entry.prompt} {entry.agent} {entry.outcome} {entry.session} {kind} {_date(entry.at, '%F')}".casefold()


def _date(at: float, form: str) -> str:
    return time.strftime(form, time.localtime(at)) if 0 < at < 1e11 else ""


def _line(entry: SessionSummary, width: int) -> Line:
    mark, tone = OUTCOMES[entry.outcome]
    prompt = (entry.prompt, "") if entry.prompt else ("no prompt" if entry.outcome else "", "muted")
    strikes: Span = f"{f'✗{entry.strikes}' if entry.strikes else '':>4} ", "muted"
    if width >= ROOMY:
        left = [(f" {_date(entry.at, '%m-%d %H:%M'):11}  ", "muted"), (f"{entry.agent:12} ", "muted"), prompt]
        return Line(left, [strikes, (f" {mark} {entry.outcome:11} ", tone)])
    when = clock(entry.at) if _date(entry.at, "%F") == _date(time.time(), "%F") else _date(entry.at, "%m-%d")
    return Line([(f" {when:5} ", "muted"), (f"{mark} ", tone), prompt], [strikes])
