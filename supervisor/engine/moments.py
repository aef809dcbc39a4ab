"""Which tree was on disk at a given time. Logs lag behind edits, so the answer is often "not known"."""

import os
from collections import deque
from dataclasses import dataclass

from supervisor.analysis.paths import is_source
from supervisor.rules.ownership import is_artefact
from supervisor.tree.types import Snapshot


@dataclass
class Moment:
    snapshot: Snapshot
    touched: dict[str, float]  # what differs from the moment before, and when each changed
    until: float  # the last time that the tree was seen like this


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


class Moments:
    def __init__(self) -> None:
        self._moments: deque[Moment] = deque(maxlen=100)
        self._since = 0.0

    def start(self, snapshot: Snapshot, now: float) -> None:
        self._moments.clear()
        self._moments.append(Moment(snapshot, {}, now))
        self._since = now

    def add(self, snapshot: Snapshot, touched: dict[str, float], now: float) -> None:
        if touched:
            self._moments.append(Moment(snapshot, touched, now))
        else:
            self._moments[-1].snapshot, self._moments[-1].until = snapshot, now

    def at(self, when: float, *, last_write: float, written_since: bool) -> Snapshot | None:
        """`last_write` is when the agent last wrote before then; `written_since`, whether it has written again."""
        if when < self._since:
            return None
        moments = list(self._moments)
        index = max((n for n, m in enumerate(moments) if any(at <= when for at in m.touched.values())), default=0)
        if any(at > when and bears_on_checks(path) for m in moments[: index + 1] for path, at in m.touched.items()):
            return None
        moment = moments[index]
        if moment is moments[-1]:
            return None if written_since else moment.snapshot
        # A later change to a file hides an earlier one, unless we looked in between.
        return moment.snapshot if moment.until >= last_write else None

    def edited_between(self, start: float, end: float) -> bool:
        return any(start < at <= end and bears_on_checks(path) for m in self._moments for path, at in m.touched.items())


def bears_on_checks(path: str) -> bool:
    return is_source(path) and not is_artefact(path)
