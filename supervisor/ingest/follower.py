"""Finds the logs of this tree's active sessions and follows them."""

import os
import time
from pathlib import Path

from supervisor import agents
from supervisor.agents.source import Log
from supervisor.errors import SupervisorError
from supervisor.events import AnyEvent
from supervisor.ingest.interleave import Feed, drain

ACTIVE_FOR = 86400.0
SEARCH_EVERY = 1.0


class Follower:
    def __init__(self, root: str, named: Path | None, positions: dict[str, bytes]) -> None:
        self.finder = agents.Finder(Path(root), os.environ)
        self.named = Log(named) if named else None
        self.problems: dict[str, str] = {}
        self._root = root
        self._feeds: dict[str, Feed] = {}
        self._failed: dict[str, float] = {}  # such a log is tried again once it changes
        self._positions = positions
        self._searched = 0.0
        # A log that was once named by hand is followed for as long as it is active.
        self._earlier = [Log(Path(name)) for name in positions if _modified(name) > time.time() - ACTIVE_FOR]

    @property
    def logs(self) -> list[Log]:
        return [feed.source.log for feed in self._feeds.values()]

    @property
    def behind(self) -> int:
        """Bytes still to read, or at least 1 while events wait."""
        return sum(feed.source.behind or bool(feed.waiting) for feed in self._feeds.values())

    def places(self) -> list[tuple[str, str]]:
        if self.named:
            return [("--log", str(self.named.path))]
        return [(agent, str(path).removeprefix(f"{self._root}/")) for agent, path in self.finder.places()]

    def folders(self) -> list[Path]:
        """Where a change means that there may be something to read."""
        folders = [] if self.named else self.finder.folders()
        return sorted({*folders, *(log.path.parent for log in self.logs if log.path.parent.is_dir())})

    def written_at(self) -> float:
        return max((_modified(log.path) for log in self.logs), default=0.0)

    def search(self, *, now: bool = False) -> None:
        if not now and time.monotonic() - self._searched < SEARCH_EVERY:
            return
        self._searched = time.monotonic()
        since = time.time() - ACTIVE_FOR
        if self.named:
            is_store = self.named.path.suffix == ".db" and self.named.path.exists()
            found = agents.logs_in(self.named.path) if is_store else [self.named, *agents.companions(self.named)]
        else:
            found = [*self.finder.find(since), *(log for log in self._earlier if _modified(log.path) > since)]
        wanted = {log.id: log for log in reversed(found)}
        for name, feed in list(self._feeds.items()):
            if name not in wanted and not feed.waiting and _modified(feed.source.log.path) < since:
                del self._feeds[name]
        for name, log in reversed(wanted.items()):
            if name not in self._feeds and self._failed.get(name) != _modified(log.path):
                self.problems.pop(name, None)
                self._feeds[name] = Feed(agents.open_log(log, self._positions.get(name)))

    def read(self, most: int | None = None) -> tuple[list[AnyEvent], dict[str, bytes]]:
        """The next events, and the positions to store with them."""
        moved = []
        for name, feed in list(self._feeds.items()):
            try:
                feed.fill()
            except (SupervisorError, OSError) as error:
                self.problems[name], self._failed[name] = str(error), _modified(feed.source.log.path)
                del self._feeds[name]
            if feed.waiting:
                moved.append(name)
        events = drain(self._feeds.values(), most)
        positions = {name: self._feeds[name].source.position() for name in moved if not self._feeds[name].waiting}
        self._positions.update(positions)
        return events, positions


def _modified(path: str | Path) -> float:
    try:
        return os.stat(path).st_mtime
    except OSError:
        return 0.0
