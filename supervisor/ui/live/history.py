"""The history: prompts, the agent's steps and the checkpoints, each with its diff."""

import asyncio
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from supervisor.rules.activity import MARKS, TONES, short_id
from supervisor.rules.state import AgentStep, Checkpoint, Words
from supervisor.text import count, listed, show_path
from supervisor.ui.diff import DiffScreen, diff_lines
from supervisor.ui.lines import Line, Span, keep_end, moment, rule, width_of, wrapped
from supervisor.ui.page import KeyBar, Page
from supervisor.ui.preview import Patch
from supervisor.ui.summary import gate_name
from supervisor.ui.widgets import Block, Lazy, Lines
from supervisor.workspace.outline import Entry, Outline


class RevertStep(NamedTuple):
    step: str


class Shown(NamedTuple):
    """What the lower half has for one row."""

    title: str
    snapshots: tuple[str, str] | None
    target: str = ""  # the id to restore


class HistoryScreen(Page[str | RevertStep]):
    """Its result is the id of the checkpoint or step to go back to, or else a step to take out."""

    DEFAULT_CSS = "HistoryScreen #body { height: auto; max-height: 45%; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "choose", "preview", id="choose", priority=True),
        Binding("x", "revert", "revert", id="revert-step"),
        Binding("d", "diff", "diff", id="diff"),
    ]

    def __init__(self, outline: Outline, last: str, patch: Patch) -> None:
        super().__init__("Checkpoints and steps", self._build, selectable=True)
        self._entries = outline.entries()
        self._outline, self._last, self._patch = outline, last, patch
        saved = [entry for entry in self._entries if not isinstance(entry, Words)]
        self._now = next((entry for entry in reversed(saved) if entry.tree == outline.tree), None)
        times = (entry.created if isinstance(entry, Checkpoint) else entry.at for entry in self._entries)
        self._time_width = max([5, *(len(moment(at)) for at in times)])
        self._about = Block(self._about_lines)
        self._diff = Lines()
        self._diff.can_focus = False

    def compose(self) -> ComposeResult:
        yield from (self.heading, self.body, self._about, self._diff, KeyBar())

    def on_mount(self) -> None:
        ids = ["" if isinstance(entry, Words) else entry.id for entry in self._entries]
        # Before the first layout this puts the row at the top, so what came after it is in view too.
        self.body.go_to(ids.index(self._last) if self._last and self._last in ids else len(ids))

    def _build(self, width: int) -> Sequence[Line]:
        if not self._entries:
            return wrapped("No checkpoints yet. `supervisor checkpoint` saves one.", width, "muted")
        return Lazy(self._entries, lambda entry: self._line(entry, width))

    def _line(self, entry: Entry, width: int) -> Line:
        if isinstance(entry, Words):
            number = next(n for n, prompt in enumerate(self._outline.prompts) if prompt is entry)
            again = sum(prompt.text == entry.text for prompt in self._outline.prompts[: number + 1])
            right = [(f" ×{again} ", "muted")] if again > 1 else []
            return Line([self._when(entry.at), ("› ", "accent bold"), (entry.text, "accent")], right)
        note = " now" if entry is self._now else " last" if entry.id == self._last else ""
        if isinstance(entry, AgentStep):
            return _step_line(entry, self._when(entry.at), note, width)
        return _checkpoint_line(entry, self._when(entry.created), note)

    def _when(self, at: float) -> Span:
        """Times line up under those that have a date."""
        return f" {moment(at):>{self._time_width}} ", "muted"

    def _shown(self) -> Shown:
        index = self.body.cursor
        entry = self._entries[index]
        if isinstance(entry, Checkpoint):
            return Shown(f"Since {short_id(entry.id)}", (entry.snapshot, self._outline.current), entry.id)
        if isinstance(entry, AgentStep):
            return Shown(entry.id, (entry.before, entry.after), entry.id)
        steps: list[AgentStep] = []
        for later in self._entries[index + 1 :]:
            if isinstance(later, Words):
                break
            steps += [later] if isinstance(later, AgentStep) else []
        if not steps:
            return Shown("No step followed", None)
        title = f"This prompt's {count(len(steps), 'step')}"
        return Shown(title, (steps[0].before, steps[-1].after), f"before-{steps[0].id}")

    def _about_lines(self, width: int) -> list[Line]:
        if not self._entries:
            return []
        entry, most = self._entries[self.body.cursor], 3 if self.app.size.height >= 20 else 1
        lines = [rule(self._shown().title)]
        if isinstance(entry, Words):
            lines += wrapped(entry.text, width, "accent", " › ")[:most]
        elif isinstance(entry, AgentStep):
            lines += wrapped(entry.words, width, "muted italic", " “ ")[:most] if entry.words else []
            lines += wrapped(entry.command, width, "muted", " $ ")[:most] if entry.command else []
            lines += [line for remark in _remarks(entry) for line in wrapped(remark, width, "warn")]
        return lines

    async def _patch_of(self, shown: Shown) -> str:
        return await asyncio.to_thread(self._patch, *shown.snapshots, ()) if shown.snapshots else ""

    @work(exclusive=True)
    async def on_lines_moved(self, _: Lines.Moved) -> None:
        if self._entries:
            self._about.show()
            self.refresh_bindings()
            patch = await self._patch_of(self._shown())
            nothing = "Nothing has changed." if isinstance(self._entries[self.body.cursor], Checkpoint) else ""
            self._diff.show(lambda width: diff_lines(patch, width) if patch else wrapped(nothing, width, "muted"))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "revert":
            entry = self._entries[self.body.cursor] if self._entries else None
            return isinstance(entry, AgentStep) and bool(entry.paths)
        return action not in ("choose", "diff") or bool(self._entries and self._shown().snapshots)

    def action_choose(self) -> None:
        self.dismiss(self._shown().target)

    def action_revert(self) -> None:
        self.dismiss(RevertStep(self._shown().target))

    async def action_diff(self) -> None:
        shown = self._shown()
        self.app.push_screen(DiffScreen(shown.title, await self._patch_of(shown)))


