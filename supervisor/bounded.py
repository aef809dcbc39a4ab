"""Dictionaries that do not grow without end."""

from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")


def remember(items: dict[K, V], key: K, value: V, limit: int) -> None:
    """Store as the newest entry, and forget the oldest beyond the limit, so that memory stays flat."""
    items.pop(key, None)
    items[key] = value
    if len(items) > limit:
        del items[next(iter(items))]
