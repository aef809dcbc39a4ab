"""Output without what differs from one run to the next, though nothing changed."""

import re
from functools import lru_cache

from supervisor.lazy_regex import lazy

LONGEST_KEPT = 300  # characters
_PASSING = lazy(
    r"(?=[\d/]|\b[a-fp])(?:"  # only so that most places are passed over at once
    r"\d\d:\d\d[:\d.]*+|\d{4}-\d\d-\d\d\w*+"  # times and dates
    r"|(?<![\d.])\d[\d.]*+ ?(?:[mµn]?s|secs?|seconds?)\b"  # durations
    r"|\b0x[0-9a-f]++|\b[0-9a-f]{8,}+\b|\b\d{5,}+|\bpid[ =:]*+\d++"  # addresses, hashes, ports and seeds
    r"|(?:/tmp|/var/folders)/\S++)",
    re.IGNORECASE,
)


def steady(text: str) -> str:
    return "\n".join(
        [_line(line) if len(line) <= LONGEST_KEPT else _PASSING.sub("_", line) for line in text.split("\n")]
    )


@lru_cache(maxsize=8192)  # a check that is run again prints much the same lines
def _line(line: str) -> str:
    return _PASSING.sub("_", line)
