"""The keys and the question for a project with no tests."""

import pytest

from tests.support.person import watching

pytestmark = pytest.mark.usefixtures("either_client")
QUESTION = "Same problem as before? y/n"


def fix(shop, number):
    shop.agent.writes("list.css", f"/* try {number} */\n").says("Fixed.", stop_reason="end_turn")


async def test_one_key_says_that_it_is_still_broken_and_another_that_it_works(shop):
    async with watching(shop.root) as person:
        shop.agent.prompt("Centre the title")
        fix(shop, 1)
        await person.sees("Tried it? w works · b still broken", "Fixed.")
        await person.presses("b")
        await person.sees("○ 1/3", "you ✗", "✗ Centre the title")
        fix(shop, 2)
        await person.sees("you ~✗", "Tried it?")
        await person.presses("b", then="Same error twice")
        await person.presses("3")
        await person.no_longer_sees("How would you like")
        await person.presses("w")
        await person.sees("○ 0/3", "you ✓", "you: works")


@pytest.mark.parametrize(("key", "after"), [("y", "○ 1/3"), ("n", "○ 0/3")])
async def test_the_question_takes_one_key(shop, key, after):
    async with watching(shop.root) as person:
        shop.agent.prompt("The list does not scroll")
        fix(shop, 1)
        shop.agent.prompt("It still does not scroll")
        await person.sees(QUESTION)
        await person.presses(key)
        await person.no_longer_sees(QUESTION)
        await person.sees(after)
