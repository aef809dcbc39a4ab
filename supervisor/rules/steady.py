"""Output without what differs from one run to the next, though nothing changed."""

import re

_PASSING = re.compile(
    r"\d\d:\d\d[:\d.]*+|\d{4}-\d\d-\d\d\w*+"  # times and dates
    r"|(?<![\d.])\d[\d.]*+ ?(?:[mµn]?s|secs?|seconds?)\b"  # durations
    r"|\b0x[0-9a-f]++|\b[0-9a-f]{8,}+\b|\b\d{5,}+|\bpid[ =:]*+\d++"  # addresses, hashes, ports and seeds
    r"|(?:/tmp|/var/folders)/\S++",
    re.IGNORECASE,
)


def steady(text: str) -> str:
    return _PASSING.sub("_", text)
