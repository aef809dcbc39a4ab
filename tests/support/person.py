"""A person at the real app: they press keys, and wait until the screen says something."""

import asyncio
import contextlib
import time

from supervisor.places import Places
from supervisor.service.host import Host
from supervisor.service.socket_client import SocketClient
from supervisor.service.trees import Trees
from supervisor.ui.live.app import LiveApp, Start

PATIENCE = 60
OVER_THE_SOCKET = False  # how the pane reaches its engine; tests/ui/conftest.py tries both


def screen_text(app):
    return "\n".join(strip.text.rstrip() for strip in app.screen._compositor.render_strips())


class Person:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def screen(self):
        return screen_text(self.app)

    @property
    def words(self):
        """The screen as one line, so that it does not matter where text wraps."""
        return " ".join(self.screen.translate(dict.fromkeys(map(ord, "│┃▌▐"), " ")).split())

    async def until(self, condition, seconds=PATIENCE):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, f"it never came true:\n{self.screen}"
            assert self.app.crash is None, repr(self.app.crash)
            await asyncio.sleep(0.02)

    async def sees(self, *texts):
        await self.until(lambda: all(text in self.words for text in texts))

    async def no_longer_sees(self, text):
        await self.until(lambda: text not in self.words)

    async def presses(self, *keys, then=None):
        await self.pilot.press(*keys)
        if then:
            await self.sees(then)


@contextlib.asynccontextmanager
async def at(app, size=(50, 30)):
    async with app.run_test(size=size, notifications=True) as pilot:
        yield Person(pilot)
    assert app.crash is None


def live_app(host, theme=""):
    if not OVER_THE_SOCKET:
        return LiveApp(host.client, theme, host.start)
    host.start()
    return LiveApp(SocketClient(host.places), theme)


@contextlib.asynccontextmanager
async def watching(root, size=(50, 30), log=None, attach=None, theme="", ready=True):
    """The live view, once its first checkpoint is taken."""
    host = Host(Places(root), log, role="a test", attended=True)
    try:
        app = live_app(host, theme)
        if attach:
            attach(app.link.client)
        async with at(app, size) as person:
            await person.until(lambda: app.frame.ready or not ready or (app._board and app.link.published.ready))
            yield person
    finally:
        host.stop()


@contextlib.asynccontextmanager
async def watching_all(root, size=(50, 30), everywhere=False):
    """The live view as `supervisor` opens it: on every worktree, or with `everywhere` on every repository."""
    trees = Trees(root and Places(root), "a test", everywhere=everywhere)
    try:
        async with at(LiveApp(Start(root and Places(root), lambda: trees, everywhere)), size) as person:
            yield person
    finally:
        trees.stop()


@contextlib.asynccontextmanager
async def watching_demo(stage, size=(50, 30)):
    trees = Trees(stage.places, "a test", everywhere=True, env=stage.env)
    try:
        stage.attach(trees.home)
        async with at(LiveApp(Start(stage.places, lambda: trees, True)), size) as person:
            yield person
    finally:
        trees.stop()
