"""Tells code from comments and strings, well enough for patterns to be trusted, in whole files and in hunks."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cache, cached_property

from supervisor.lazy_regex import lazy

# Each token runs to the end of its line or of the text when it is left open, so nothing is scanned twice.
_SLASHES = r"//[^\n]*+|/\*(?>[^*]++|\*(?!/))*+(?:\*/)?"
_DOUBLE = r'"(?>[^"\\\n]++|\\.)*+"?'
_SINGLE = r"'(?>[^'\\\n]++|\\.)*+'?"
_TRIPLE = r'"""(?>[^"\\]++|\\.|"(?!""))*+(?:""")?'
_TEMPLATE = r"`(?>[^`\\$]++|\\.|\$\{[^{}]{0,400}+\}|\$)*+`?"
_REGEX = (
    r"/(?:(?<=[(,=:!&|?\[~]/)|(?<=[(,=:!&|?>~n] /)|(?<=  /))(?![>=] )(?>[^/\\\n\[]|\\.|\[[^\]\n]{0,60}+\]){1,200}+/"
)
_HEREDOC = r"<<[~-]['\"]?(?P<tag>[A-Z_]{1,32}+)(?>[^\n]*+\n(?![ \t]*+(?P=tag)\b))*+[^\n]*+"
_RAW = r'r(?<!\wr)(?P<hashes>#{0,8})"(?>[^"]++|"(?!(?P=hashes)))*+(?:"(?P=hashes))?'
_GRAMMARS = {
    "python": (r"#[^\n]*+", _TRIPLE, _TRIPLE.replace('"', "'"), _DOUBLE, _SINGLE),
    "ruby": (
        r"#[^\n]*+|=(?<![^\n]=)begin\b(?>[^\n]*+\n(?!=end))*+[^\n]*+(?:\n=end)?",
        _HEREDOC,
        _DOUBLE,
        _SINGLE,
        _REGEX,
    ),
    "javascript": (_SLASHES, _DOUBLE, _SINGLE, _TEMPLATE, _REGEX),
    "go": (_SLASHES, _DOUBLE, _SINGLE, r"`[^`]*+`?"),
    "rust": (_SLASHES, _RAW, r'"(?>[^"\\]++|\\.)*+"?', r"'(?:[^'\\\n]|\\[^\n][^'\n]{0,8})'"),
    "java": (_SLASHES, _TRIPLE, _DOUBLE, _SINGLE),
}
_WORD = lazy(r"\w+|[^\s\w,;()]")
_STOP = lazy(r"[()\[\]{};]|\n(?![ \t]*+\.)")
_ITEM = lazy(r"[(\[{,]")
_LONGEST_STATEMENT = 2000


@cache
def _grammar(language: str) -> re.Pattern[str]:
    comment, *strings = _GRAMMARS[language]
    return re.compile(rf"(?=[#/\"'`<=r])(?:(?P<comment>{comment})|{'|'.join(strings)})", re.DOTALL)


def _blank(text: str) -> str:
    return "\n".join([" " * len(line) for line in text.split("\n")]) if "\n" in text else " " * len(text)


def words(code: str) -> list[str]:
    """Its tokens, without what a formatter changes: spacing, separators, parentheses and the kind of quote."""
    return _WORD.findall(code.replace("'", '"'))


class Code:
    """Views of one text. All have the same length, so a position means the same in each."""

    def __init__(self, text: str, language: str) -> None:
        self.text = text
        self.language = language
        self.comments: list[tuple[int, str]] = []
        self.strings: list[str] = []
        uncommented, bare = [], []
        done = 0
        for match in _grammar(language).finditer(text):
            token, between = match[0], text[done : match.start()]
            done = match.end()
            if match["comment"]:
                self.comments.append((match.start(), token))
                token = hollow = _blank(token)
            elif token[0] == "'" and token[-1] != "'" and language == "javascript":
                hollow = token  # an apostrophe in JSX
            else:
                self.strings.append(token)
                hollow = token if len(token) < 2 else f'"{_blank(token[1:-1])}' + ("\n" if token[-1] == "\n" else '"')
            uncommented += [between, token]
            bare += [between, hollow]
        self.uncommented = "".join([*uncommented, text[done:]])
        self.bare = "".join([*bare, text[done:]])  # no comments, and every string an empty pair of double quotes

    def line(self, position: int) -> int:
        return bisect_right(self._line_starts, position)

    def position(self, line: int) -> int:
        return self._line_starts[min(line, len(self._line_starts)) - 1]

    def line_start(self, position: int) -> int:
        return self._line_starts[self.line(position) - 1]

    def line_end(self, position: int) -> int:
        line = self.line(position)
        return self._line_starts[line] - 1 if line < len(self._line_starts) else len(self.text)

    def closing(self, position: int) -> int:
        """Just past the bracket that closes the one here, or else the end of its indented block."""
        return self._brackets.get(position) or self.block_end(position)

    def statement_end(self, position: int) -> int:
        """The end of this line, or of a later one if a bracket opened here runs on."""
        limit = min(position + _LONGEST_STATEMENT, len(self.text))
        while stop := _STOP.search(self.bare, position, limit):
            if stop[0] in ";\n)]}":
                return stop.start()
            if stop.start() not in self._brackets:
                return min(self.block_end(stop.start()), limit)
            position = self._brackets[stop.start()]
        return limit

    def statements(self, starts: Iterable[int]) -> Iterator[tuple[int, int]]:
        """Where each starts and ends. One inside another is part of it."""
        end = 0
        for start in starts:
            if start >= end:
                end = self.statement_end(start)
                yield start, end

    def count_items(self, position: int) -> int:
        """In the list that opens here."""
        end = self.closing(position) - 1
        commas, position = 0, position + 1
        while mark := _ITEM.search(self.bare, position, end):
            commas += mark[0] == ","
            position = mark.end() if mark[0] == "," else max(self.closing(mark.start()), mark.end())
        none_after_last_comma = self.bare[max(end - 200, 0) : end].rstrip().endswith((",", "["))
        return commas if none_after_last_comma else commas + 1

    def block_end(self, position: int) -> int:
        """The end of this line and of the lines indented under it."""
        return self._blocks.get(self.line_start(position), len(self.text))

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    @cached_property
    def _brackets(self) -> dict[int, int]:
        ends = {}
        opened: dict[str, list[int]] = {"(": [], "[": [], "{": []}
        closes = {")": opened["("], "]": opened["["], "}": opened["{"]}
        for match in re.finditer(r"[()\[\]{}]", self.bare):
            if match[0] in opened:
                opened[match[0]].append(match.start())
            elif closes[match[0]]:
                ends[closes[match[0]].pop()] = match.end()
        return ends

    @cached_property
    def _blocks(self) -> dict[int, int]:
        ends = {}
        opened: list[tuple[int, int]] = []
        for match in re.finditer(r'^[ \t]*+(?=[^\s)\]}"])', self.bare, re.MULTILINE):
            while opened and opened[-1][0] >= len(match[0]):
                ends[opened.pop()[1]] = match.start()
            opened.append((len(match[0]), match.start()))
        return ends
