"""A review as Markdown that can be pasted into a pull request."""

import html
import os
import re
from collections.abc import Iterable, Iterator

from supervisor.outgoing import shareable
from supervisor.review import wording
from supervisor.review.report_model import Review, Totals
from supervisor.review.wording import Entry, Part, Quote
from supervisor.text import count, head, one_line

LONGEST = 60_000  # characters; GitHub refuses a description of more than 65,536
OPEN_LINES = 30  # a longer list of tasks is folded
LONGEST_LIST = 8000  # characters
_MARKUP = re.compile(r"[\\`*_\[\]#|!~$]")
# GitHub finds mentions, references, links and emoji after it has removed backslashes. Only code is left alone.
_LIVE = re.compile(
    r"`([^`]+)`|((?<![^\s`])[^\s`]*?(?:@\w|#\d|\bGH-\d|://|\bwww\.|:[a-z0-9_+-]+:)[^\s`]*)", re.IGNORECASE
)
_HOME = re.compile(
    r"(?:/mnt/\w|/var|/export)?/(?:home|Users)/[^/\s'\"`:;,)]+|(?<![\w.~/-])/root\b|\b[A-Za-z]:\\+Users\\+[^\\\s'\"`]+"
    r"|(?<![\w-])-(?:home|Users)-[^-/\s]+"  # as Claude Code spells a folder in a file's name
)


def as_markdown(review: Review) -> Iterator[str]:
    page = _Page(review.folder)
    lines = ["## Agent session", "", f"**{page.words(wording.verdict(review))}**", ""]
    lines += [" · ".join(wording.summary(review))]
    for title, entries in wording.overview(review):
        more = [page.item(entry) for entry in entries if entry.extra]
        lines += ["", f"### {title}", "", *(page.item(entry) for entry in entries if not entry.extra)]
        lines += _folded(f"{len(more):,} more", _cut(more))
    files = [page.item(wording.file_entry(file)) for file in wording.all_files(review)]
    end = _folded(count(len(files), "file"), _cut(files))
    for title, entries in wording.evidence(review):
        end += _folded(title, _cut([page.item(entry) for entry in entries]))
    figures = [f"{name}: {value}" for name, value in wording.figures(Totals().add(review))]
    end += ["", *(["; ".join(figures).replace("pass@1", "`pass@1`"), ""] if figures else [])]
    end += [f"<sub>{page.text(wording.facts(review))}</sub>"]
    yield from (*lines, *_tasks(review, page, LONGEST - _length([*lines, *end])), *end)


def totals_as_markdown(totals: Totals) -> Iterator[str]:
    yield from ("## Totals", "", wording.total(totals), "")
    yield from (f"- `{name}`: {value}" for name, value in wording.figures(totals))


def _tasks(review: Review, page: "_Page", room: int) -> list[str]:
    tasks = wording.tasks(review)
    short = [[page.item(entry) for entry in task] for task in tasks]
    lines = _within(short, room - 500)
    if len(lines) > OPEN_LINES:
        # What went wrong stays in sight.
        alarming = [n for n, task in enumerate(tasks) if any(entry.mark in ("▲", "«", "✗") for entry in task)]
        shown = _within([short[number] for number in alarming], min(room // 8, 3000))
        lines = [*shown, *_folded(f"All {count(len(tasks), 'task')}", _within(short, room - _length(shown) - 500))]
    return ["", "### Tasks", *([""] if lines[0] else []), *lines] if lines else []


def _within(tasks: list[list[str]], room: int) -> list[str]:
    lines: list[str] = []
    for number, task in enumerate(tasks):
        if (room := room - _length(task)) < 0:
            return [*lines, f"- and {len(tasks) - number:,} more"]
        lines += task
    return lines


def _cut(lines: list[str]) -> list[str]:
    return _within([[line] for line in lines], LONGEST_LIST)


def _length(lines: list[str]) -> int:
    return sum(len(line) + 1 for line in lines)


def _folded(title: str, lines: list[str]) -> list[str]:
    return ["", f"<details><summary>{title}</summary>", "", *lines, "", "</details>"] if lines else []


class _Page:
    """Makes a log's text safe to publish. `folder` is where the session worked."""

    def __init__(self, folder: str) -> None:
        home = os.path.expanduser("~")
        own = [(folder.rstrip("/") + "/", ""), (folder.rstrip("/"), "."), (home.rstrip("/"), "~")]
        self._folders = [
            (re.compile(rf"(?<![\w.~-]){re.escape(path)}" + ("" if path.endswith("/") else r"(?![\w-])")), short)
            for path, short in own
            if len(path) > 2
        ]

    def item(self, entry: Entry) -> str:
        return f"{'  ' * entry.depth}- {self.words(entry)}"

    def words(self, entry: Entry) -> str:
        return f"{entry.mark} {self.text(entry.parts)}".lstrip()

    def text(self, parts: Iterable[Part]) -> str:
        return "".join(part if isinstance(part, str) else self._quoted(part) for part in parts)

    def _quoted(self, quote: Quote) -> str:
        """Masked before it is cut, since half a secret is not recognised."""
        text = shareable(head(quote.text, 20_000))
        for pattern, short in self._folders:
            text = pattern.sub(short, text)
        line = one_line(_HOME.sub("~", text), quote.limit)
        if quote.code:
            return _code(line)
        pieces = _LIVE.split(line)
        made = [_escaped(pieces[0])]
        for written, live, after in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
            # Two spans that touch would read as one.
            made += [" " if len(made) > 1 and not made[-1] else "", _code(written or live), _escaped(after)]
        return "".join(made)


def _escaped(text: str) -> str:
    return html.escape(_MARKUP.sub(r"\\\g<0>", text), quote=False)


def _code(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if len(fence) > 1 else f"`{text}`" if text else ""
