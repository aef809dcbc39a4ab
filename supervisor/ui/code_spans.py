"""The styles within one line of a diff: its syntax, and the words that changed."""

import re
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import cache, lru_cache
from itertools import accumulate, groupby, pairwise
from typing import Any

from supervisor.ui.lines import Span

LONGEST_LEXED = 400
_TOKENS = (
    ("Token.Comment", "muted italic"),
    ("Token.Keyword", "accent"),
    ("Token.Literal", "warn"),
    ("Token.Name.Function", "bold"),
)
_WORD = re.compile(r"\w+|\s+|.")
_MOST_WORDS = 300
_ALIKE = 0.4  # the share of two lines that must be equal. Below it, marks would cover nearly all of both
_NEAR = 4  # lines, within which a line's counterpart is looked for

Words = tuple[range, ...]


def highlighted(path: str, text: str) -> list[Span]:
    return _highlight(path.rpartition("/")[2], text)


def changed_words(removed: Sequence[str], added: Sequence[str], index: int, is_added: bool) -> Words:
    """Where one line of a change differs from the line most like it on the other side."""
    own, others = (added, removed) if is_added else (removed, added)
    reach = 0 if len(own) == len(others) else _NEAR
    best, words = _ALIKE, Words()
    for other in others[max(index - reach, 0) : index + reach + 1]:
        share, old, new = _compared(other, own[index]) if is_added else _compared(own[index], other)
        if share > best:
            best, words = share, new if is_added else old
    return words


def marked(spans: Sequence[Span], shown: range, words: Sequence[range], style: str) -> list[Span]:
    """The `shown` part of a line's spans, with `style` added to the words."""
    edges = [edge for word in words for edge in (word.start, word.stop)]
    result, at = [], 0
    for text, own in spans:
        start, stop = max(at, shown.start), min(at + len(text), shown.stop)
        for left, right in pairwise([start, *(edge for edge in edges if start < edge < stop), stop]):
            if left < right:
                inside = any(left in word for word in words)
                result.append((text[left - at : right - at], f"{own} {style}" if inside else own))
        at += len(text)
    return result


@lru_cache(maxsize=1024)
def _compared(old: str, new: str) -> tuple[float, Words, Words]:
    if len(old) + len(new) > 20 * _MOST_WORDS:
        return 0, (), ()
    a, b = _WORD.findall(old), _WORD.findall(new)
    if len(a) + len(b) > 2 * _MOST_WORDS:
        return 0, (), ()
    size = len("".join((old + new).split()))
    # Lining the words up is slow, and most pairs share too few of them in any order.
    if 2 * sum(len(word.strip()) * n for word, n in (Counter(a) & Counter(b)).items()) < _ALIKE * size:
        return 0, (), ()
    at_a, at_b = ([0, *accumulate(map(len, words))] for words in (a, b))
    gone, come, equal = list[range](), list[range](), 0
    for tag, i, i_end, j, j_end in SequenceMatcher(None, a, b, autojunk=False).get_opcodes():
        if tag == "equal":
            equal += len("".join(old[at_a[i] : at_a[i_end]].split()))
        else:
            _join(gone, range(at_a[i], at_a[i_end]), old)
            _join(come, range(at_b[j], at_b[j_end]), new)
    return 2 * equal / size if size else 1, tuple(gone), tuple(come)


def _join(words: list[range], word: range, text: str) -> None:
    """Words with only a space between them are one mark."""
    if word and words and text[words[-1].stop : word.start].isspace():
        words[-1] = range(words[-1].start, word.stop)
    elif word:
        words.append(word)


@lru_cache(maxsize=512)
def _highlight(name: str, text: str) -> list[Span]:
    lexer = _lexer(name) if len(text) < LONGEST_LEXED else None
    if lexer is None:
        return [(text, "")]
    tokens = lexer.get_tokens_unprocessed(text + "\n")
    runs = groupby(tokens, lambda token: _style_of(token[1]))
    return [("".join(value for _, _, value in run), style) for style, run in runs]


@cache
def _style_of(token: object) -> str:
    return next((style for kind, style in _TOKENS if str(token).startswith(kind)), "")


@lru_cache(maxsize=64)
def _lexer(name: str) -> Any:
    from pygments.lexers import get_lexer_by_name
    from pygments.util import ClassNotFound

    try:
        # Most endings are also a lexer's alias, and a search by file name is a hundred times slower.
        return get_lexer_by_name(name.rpartition(".")[2])
    except ClassNotFound:
        return None
