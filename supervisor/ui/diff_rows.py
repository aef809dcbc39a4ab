"""A diff, laid out as the rows of a screen. A row gets its colours only when it is drawn."""

from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from supervisor.patches import FilePatch, PatchHunk
from supervisor.text import show_path
from supervisor.ui.code_spans import changed_words, highlighted, marked
from supervisor.ui.lines import Line, Span, chop, keep_end, rule, text_line

TONES = {"+": "pass", "-": "fail"}
_FATES = {"add": "new", "delete": "deleted"}


class DiffRow(NamedTuple):
    kind: Literal["file", "gap", "note", "+", "-", " "]
    file: int
    stop: int = -1  # the change that it belongs to, if any
    text: str = ""  # the whole line, of which it shows `start` to `end`
    start: int = 0
    end: int = 0
    number: int = 0  # in the new file, or in the old for a removed line; 0 if it is not known
    nth: int = 0  # among its change's removed lines, or its added ones


class Stop(NamedTuple):
    """One change to move to: a run of changed lines, or a remark on a whole file."""

    file: int
    place: int  # among the file's changes
    row: int
    removed: list[str]
    added: list[str]


class Layout:
    """Of the files in `folded`, only the title shows."""

    def __init__(self, files: Sequence[FilePatch], width: int, folded: Collection[int] = ()) -> None:
        self.files, self.width = files, width
        self.rows: list[DiffRow] = []
        self.stops: list[Stop] = []
        self.starts: list[int] = []  # the row at which each file begins
        last = max((side.stop - 1 for f in files for h in f.hunks for side in (h.old, h.new) if side), default=0)
        self._digits = len(str(last)) if last else 0
        self._room = width - 4 - (self._digits + 1 if last else 0)
        self._sizes: dict[int, list[Span]] = {}
        for number, file in enumerate(files):
            self.starts.append(len(self.rows))
            if file.path:
                self.rows.append(DiffRow("file", number))
            if number not in folded:
                self._add_file(number, file)

    def _add_file(self, number: int, file: FilePatch) -> None:
        for remark in file.remarks:
            self._add("note", number, self._new_stop(number), remark)
        for hunk in file.hunks:
            if hunk.header and (hunk.heading or hunk is not file.hunks[0]):
                self.rows.append(DiffRow("gap", number, text=hunk.heading))
            self._add_hunk(number, hunk)

    def _add_hunk(self, file: int, hunk: PatchHunk) -> None:
        step = 0 if hunk.old is None or hunk.new is None else 1  # with no numbers, they stay 0
        old, new = (side.start if side is not None else 0 for side in (hunk.old, hunk.new))
        stop = -1
        for line in hunk.lines:
            mark, text = line[:1], line[1:]
            if mark == " ":
                self._add(" ", file, stop := -1, text, new)
                old, new = old + step, new + step
            elif mark not in TONES:
                self._add("note", file, stop, line)
            else:
                stop = self._new_stop(file) if stop < 0 else stop
                side = self.stops[stop].added if mark == "+" else self.stops[stop].removed
                self._add("+" if mark == "+" else "-", file, stop, text, new if mark == "+" else old, len(side))
                side.append(text)
                old, new = (old, new + step) if mark == "+" else (old + step, new)

    def _new_stop(self, file: int) -> int:
        place = self.stops[-1].place + 1 if self.stops and self.stops[-1].file == file else 0
        self.stops.append(Stop(file, place, len(self.rows), [], []))
        return len(self.stops) - 1

    def _add(
        self, kind: Literal["note", "+", "-", " "], file: int, stop: int, text: str, number: int = 0, index: int = 0
    ) -> None:
        parts, start = [text], 0
        if len(text) > self._room or not text.isascii():
            first = chop(text[: self._room * 2], self._room)[0]
            parts = [first, *(chop(text[len(first) :], self._room - self._hang(text)) if first != text else ())]
        for part in parts:
            self.rows.append(DiffRow(kind, file, stop, text, start, start + len(part), number, index))
            start += len(part)

    def _hang(self, text: str) -> int:
        """The rest of a wrapped line is indented like its start, so that the shape of the code still shows."""
        return min(len(text[:40]) - len(text[:40].lstrip(" ")), max(self._room, 0) // 3)

    def title(self, number: int, badge: Sequence[Span] = ()) -> Line:
        file = self.files[number]
        if number not in self._sizes:
            marks = [line[:1] for hunk in file.hunks for line in hunk.lines]
            parts = [
                (_FATES.get(file.kind, ""), "muted"),
                (f"+{marks.count('+')}" if "+" in marks else "", "pass"),
                (f"−{marks.count('-')}" if "-" in marks else "", "fail"),
            ]
            self._sizes[number] = [span for part in parts if part[0] for span in ((" ", ""), part)][1:]
        right = badge or self._sizes[number]
        room = self.width - 7 - sum(len(text) for text, _ in right)
        return rule(keep_end(show_path(file.path), max(room, 8)), right)

    def line(self, row: DiffRow, *, chosen: bool = False, kept: bool = False) -> Line:
        """A `kept` change is one that will not be made."""
        if row.kind == "file":
            return self.title(row.file)
        edge = ("▌", "accent") if chosen else (" ", "")
        if row.kind == "gap":
            return text_line(f" {'…':>{self._digits}} {row.text}", "muted")
        number = str(row.number) if row.number and not row.start else ""
        gutter = f"{number:>{self._digits}} " if self._digits else ""
        space = " " * (1 + (self._hang(row.text) if row.start else 0))
        if kept:
            label = [(" keep ", "accent bold")] if row is self.rows[self.stops[row.stop].row] else []
            sign = {"+": "×", "-": " "}.get(row.kind, " ")
            style = "muted strike" if row.kind == "+" else "muted"
            return Line([edge, (f"{gutter}{sign}{space}", "muted"), (row.text[row.start : row.end], style)], label)
        if row.kind == "note":
            return Line([edge, (f"{gutter}{row.text[row.start : row.end]}", "muted")])
        tone, spans = TONES.get(row.kind), highlighted(self.files[row.file].path, row.text)
        words: Sequence[range] = ()
        if tone:
            stop = self.stops[row.stop]
            words = changed_words(stop.removed, stop.added, row.nth, row.kind == "+")
        sign = f"{'·' if row.start else row.kind}{space}"
        text = marked(spans, range(row.start, row.end), words, f"mark-{tone}")
        lead = [edge, (gutter, tone or "muted"), (sign, f"{tone or 'muted'} bold")]
        return Line([*lead, *text], ground=f"tint-{tone}" if tone else "")
