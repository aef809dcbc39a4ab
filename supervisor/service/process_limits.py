"""Settings of the process that matter once it has many trees."""

import resource
from contextlib import suppress
from functools import cache

_MOST_FILES = 10_240  # macOS allows no more
_M_ARENA_MAX = -8


@cache
def make_room_for_many_trees() -> None:
    """Each keeps about a dozen files open, and has threads, to each of which glibc would give a heap of its own."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _MOST_FILES if hard == resource.RLIM_INFINITY else min(hard, _MOST_FILES)
    if 0 <= soft < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
    with suppress(ImportError, AttributeError, OSError):
        import ctypes

        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
