"""Which tree was on disk at a given time. Logs lag behind edits, so the answer is often "not known"."""

import os
from collections import deque
from collections.abc import Callable

from msgspec import Struct

from supervisor.paths import bears_on_checks, invalidates_a_run
from supervisor.tree.types import Snapshot


class SeenTree(Struct):
    snapshot: Snapshot
    touched: dict[str, float]  # what differs from the moment before, and when each changed
    until: float  # the last time that the tree was seen like this
    usable: bool = True  # it is in the store, and no file that had changed was left unread


def changed_at(root: str, path: str) -> float:
    """A deletion shows in the time of the folder that it happened in."""
    full = os.path.join(root, path)
    while True:
        try:
            return os.lstat(full).st_ctime
        except OSError:
            if full == os.path.dirname(full):
                return 0.0
            full = os.path.dirname(full)


class TreeTimeline:
    def __init__(self) -> None:
        self._seen: deque[SeenTree] = deque(maxlen=100)
        self._since = 0.0

    def start(self, snapshot: Snapshot, now: float) -> None:
        self._seen.clear()
        self._seen.append(SeenTree(snapshot, {}, now))
        self._since = now

    def add(self, snapshot: Snapshot, touched: dict[str, float], now: float, *, whole: bool = True) -> None:
        if touched:
            self._seen.append(SeenTree(snapshot, touched, now, whole))
        elif whole:
            self._seen[-1].usable = True
            self._seen[-1].snapshot, self._seen[-1].until = snapshot, now

    def keep_only(self, is_stored: Callable[[str], bool]) -> None:
        for seen in self._seen:
            seen.usable = seen.usable and is_stored(seen.snapshot.id)

    def at(self, when: float, *, last_write: float, written_since: bool) -> Snapshot | None:
        """`last_write` is when the agent last wrote before then; `written_since`, whether it has written again."""
        if when < self._since:
            return None
        trees = list(self._seen)
        index = max((n for n, m in enumerate(trees) if any(at <= when for at in m.touched.values())), default=0)
        if any(at > when and bears_on_checks(path) for m in trees[: index + 1] for path, at in m.touched.items()):
            return None
        seen = trees[index]
        if not seen.usable:
            return None
        if seen is trees[-1]:
            return None if written_since else seen.snapshot
        # A later change to a file hides an earlier one, unless we looked in between.
        return seen.snapshot if seen.until >= last_write else None

    def edited_between(self, start: float, end: float) -> bool:
        return any(start < at <= end and invalidates_a_run(path) for m in self._seen for path, at in m.touched.items())
