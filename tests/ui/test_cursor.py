"""A key acts on what the cursor was on, however the lines above it have changed."""

from tests.support.person import watching
from tests.ui.test_answers import get_stuck


def chosen(person):
    return next((" ".join(row[1:].split()) for row in person.screen.split("\n") if row.startswith("▌")), "")


async def widen(person):
    await person.pilot.resize_terminal(160, 45)
    await person.until(lambda: max(map(len, person.screen.split("\n"))) > 80)


async def test_the_preview_keeps_the_chosen_file_after_a_resize(shop):
    async with watching(shop.root, size=(40, 30)) as person:
        await get_stuck(person, shop.agent)
        shop.agent.writes("shop/junk.py", "x = 1\n").writes("shop/more.py", "y = 2\n")
        await person.sees("Discards 3 files")
        await person.presses("1", then="y restore")
        await person.until(lambda: "shop/cart.py" in chosen(person))
        await widen(person)
        await person.presses("space", then="keep shop/cart.py")
        await person.presses("y", then="rolled back")
    assert "try 2" in shop.read("shop/cart.py")
    assert not (shop.root / "shop/more.py").exists()


async def test_a_tall_preview_shows_what_happens_to_the_chosen_file(shop):
    async with watching(shop.root) as person:
        await get_stuck(person, shop.agent)
        shop.agent.writes("shop/junk.py", "junk = 1\n")
        await person.sees("Discards 2 files")
        await person.presses("1", then="- return int(sum(prices)")
        await person.presses("down", then="- junk = 1")
        await person.presses("space", then="stays as it is")
        assert "junk = 1" not in person.words
        await person.pilot.resize_terminal(40, 12)
        await person.no_longer_sees("stays as it is")
        await person.sees("keep shop/junk.py")


async def test_the_chosen_violation_is_waived_though_another_came_before_it(shop):
    async with watching(shop.root, size=(80, 30)) as person:
        shop.agent.prompt()
        await person.presses("s", then="stabilization: on")
        shop.agent.writes("shop/coupons.py", "def redeem():\n    return 1\n")
        await person.sees("on · 1 violation")
        await person.presses("S", then="Exit criteria")
        await person.presses("end")
        shop.agent.writes("requirements.txt", "requests\n").writes("shop/a.py", "def added():\n    return 1\n")
        await person.sees("requirements.txt", "shop/a.py")
        await person.presses("w")
        await person.no_longer_sees("shop/coupons.py")
        await person.sees("requirements.txt", "shop/a.py")


async def test_the_checklist_ticks_the_chosen_box_after_a_resize(shop):
    async with watching(shop.root, size=(40, 40)) as person:
        await person.presses("v", then="completion-report")
        while "manual-check" not in chosen(person):
            await person.presses("down")
        await widen(person)
        await person.presses("space", then="■ manual-check")
