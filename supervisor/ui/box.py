"""Small dialogs over the pane: their frame, a yes-or-no question, and one typed line."""

from typing import ClassVar, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input

from supervisor.text import one_line
from supervisor.ui.lines import Line, wrapped
from supervisor.ui.page import hints_of
from supervisor.ui.widgets import Block, key_hints

T = TypeVar("T")
FULL_WIDTH = 110  # columns, up to which a box leaves no scraps of the pane beside it


class Box(ModalScreen[T | None]):
    DEFAULT_CSS = """
    Box { align: center middle; background: $background 55%; }
    Box:ansi { background: transparent; }
    Box > Vertical {
        width: 100%; max-width: 84; height: auto; max-height: 100%;
        background: $surface; border: round $warning; border-title-style: bold;
    }
    Box.narrow { align: center bottom; }
    Box.narrow > Vertical { max-width: 100%; }
    Box.urgent > Vertical { border: heavy $error; }
    Box Input, Box Input:focus { margin: 0 1; background: $panel; }
    """
    HEADER = ""

    def __init__(self) -> None:
        super().__init__()
        self.subtitle = ""
        self.content = Block(self.build, ground="on-surface")

    def build(self, width: int) -> list[Line]:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        self.set_class(self.app.size.width <= FULL_WIDTH, "narrow")
        with Vertical() as frame:
            frame.border_title = Content(
                f"{self.HEADER} · {one_line(self.subtitle, 60)}" if self.subtitle else self.HEADER
            )
            yield from self.contents()

    def contents(self) -> ComposeResult:
        yield self.content

    def on_mount(self) -> None:
        self.bindings_updated_signal.subscribe(self, lambda _: self.content.show())

    def on_resize(self) -> None:
        self.set_class(self.app.size.width <= FULL_WIDTH, "narrow")
        self.content.show()


class ConfirmBox(Box[bool]):
    HEADER = "Confirm"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "dismiss(True)", "yes", id="confirm"),
        Binding("n,escape", "dismiss(False)", "no", id="decline"),
    ]

    def __init__(self, question: str, detail: str = "", subtitle: str = "") -> None:
        super().__init__()
        self.subtitle = subtitle
        self._question, self._detail = question, detail

    def build(self, width: int) -> list[Line]:
        lines = [*wrapped(self._question, width, "bold"), *(wrapped(self._detail, width) if self._detail else ())]
        return [*lines[: self.app.size.height - 4], Line(), *key_hints(hints_of(self), width)]


class InputBox(Box[str]):
    ADVICE: ClassVar[str]
    VERB: ClassVar[str]  # what Enter does
    LONGEST: ClassVar[int]
    AUTO_FOCUS = "Input"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss(None)", "back")]

    def build(self, width: int) -> list[Line]:
        return wrapped(self.ADVICE, width, "muted")

    def contents(self) -> ComposeResult:
        yield self.content
        line = Input(max_length=self.LONGEST, compact=True)
        line.cursor_blink = False
        yield line
        yield Block(lambda width: key_hints([("⏎", self.VERB), ("esc", "back")], width), ground="on-surface")

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if event.value.strip():
            self.dismiss(event.value)


class TellBox(InputBox):
    HEADER = "Tell the agent"
    ADVICE = "One line. It is sent with the attempts so far, and starts the count afresh."
    VERB = "send"
    LONGEST = 2000
