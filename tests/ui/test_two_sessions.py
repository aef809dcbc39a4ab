"""With two sessions in one tree, a key is about the one on screen."""

import pytest

from tests.support.agent import FAILING
from tests.support.person import watching

pytestmark = pytest.mark.usefixtures("either_client")


async def test_the_report_and_the_preview_are_of_the_session_on_screen(shop):
    ours, other = shop.start().agent, shop.new_agent()
    ours.prompt("Simplify the discount").passes().attempt()
    other.prompt("Translate the manual").writes("manual.py", "PAGES = 1\n")
    other.shell("pytest tests/test_manual.py", FAILING.format(message="no pages").replace("cart", "manual"), 1)
    shop.stop()

    async with watching(shop.root, (80, 40)) as person:
        await person.sees("2 agents")
        await person.presses("enter", then="2 sessions")
        if person.app.frame.view.session == other.session:
            await person.presses("n")
        await person.until(lambda: person.app.frame.view.session == ours.session)
        await person.sees("Simplify the discount")
        await person.presses("f", then="Failure report")
        await person.sees("Simplify the discount", "Idea 1.")
        assert "Translate" not in person.words

        await person.presses("escape", "h", then="Checkpoints")
        await person.presses("home", "enter")
        await person.sees("keep *manual.py", "revert shop/cart.py")
        await person.presses("y", then="Restored 1 file")
    assert shop.read("manual.py") == "PAGES = 1\n"
    assert "Idea 1." in shop.document("note")
