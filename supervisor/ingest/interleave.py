"""Several logs read as one, in the order of their times."""

from collections import deque
from collections.abc import Iterable, Iterator

from supervisor.agents.source import Source
from supervisor.events import AnyEvent


class Feed:
    """A source, and the events read from it that wait for the other sources to catch up."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.waiting: deque[tuple[float, AnyEvent]] = deque()
        self.clock = 0.0  # never goes back: within one log, the file's order decides

    def fill(self, final: bool = False) -> None:
        if not self.waiting:
            for event in self.source.read(final):
                self.clock = max(self.clock, event.at)
                self.waiting.append((self.clock, event))


def drain(feeds: Iterable[Feed], most: int | None = None) -> list[AnyEvent]:
    """The waiting events that nothing still unread can come before."""
    feeds = list(feeds)
    horizon = min((feed.clock for feed in feeds if feed.source.behind), default=float("inf"))
    ready = [(clock, feed) for feed in feeds for clock, _ in feed.waiting if clock <= horizon]
    ready.sort(key=lambda pair: pair[0])
    return [feed.waiting.popleft()[1] for _, feed in ready[:most]]


def read_to_end(sources: Iterable[Source]) -> Iterator[list[AnyEvent]]:
    """Finished logs, in batches."""
    feeds = [Feed(source) for source in sources]
    while len(feeds) == 1:
        yield feeds[0].source.read(final=True)
        if not feeds[0].source.behind:
            return
    while True:
        for feed in feeds:
            feed.fill(final=True)
        yield drain(feeds)
        if not any(feed.waiting or feed.source.behind for feed in feeds):
            return
