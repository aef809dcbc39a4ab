"""The history's outline, and bringing back discarded work, in the real app."""

import time

from tests.support.agent import GOOD, Agent
from tests.support.git import sh
from tests.support.person import watching


async def test_prompts_steps_and_checkpoints_are_one_outline_and_a_step_can_be_restored(shop):
    agent = shop.start().agent.prompt().passes().says("Use [b]ints[/b].")
    agent.writes("README.md", "one\n").writes("README.md", "two\n").prompt("go on").prompt("go on")
    shop.stop()
    async with watching(shop.root) as person:
        await person.presses("h", then="Checkpoints and steps")
        await person.sees("Since 000-init")
        rows = [row[7:].split() for row in person.screen.partition("\n─")[0].splitlines()[1:]]
        assert [" ".join(row[:3]) for row in rows] == [
            *("◆ 000-init last", "› Simplify the", "✎ 1 README.md", "✎ 2 README.md"),
            *("› go on", "◆ 001-prompt now", "› go on"),
        ]
        assert rows[-1][-1] == "×2"
        await person.presses("down", then="This prompt's 2 steps")
        await person.presses("down", then="─ step-001 ─")
        await person.sees("“ Use [b]ints[/b].", "+ one", "x revert")
        await person.presses("enter", then="Rollback to step-001")
        await person.presses("y", then="Restored 1 file")
    assert shop.read("README.md") == "one\n"


async def test_rows_line_up_when_only_some_have_a_date(shop, home):
    Agent(shop.root, home, clock=lambda: time.time() - 86400).prompt("Yesterday's task")
    async with watching(shop.root) as person:
        await person.presses("h", then="Checkpoints and steps")
        await person.sees("Since 000-init")
        dated, undated = person.screen.splitlines()[1:3]
        assert dated.index("› Yesterday's") == undated.index("◆ 000-init") > len(" 12:00 ")


async def test_the_pane_says_what_was_discarded_and_a_key_brings_it_back(shop):
    shop.start().agent.prompt().writes("shop/cart.py", GOOD + "# kept\n")
    shop.agent.shell("git checkout .", does=lambda: sh(shop.root, "git checkout ."))
    shop.stop()
    async with watching(shop.root) as person:
        await person.sees("Discarded: shop/cart.py. P brings it back")
        await person.presses("P", then="before-step-002")
        assert shop.read("shop/cart.py") == GOOD
        await person.presses("y", then="Restored 1 file")
        await person.no_longer_sees("P brings it back")
    assert shop.read("shop/cart.py") == GOOD + "# kept\n"
