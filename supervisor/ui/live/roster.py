"""The trees that the live view knows, and all their sessions."""

import threading
import time
from collections.abc import Callable

from supervisor.places import Places
from supervisor.rules.standing import Standing, most_in_need_first
from supervisor.service.client import Client, Subscriber
from supervisor.ui.live.link import EngineLink
from supervisor.workspace.frame import Frame


class Roster:
    """The engines' threads fill it. `on_news` is called on those, and not again until `take_news` has been."""

    def __init__(self, new_link: Callable[[Client], EngineLink], on_news: Callable[[], object]) -> None:
        self.problems: dict[str, str] = {}
        self._new_link, self._on_news = new_link, on_news
        self._links: list[EngineLink] = []
        self._unclaimed: list[EngineLink] = []  # their trees have not come yet
        self._before: dict[EngineLink, Frame] | None = None  # of those that have published since `take_news`
        self._lock = threading.RLock()

    @property
    def links(self) -> list[EngineLink]:
        with self._lock:
            return list(self._links)

    def expect(self, places: Places, frame: Frame | None = None) -> EngineLink:
        """A tree that is about to come. `frame` stands for it until its engine knows as much."""
        link = self._new_link(Client(places))
        if frame:
            link.frame = link.published = frame
        with self._lock:
            self._links.append(link)
            self._unclaimed.append(link)
        return link

    def link_of(self, row: Standing) -> EngineLink | None:
        return next((link for link in self.links if link.client.places.root == row.root), None)

    def rows(self) -> list[Standing]:
        return most_in_need_first((row for link in self.links for row in link.published.board), time.time())

    def take_news(self) -> list[tuple[Frame, Frame]]:
        """Each tree's frame before and now."""
        with self._lock:
            before, self._before = self._before or {}, None
            return [(frame, link.published) for link, frame in before.items()]

    def tree_came(self, client: Client) -> Subscriber:
        with self._lock:
            expected = (link for link in self._unclaimed if link.client.places.root == client.places.root)
            link = next(expected, None) or self.expect(client.places)
            self._unclaimed.remove(link)
            link.client, glimpse = client, link.published

        def on_frame(frame: Frame) -> None:
            with self._lock:
                if not (frame.catching_up and glimpse.board and link.published is glimpse):
                    self._news().setdefault(link, link.published)
                    link.receive(frame)

        return Subscriber(on_frame, attends=True)

    def tree_went(self, client: Client) -> None:
        with self._lock:
            self._links = [link for link in self._links if link.client is not client]
            self._news()

    def problems_changed(self, problems: dict[str, str]) -> None:
        with self._lock:
            self.problems = problems
            broken = [link for link in self._unclaimed if link.client.places.root in problems]
            self._links = [link for link in self._links if link not in broken]
            self._unclaimed = [link for link in self._unclaimed if link not in broken]
            self._news()

    def _news(self) -> dict[EngineLink, Frame]:
        if self._before is None:
            self._before = {}
            self._on_news()
        return self._before
