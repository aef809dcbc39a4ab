"""Rate limits, for the agents that give only the provider's error message."""

import re

from supervisor.lazy_regex import lazy

_INNER = lazy(r'"message": ?"([^"]{1,500})"')
_LIMIT = lazy(r"\b429\b|rate.?limit|usage.?limit|too many requests|resource.exhausted|quota", re.IGNORECASE)


def is_rate_limit(message: str) -> bool:
    return _LIMIT.search(message[:2000]) is not None


def in_words(message: str) -> str:
    """Without the JSON that a provider wraps it in."""
    inner = _INNER.search(message[:2000])
    return inner[1] if inner else message[:500]