def _checkpoint_line(checkpoint: Checkpoint, when: Span, note: str) -> Line:
    names = "".join(f" {name}" for name in checkpoint.names if name not in checkpoint.id)
    right: list[Span] = []
    for kind, outcome in checkpoint.gates.items():
        right += [(f"{gate_name(kind)} ", "muted"), (f"{MARKS[outcome]} ", TONES[outcome])]
    label = [("◆ ", "muted"), (short_id(checkpoint.id) + names, "bold"), (note, "accent")]
    return Line([when, *label], right)


def _step_line(step: AgentStep, when: Span, note: str, width: int) -> Line:
    paths = (*step.paths, *step.copied)
    lead = [when, (f"  {'✎' if step.exact else '≈'} {step.id.removeprefix('step-').lstrip('0')} ", "muted")]
    right = [(f" {sign}{n}", tone) for sign, n, tone in (("+", step.added, "pass"), ("−", step.removed, "fail")) if n]
    more = f" +{count(len(paths) - 1, 'file')}" if len(paths) > 1 else ""
    room = width - width_of([*lead, *right, (more + note, "")]) - 2
    name = keep_end(show_path(paths[0]), max(room, 8))
    said = step.command or step.words
    rest = [(f"  {said}", "muted")] if said and room - width_of([(name, "")]) >= 10 else []
    return Line([*lead, (name, ""), (more, "muted"), (note, "accent"), *rest], [*right, (" ", "")])


def _remarks(step: AgentStep) -> list[str]:
    remarks = []
    if len(step.call_ids) > 1:
        remarks.append(f"{len(step.call_ids)} calls that cannot be told apart.")
    elif not step.exact:
        remarks.append("It may hold other edits than the agent's.")
    if step.copied:
        command = f"supervisor rollback before-{step.id} -- {show_path(step.copied[0])}"
        remarks.append(f"It changed {listed(step.copied)}, which git ignores. For the earlier copy: {command}")
    return remarks
