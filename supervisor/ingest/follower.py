"""Follows the logs of this tree's active sessions."""

import os
import time
from pathlib import Path

import msgspec

from supervisor import agents
from supervisor.agents.directory import ACTIVE_FOR, SEARCH_EVERY, LogDirectory
from supervisor.agents.folders import modified
from supervisor.agents.source import Log, Source
from supervisor.errors import SupervisorError
from supervisor.events import AnyEvent
from supervisor.ingest.interleave import Feed, drain
from supervisor.ingest.whereabouts import InThisTree, Whereabouts
from supervisor.places import Places
from supervisor.records.codec import decode, encode

_WHEREABOUTS = "#whereabouts"  # after a log's name, among the positions


class Follower:
    def __init__(
        self, places: Places, named: Path | None, positions: dict[str, bytes], directory: LogDirectory | None = None
    ) -> None:
        self.directory = directory or LogDirectory(os.environ, places.root)
        self.named = Log(named) if named else None
        self.problems: dict[str, str] = {}
        self._places = places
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
        root = self._places.root
        return [(agent, str(path).removeprefix(f"{root}/")) for agent, path in self.directory.places(root)]

    def folders(self) -> list[Path]:
        """Where a change means that there may be something to read."""
        folders = [] if self.named else [*self.directory.folders(), *self.directory.folders_in(self._places.root)]
        return sorted({*folders, *(log.path.parent for log in self.logs if log.path.parent.is_dir())})

    def own_folders(self) -> list[Path]:
        """Those of them that a watcher of the directory's folders would miss."""
        logs = (log.path.parent for log in self.logs if not log.folders and log.path.parent.is_dir())
        return sorted({*self.directory.folders_in(self._places.root), *logs})

    def expect_news(self) -> None:
        """The directory has just been searched, so the next search need only ask it."""
        self._searched = 0.0

    def written_at(self) -> float:
        return max((_modified(log.path) for log in self.logs), default=0.0)

    def search(self, *, now: bool = False) -> None:
        if not now and time.monotonic() - self._searched < SEARCH_EVERY:
            return
        self._searched = time.monotonic()
        since = time.time() - ACTIVE_FOR
        if self.named:
            is_store = self.named.path.suffix == ".db" and self.named.path.exists()
            found = agents.logs_in(self.named.path) if is_store else [self.named, *agents.Companions().of(self.named)]
        else:
            self.directory.search(now=now)
            earlier = (log for log in self._earlier if _modified(log.path) > since)
            found = [*self.directory.logs_of(self._places), *earlier]
        wanted = {log.id: log for log in reversed(found)}
        for name, feed in list(self._feeds.items()):
            if name not in wanted and not feed.waiting and _modified(feed.source.log.path) < since:
                del self._feeds[name]
        for name, log in reversed(wanted.items()):
            if name not in self._feeds and self._failed.get(name) != _modified(log.path):
                self.problems.pop(name, None)
                self._feeds[name] = Feed(self._open(log))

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
        events, positions = drain(self._feeds.values(), most), {}
        for name in moved:
            if not (feed := self._feeds[name]).waiting:
                positions[name] = feed.source.position()
                if isinstance(feed.source, InThisTree):
                    positions[name + _WHEREABOUTS] = encode(feed.source.whereabouts)
        self._positions.update(positions)
        return events, positions

    def _open(self, log: Log) -> Source:
        source, stored = agents.open_log(log, self._positions.get(log.id)), self._positions.get(log.id + _WHEREABOUTS)
        if self.named or not (log.folders or stored):
            return source
        whereabouts = decode(stored, msgspec.json.Decoder(Whereabouts)) if stored else Whereabouts()
        return InThisTree(source, whereabouts, self._places.root, lambda root: self.directory.visited(log, root))


def _modified(path: str | Path) -> float:
    return modified(str(path)) or 0.0
