"""The live view's link to the engine: it asks without blocking the screen, and holds the frame to show."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from msgspec.structs import replace

from supervisor.service.client import Client
from supervisor.workspace.frame import Frame, first_frame

T = TypeVar("T")


class EngineLink:
    """`on_change` is called, on the app's thread, whenever `frame` is another."""

    def __init__(self, client: Client, on_change: Callable[[], None]) -> None:
        self.client, self._on_change = client, on_change
        self.frame = self.published = first_frame(client.places)
        self.chosen_session = ""  # empty for the one that most needs attention
        self._taken = self.frame, ""
        self._taking = asyncio.Lock()

    @property
    def session(self) -> str:
        """The one on screen."""
        return self.frame.view.session

    def receive(self, frame: Frame) -> None:
        """From any thread. `refresh` must follow."""
        self.published = frame

    def forget_frame(self) -> None:
        """After `chosen_session` has changed, so that no key acts on the session before it."""
        if self.chosen_session not in ("", self.session):
            blank = first_frame(self.client.places)
            self.frame = replace(
                blank,
                view=replace(blank.view, session=self.chosen_session, config=self.published.view.config),
                progress="",
            )
            self._taken = self.frame, ""
            self.try_refresh()

    async def ask(self, request: Callable[[Client], T]) -> T:
        """When this returns, `frame` shows its effect."""
        result = await in_background(lambda: request(self.client))
        await self.refresh()
        return result

    def try_refresh(self) -> bool:
        """False when it takes a request to the engine, which is left to `refresh`."""
        published = self.published
        if self.chosen_session not in ("", published.view.session):
            return False
        self._show(published, published)
        return True

    async def refresh(self) -> None:
        async with self._taking:
            while not self.try_refresh():
                published, session = self.published, self.chosen_session
                if self._taken[0] is published and self._taken[1] == session:
                    return
                frame = await in_background(lambda: self.client.frame(session))  # noqa: B023
                if self.chosen_session == session:
                    self._show(frame, published)
                    return

    def _show(self, frame: Frame, published: Frame) -> None:
        before, self.frame, self._taken = self.frame, frame, (published, self.chosen_session)
        if frame is not before:
            self._on_change()


async def in_background(work: Callable[[], T]) -> T:
    """Unlike `asyncio.to_thread`, it does not keep the app from quitting while the engine is busy."""
    future: Future[T] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)

    threading.Thread(target=run, name="request", daemon=True).start()
    return await asyncio.wrap_future(future)
