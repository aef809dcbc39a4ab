"""Near matches: the terms that index a pattern, and how alike two patterns are."""

import zlib

from supervisor.lazy_regex import lazy
from supervisor.memory.model import Pattern

THRESHOLD = 82.0
MIN_WORDS, MAX_WORDS = 3, 20
RUNS = (1, 2, 5)
_WORD = lazy(r"\w+")


def gist(pattern: Pattern) -> str:
    """The words that say what went wrong. Empty where they say too little: all failed assertions read alike."""
    if not pattern.failure:
        return _words(pattern.signature) or _words(f"{pattern.signature} {pattern.message}")
    return "" if pattern.how.startswith("AssertionError") else _words(pattern.message)


def terms(text: str) -> set[int]:
    """Words, and runs of them: a run is rare even where every word is common."""
    words = text.split()
    runs = (words[start : start + length] for length in RUNS for start in range(len(words) - length + 1))
    return {zlib.crc32(" ".join(run).encode()) for run in runs}


def indexed_terms(pattern: Pattern) -> set[int]:
    return terms(gist(pattern)) | terms(_words(pattern.signature))


def likeness(wanted: Pattern, known: Pattern) -> float:
    from rapidfuzz.fuzz import ratio

    # The ids of two tests in one file are alike, though their failures are not. An agent's report may quote an id.
    texts = [gist(known)] if wanted.failure else [gist(known), _words(known.signature)]
    own = gist(wanted)
    return max((ratio(own, text) for text in texts if own and text), default=0.0)


def _words(text: str) -> str:
    words = [word for word in _WORD.findall(text[:1000].lower()) if not word[0].isdigit()][:MAX_WORDS]
    return " ".join(words) if len(set(words)) >= MIN_WORDS else ""
