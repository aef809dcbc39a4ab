"""Regular expressions that are compiled on first use: most are never needed, and start-up should be quick."""

import re
from typing import Any, cast


class _Lazy:
    def __init__(self, source: str, flags: int) -> None:
        self._source, self._flags = source, flags

    def __getattr__(self, name: str) -> Any:
        value = getattr(re.compile(self._source, self._flags), name)
        setattr(self, name, value)
        return value


def lazy(source: str, flags: int = 0) -> re.Pattern[str]:
    return cast("re.Pattern[str]", _Lazy(source, flags))


def pattern(source: str, flags: int = 0) -> re.Pattern[str]:
    """`^` and `$` match at every line."""
    return lazy(source, flags | re.MULTILINE)


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def phrases(text: str) -> tuple[str, ...]:
    return tuple(text.split("|"))
