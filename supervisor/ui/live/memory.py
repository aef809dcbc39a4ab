"""The error memory: a list to search, and each pattern's fix and failed attempts."""

import asyncio
from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple, TypeVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Input

from supervisor.errors import SupervisorError
from supervisor.memory import wording
from supervisor.memory.model import TWO_STRIKES, AgentStrikes, Pattern, PatternRecord
from supervisor.memory.store import Memory
from supervisor.places import Places
from supervisor.text import count, one_line
from supervisor.ui.diff import diff_lines
from supervisor.ui.lines import Line, Span, rule, wrapped
from supervisor.ui.messages import say
from supervisor.ui.page import KeyBar, Page
from supervisor.ui.widgets import Block, Lazy, Lines

T = TypeVar("T")
LISTED, REFRESH = 500, 2.0
MARKS = {"open": ("✗", "fail"), "solved": ("✓", "pass"), "flaky": ("~", "warn"), "gone": ("·", "muted")}
EMPTY = (
    "No errors yet. Each check that fails is kept here, with the attempts that failed and the fix that worked.\n\n"
    "To add your team's: supervisor errors import FILE"
)


class Listing(NamedTuple):
    patterns: Sequence[Pattern] = ()
    total: int = 0
    standings: Sequence[AgentStrikes] = ()
    instead: str = "Reading…"  # shown when there are no patterns


class MemoryScreen(Page[None]):
    DEFAULT_CSS = "MemoryScreen Input, MemoryScreen Input:focus { padding: 0 1; background: $panel; display: none; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "choose", "open", id="choose", priority=True),
        Binding("slash", "search", "search", id="search"),
        Binding("down", "leave_search", show=False),
    ]

    def __init__(self, places: Places) -> None:
        super().__init__("Error memory", self._rows, selectable=True)
        self._places, self._listing = places, Listing()
        self._search = Input(placeholder="Search", max_length=200, compact=True)
        self._search.cursor_blink = False
        self._below = Block(self._summary)
        self._reading = False

    def compose(self) -> ComposeResult:
        yield from (self.heading, self._search, self.body, self._below, KeyBar())

    def on_mount(self) -> None:
        self._reload()
        self.set_interval(REFRESH, lambda: self._reload() if self.is_current else None)

    def on_input_changed(self) -> None:
        self._reload()

    def on_lines_moved(self, _: Lines.Moved) -> None:
        self._below.show()

    async def _read(self, job: Callable[[Memory], T]) -> T:
        def run() -> T:
            with Memory(self._places) as memory:
                return job(memory)

        return await asyncio.to_thread(run)

    @work
    async def _reload(self) -> None:
        """One reading at a time. If the words have changed by its end, another follows."""
        if self._reading:
            return
        self._reading, words = True, self._search.value
        try:
            listing = await self._read(lambda memory: _listing(memory, words))
        except SupervisorError as error:
            listing = Listing(instead=str(error))
        finally:
            self._reading = False
        if words != self._search.value:
            self._reload()
        elif listing != self._listing:
            self._list(listing)

    def _list(self, listing: Listing) -> None:
        chosen, self._listing = self._chosen(), listing
        shown = f"{len(listing.patterns)} of " if len(listing.patterns) != listing.total else ""
        self.set_heading("Error memory", [(shown + count(listing.total, "pattern"), "muted")] if listing.total else [])
        self.body.selectable = bool(listing.patterns)
        self.body.show()
        self.body.go_to(next((n for n, p in enumerate(listing.patterns) if chosen and p.id == chosen.id), 0))
        self.refresh_bindings()

    def _chosen(self) -> Pattern | None:
        return self._listing.patterns[self.body.cursor] if self._listing.patterns else None

    def _rows(self, width: int) -> Sequence[Line]:
        if not self._listing.patterns:
            return [Line(), *wrapped(self._listing.instead, width, "muted")]
        return Lazy(self._listing.patterns, lambda pattern: _row(pattern, width))

    def _summary(self, width: int) -> list[Line]:
        roomy, lines = self.app.size.height >= 20, list[Line]()
        if pattern := self._chosen():
            facts = f" importance {pattern.importance} · {pattern.attempts} failed · {wording.ago(pattern.last_seen)}"
            lines += [rule(wording.label(pattern).capitalize()), Line([(facts, "muted")])]
            if roomy:
                # Always as tall, so that the list does not jump.
                lines += [*wrapped(one_line(pattern.message or pattern.signature), width), Line()][:2]
        if standings := self._listing.standings:
            struggling = sum(standing.strikes >= TWO_STRIKES for standing in standings)
            lines.append(rule("Agents", [(f"{struggling} struggling", "warn")] if struggling else []))
            lines += map(_agent, standings[: 4 if roomy else 1])
        return lines

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "search":
            return bool(self._listing.total)
        return action != "choose" or bool(self._listing.patterns)

    def action_search(self) -> None:
        self._search.display = True
        self._search.focus()

    def action_leave_search(self) -> None:
        self.body.focus()

    def action_back(self) -> None:
        if not self._search.display:
            self.dismiss(None)
            return
        self._search.value, self._search.display = "", False
        self.body.focus()

    async def action_choose(self) -> None:
        if self._search.has_focus:
            self.body.focus()
        elif pattern := self._chosen():
            try:
                entry = await self._read(lambda memory: memory.entry(memory.get(pattern.id)))
            except SupervisorError as error:
                say(self, str(error), "error")
            else:
                self.app.push_screen(PatternScreen(entry))


class PatternScreen(Page[None]):
    def __init__(self, entry: PatternRecord) -> None:
        super().__init__(entry.pattern.id, lambda width: _entry_lines(entry, width))


def _listing(memory: Memory, words: str) -> Listing:
    total = memory.size()
    instead = "No pattern has all of these words. Esc shows them all." if total else EMPTY
    return Listing(memory.search(words, LISTED), total, memory.standings(), instead)


def _row(pattern: Pattern, width: int) -> Line:
    mark, tone = MARKS[pattern.status]
    word = wording.label(pattern).rpartition(" ")[2]
    weight = "!" * (pattern.importance - 1)
    right: list[Span] = [(f"{weight} ", "warn bold")] if weight else []
    right += [(f"{word} ", "muted"), *([(f"{wording.ago(pattern.last_seen):>11} ", "muted")] if width >= 70 else [])]
    return Line([(f" {mark} ", tone), (wording.name(pattern), "")], right)


def _agent(standing: AgentStrikes) -> Line:
    tone = "warn" if standing.strikes >= TWO_STRIKES else "muted"
    return Line([(f" {standing.agent}", "")], [(f"{standing.status} · {count(standing.strikes, 'strike')} ", tone)])


def _entry_lines(entry: PatternRecord, width: int) -> list[Line]:
    (mark, tone), (head, *rest) = MARKS[entry.pattern.status], wording.sections(entry)
    lines = [*wrapped(head.title, width, f"{tone} bold", f" {mark} "), *wrapped(head.text, width)]
    for section in rest:
        lines += [Line(), rule(section.title), *(wrapped(section.text, width) if section.text else ())]
        lines += diff_lines(section.diff, width)[:] if section.diff else ()
    return lines
