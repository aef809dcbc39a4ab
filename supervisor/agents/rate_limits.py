"""Whether an error from a model's provider is a rate limit, for the agents that give it only as text."""

import re

_LIMIT = re.compile(r"\b429\b|rate.?limit|usage.?limit|too many requests|resource.exhausted|quota", re.IGNORECASE)


def is_rate_limit(message: str) -> bool:
    return _LIMIT.search(message[:2000]) is not None
