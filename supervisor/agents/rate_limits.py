"""Rate limits, for the agents that give only the provider's error message."""

import re

from supervisor.agents.reader import Reader
from supervisor.events import StateReported

_LIMIT = re.compile(r"\b429\b|rate.?limit|usage.?limit|too many requests|resource.exhausted|quota", re.IGNORECASE)


def is_rate_limit(message: str) -> bool:
    return _LIMIT.search(message[:2000]) is not None


def limited(reader: Reader, key: str, message: str) -> None:
    reader.out.append(
        StateReported(
            key=f"{key}:limited",
            at=reader.at,
            session=reader.session,
            state="limited",
            detail=message[:500],
            subagent=reader.subagent,
        )
    )
