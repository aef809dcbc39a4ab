"""The trees that the live view knows, and all their sessions."""

import threading
import time
from collections.abc import Callable

from supervisor.rules.standing import Standing, most_in_need_first
from supervisor.service.client import Client, Subscriber
from supervisor.ui.live.link import EngineLink
from supervisor.workspace.frame import Frame


class Roster:
    """The engines' threads fill it. `on_news` is called on those, and not again until `take_news` has been."""

    def __init__(self, new_link: Callable[[Client], EngineLink], on_news: Callable[[], object]) -> None:
        self.problems: dict[str, str] = {}
        self._new_link, self._on_news = new_link, on_news
        self._links: dict[Client, EngineLink] = {}
        self._before: dict[EngineLink, Frame] | None = None  # of those that have published since `take_news`
        self._lock = threading.RLock()

    @property
    def links(self) -> list[EngineLink]:
        with self._lock:
            return list(self._links.values())

    def link_to(self, client: Client) -> EngineLink:
        with self._lock:
            if client not in self._links:
                self._links[client] = self._new_link(client)
            return self._links[client]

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
        link = self.link_to(client)

        def on_frame(frame: Frame) -> None:
            with self._lock:
                self._news().setdefault(link, link.published)
                link.receive(frame)

        return Subscriber(on_frame, attends=True)

    def tree_went(self, client: Client) -> None:
        with self._lock:
            self._links.pop(client, None)
            self._news()

    def problems_changed(self, problems: dict[str, str]) -> None:
        with self._lock:
            self.problems = problems
            self._news()

    def _news(self) -> dict[EngineLink, Frame]:
        if self._before is None:
            self._before = {}
            self._on_news()
        return self._before
