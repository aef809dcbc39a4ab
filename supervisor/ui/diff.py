"""A unified diff, highlighted and wrapped, and the screen that shows one."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, ClassVar, NamedTuple

from textual.binding import Binding, BindingType

from supervisor.patches import Hunk, parse
from supervisor.text import plain
from supervisor.ui.lines import Line, Span, chop, keep_end, rule, text_line
from supervisor.ui.messages import OpenInEditor
from supervisor.ui.page import Page
from supervisor.ui.widgets import Lazy

LONGEST_LEXED = 400
_TOKENS = (
    ("Token.Comment", "muted italic"),
    ("Token.Keyword", "accent"),
    ("Token.Literal", "warn"),
    ("Token.Name.Function", "bold"),
)


class Piece(NamedTuple):
    kind: str  # "file", "hunk", "note", "+", "-" or " "
    path: str
    text: str
    start: int = 0
    end: int = 0


def pieces(patch: str, width: int) -> list[Piece]:
    found: list[Piece] = []
    for file in parse(plain(patch).expandtabs(4)):
        if file.path:
            found.append(Piece("file", file.path, file.path))
        found += [piece for remark in file.remarks for piece in _chopped("note", file.path, remark, width)]
        for hunk in file.hunks:
            if hunk.header:
                found.append(Piece("hunk", file.path, _place(hunk)))
            for line in hunk.lines:
                kind, text = (line[0], line[1:]) if line[:1] in ("+", "-", " ") else ("note", line)
                found += _chopped(kind, file.path, text, width)
    return found


def _place(hunk: Hunk) -> str:
    return "…" if hunk.new is None else f"line {hunk.new.start} {hunk.heading}".rstrip()


def _chopped(kind: str, path: str, text: str, width: int) -> Iterator[Piece]:
    start = 0
    for part in chop(text, width - 3):
        yield Piece(kind, path, text, start, start + len(part))
        start += len(part)


def diff_lines(patch: str, width: int, found: list[Piece] | None = None) -> Sequence[Line]:
    if not patch:
        return [text_line(" No changes. They show here as files are saved.", "muted")]
    return Lazy(pieces(patch, width) if found is None else found, lambda piece: _line(piece, width))


def _line(piece: Piece, width: int) -> Line:
    if piece.kind == "file":
        return rule(keep_end(piece.text, width - 4))
    if piece.kind == "hunk":
        return text_line(f" {piece.text}", "muted")
    if piece.kind == "note":
        return text_line(f"  {piece.text[piece.start : piece.end]}", "muted")
    spans, at = [], 0
    for text, style in _highlight(piece.path.rpartition("/")[2], piece.text):
        spans.append((text[max(piece.start - at, 0) : max(piece.end - at, 0)], style))
        at += len(text)
    tone = {"+": "pass", "-": "fail"}.get(piece.kind)
    sign = (f"{'·' if piece.start else piece.kind} ", f"{tone or 'muted'} bold")
    return Line([sign, *spans], ground=f"tint-{tone}" if tone else "")


@lru_cache(maxsize=512)
def _highlight(name: str, text: str) -> list[Span]:
    lexer = _lexer(name) if len(text) < LONGEST_LEXED else None
    if lexer is None:
        return [(text, "")]
    tokens = lexer.get_tokens_unprocessed(text + "\n")
    return [(value, next((s for kind, s in _TOKENS if str(token).startswith(kind)), "")) for _, token, value in tokens]


@lru_cache(maxsize=64)
def _lexer(name: str) -> Any:
    from pygments.lexers import get_lexer_by_name
    from pygments.util import ClassNotFound

    try:
        # Most endings are also a lexer's alias, and a search by file name is a hundred times slower.
        return get_lexer_by_name(name.rpartition(".")[2])
    except ClassNotFound:
        return None


class DiffScreen(Page[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("n", "file(1)", "next file", id="next-file"),
        Binding("N", "file(-1)", "previous file", show=False, id="previous-file"),
        Binding("o", "edit", "edit", id="edit"),
    ]

    def __init__(self, title: str, patch: str, root: str = "") -> None:
        super().__init__(title, self._build)
        self._patch, self._root = patch, root
        self._pieces: list[Piece] = []
        self._at = 0  # the file last jumped to, which a short diff cannot scroll to the top

    def _build(self, width: int) -> Sequence[Line]:
        self._pieces = pieces(self._patch, width)
        return diff_lines(self._patch, width, self._pieces)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in ("edit", "file") or bool(self._patch and (self._root or action == "file"))

    def _position(self) -> int:
        top = self.body.top
        return self._at if top <= self._at < top + self.body.size.height else top

    def action_file(self, direction: int) -> None:
        here = self._position()
        starts = [n for n, piece in enumerate(self._pieces) if piece.kind == "file" and (n - here) * direction > 0]
        if starts:
            self._at = starts[0 if direction > 0 else -1]
            self.body.go_to(self._at)

    def action_edit(self) -> None:
        self.post_message(OpenInEditor(self._root, self._pieces[min(self._position(), len(self._pieces) - 1)].path))
