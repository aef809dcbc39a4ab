"""Fingerprints of text: short numbers that say whether two texts are about one thing, and keep none of the words."""

import re
from zlib import crc32

from supervisor.rules.signs.language import fold
from supervisor.rules.signs.phrases import common_words

SKETCH = 48
FAIR_SAMPLE = 5
Sketch = tuple[int, ...]

# What differs from run to run: folders, addresses, and any word with a digit in it.
_VARYING = r"(?<!\S)\S*[/\\]|(?<![a-z0-9])[a-z]*[0-9][a-z0-9]*"
_UNSPACED = "\u30a0-\u30ff\u4e00-\u9fff\uac00-\ud7a3"


def _steady(text: str) -> str:
    return re.sub(_VARYING, " ", fold(text.lower()))


def _number(text: str) -> int:
    return crc32(text.encode(errors="replace"))


def of_line(line: str, least_words: int) -> int:
    """Equal for two lines that differ only in what varies. 0 for a line that says too little."""
    words = re.findall(r"[^\W\d]{2,}", _steady(line))
    return _number(" ".join(words)) if len(words) >= least_words else 0


def sketch(text: str) -> Sketch:
    """The lowest hashes of its words, which are a fair sample of them."""
    text, common = _steady(text), common_words()
    words = {word[:6].rstrip("s") for word in re.findall(r"[a-zа-я_]{4,}", text) if word not in common}
    for run in re.findall(f"[{_UNSPACED}]{{2,}}", text):
        words.update(run[at : at + 2] for at in range(len(run) - 1))
    return tuple(sorted(map(_number, words))[:SKETCH])


def resemblance(one: Sketch, other: Sketch) -> float:
    """About what share of all their words two texts both have."""
    sample, both = sorted({*one, *other})[:SKETCH], set(one) & set(other)
    return len(both.intersection(sample)) / len(sample) if sample else 0.0


def inclusion(one: Sketch, other: Sketch) -> float:
    """About what share of the shorter text's words the longer has too: people paste less of an output each time."""
    top = min((sketch[-1] for sketch in (one, other) if len(sketch) == SKETCH), default=2**32)
    first, second = ({number for number in sketch if number <= top} for sketch in (one, other))
    least = min(len(first), len(second))
    return len(first & second) / least if least >= FAIR_SAMPLE else 0.0
