"""The memory's screen, under the pilot."""

import asyncio
from pathlib import Path

import pytest

from supervisor.places import Places
from supervisor.ui.base import BaseApp
from supervisor.ui.live.memory import MemoryScreen
from tests.memory.stories import solved, tell


def shown(app):
    return "\n".join(strip.text for strip in app.screen._compositor.render_strips())


async def sees(pilot, *texts):
    try:
        async with asyncio.timeout(30):
            while not all(text in shown(pilot.app) for text in texts):
                await pilot.pause(0.02)
    except TimeoutError:
        pytest.fail(f"{texts} never showed:\n{shown(pilot.app)}")


@pytest.mark.parametrize("size", [(40, 12), (50, 30)])
async def test_a_person_searches_the_memory_and_reads_a_fix(shop, size):
    solved(shop.start())
    name = tell(shop.root, "report", errorSignature="[red]Boom[/] \x1b[2Jbang").pattern_id
    for _ in range(2):
        tell(shop.root, "fail", patternId=name)
    tell(shop.root, "solve", patternId=name, solution="Restart it")
    async with BaseApp().run_test(size=size) as pilot:
        await pilot.app.push_screen(MemoryScreen(Places(shop.root)))
        await sees(pilot, "2 patterns", "[red]Boom[/] bang", "! unverified", "importance 2", "struggling · 2 strikes")
        await pilot.press("/", *"quack")
        await sees(pilot, "No pattern has all")
        await pilot.press("escape", "/", *"cart")
        await sees(pilot, "1 of 2 patterns", "✓ test_cart.py::", "verified")
        await pilot.press("enter", "enter")
        await sees(pilot, "assert 899 == 900")
        seen = ""
        for _ in range(8):
            seen += shown(pilot.app)
            await pilot.press("pagedown")
        assert all(text in seen for text in ("Verified fix", "+     return -(-sum", "Proved by: pytest -q", "Idea 2."))
        await pilot.press("escape", "escape")
        await sees(pilot, "Boom")
        await pilot.press("escape")
        assert not isinstance(pilot.app.screen, MemoryScreen)


async def test_an_empty_memory_says_what_to_do_and_fills_while_it_is_open(shop):
    async with BaseApp().run_test(size=(40, 12)) as pilot:
        await pilot.app.push_screen(MemoryScreen(Places(shop.root)))
        await sees(pilot, "No errors yet", "import FILE")
        await pilot.press("enter", "/", "down")
        tell(shop.root, "report", errorSignature="Boom")
        await sees(pilot, "1 pattern", "✗ Boom")


async def test_a_corrupt_database_is_explained(shop):
    places = Places(shop.root)
    places.create()
    Path(places.database).write_bytes(b"garbage" * 1000)
    async with BaseApp().run_test(size=(50, 30)) as pilot:
        await pilot.app.push_screen(MemoryScreen(places))
        await sees(pilot, "corrupt")
