"""A full screen with a title, a body and its keys. Most screens are one of these."""

from collections.abc import Sequence
from typing import Any, ClassVar, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import ModalScreen, Screen

from supervisor.ui.lines import Line, Span
from supervisor.ui.widgets import Block, Build, Lines, key_hints

T = TypeVar("T")


def hints_of(screen: Screen[Any]) -> list[tuple[str, str]]:
    """The keys that work now, as the person has bound them, in the order that the screen lists them."""
    shown = {active.binding.id: active.binding for active in reversed(screen.active_bindings.values())}
    ids = [
        binding.id
        for kind in type(screen).__mro__
        for binding in vars(kind).get("BINDINGS", ())
        if isinstance(binding, Binding) and binding.show
    ]
    return [(screen.app.get_key_display(shown[id]), shown[id].description) for id in dict.fromkeys(ids) if id in shown]


class KeyBar(Block):
    DEFAULT_CSS = "KeyBar { dock: bottom; }"

    def __init__(self, rows: int = 2) -> None:
        super().__init__(lambda width: key_hints(hints_of(self.screen), width, rows), ground="on-surface")

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.show())


class Page(ModalScreen[T | None]):
    DEFAULT_CSS = "Page { background: $background; } Page.column #body { max-width: 90; }"
    AUTO_FOCUS = "#body"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,q", "back", "back", id="back")]

    def __init__(
        self, title: str, build: Build = lambda _: (), *, selectable: bool = False, anchored: bool = False
    ) -> None:
        super().__init__()
        self.heading = Block(ground="on-surface")
        self.body = Lines(build, selectable=selectable, id="body")
        self.body.anchored = anchored
        self.set_heading(title)

    def set_heading(self, title: str, right: Sequence[Span] = ()) -> None:
        self.heading.show(lambda _: [Line([(f" {title}", "bold")], [*right, (" ", "")])])

    def compose(self) -> ComposeResult:
        yield self.heading
        yield self.body
        yield KeyBar()

    def action_back(self) -> None:
        self.dismiss(None)
