"""The checkpoints, newest first, with their gates and what each changed."""

import asyncio
import time
from collections.abc import Sequence
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from supervisor.rules.activity import MARKS, TONES, short_id
from supervisor.rules.state import Checkpoint
from supervisor.text import count
from supervisor.ui.diff import DiffScreen, diff_lines
from supervisor.ui.lines import Line, Span, clock, rule, wrapped
from supervisor.ui.page import KeyBar, Page
from supervisor.ui.preview import Patch
from supervisor.ui.summary import gate_name
from supervisor.ui.widgets import Block, Lazy, Lines
from supervisor.workspace.outline import Outline


class HistoryScreen(Page[str]):
    """Its result is the id of the checkpoint to preview."""

    DEFAULT_CSS = "HistoryScreen #body { height: auto; max-height: 45%; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "choose", "preview", id="choose", priority=True),
        Binding("d", "diff", "diff", id="diff"),
    ]

    def __init__(self, outline: Outline, last: str, patch: Patch) -> None:
        super().__init__("Checkpoints", self._build, selectable=True)
        self._checkpoints = sorted(outline.checkpoints, key=lambda checkpoint: -checkpoint.created)
        self._current, self._last, self._patch = outline.current, last, patch
        self._diff = Lines()
        self._diff.can_focus = False

    def compose(self) -> ComposeResult:
        yield from (
            self.heading,
            self.body,
            Block(lambda _: [rule("Since then")] if self._checkpoints else []),
            self._diff,
            KeyBar(),
        )

    def on_mount(self) -> None:
        ids = [checkpoint.id for checkpoint in self._checkpoints]
        self.call_after_refresh(self.body.go_to, ids.index(self._last) if self._last in ids else 0)

    def _build(self, width: int) -> Sequence[Line]:
        if not self._checkpoints:
            return wrapped("No checkpoints yet. `supervisor checkpoint` saves one.", width, "muted")
        return Lazy(self._checkpoints, lambda checkpoint: self._line(checkpoint, width))

    def _line(self, checkpoint: Checkpoint, width: int) -> Line:
        old = time.time() - checkpoint.created > 86400
        when = time.strftime("%m-%d", time.localtime(checkpoint.created)) if old else clock(checkpoint.created)
        note = " now" if checkpoint.snapshot == self._current else " last" if checkpoint.id == self._last else ""
        names = "".join(f" {name}" for name in checkpoint.names if name not in checkpoint.id)
        right: list[Span] = []
        for kind, outcome in checkpoint.gates.items():
            right += [(f"{gate_name(kind)} ", "muted"), (f"{MARKS[outcome]} ", TONES[outcome])]
        right += [(f"{count(len(checkpoint.files_changed), 'file'):>8} ", "muted")] if width >= 50 else []
        return Line([(f" {when} ", "muted"), (short_id(checkpoint.id) + names, ""), (note, "accent")], right)

    async def _since(self) -> str:
        return await asyncio.to_thread(self._patch, self._checkpoints[self.body.cursor].snapshot, self._current, ())

    @work(exclusive=True)
    async def on_lines_moved(self, _: Lines.Moved) -> None:
        if self._checkpoints:
            patch = await self._since()
            self._diff.show(
                lambda width: diff_lines(patch, width) if patch else wrapped("Nothing has changed.", width, "muted")
            )

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in ("choose", "diff") or bool(self._checkpoints)

    def action_choose(self) -> None:
        self.dismiss(self._checkpoints[self.body.cursor].id)

    async def action_diff(self) -> None:
        title = f"Since {short_id(self._checkpoints[self.body.cursor].id)}"
        self.app.push_screen(DiffScreen(title, await self._since()))
