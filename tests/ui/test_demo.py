"""The demo's agent goes on from each answer."""

import pytest

from supervisor.demo import project
from supervisor.demo.stage import staged
from tests.support.cli import decisions
from tests.support.person import watching

pytestmark = pytest.mark.usefixtures("either_client")


@pytest.mark.parametrize(
    ("keys", "next_move"),
    [("1y", "The files went back"), ("3", "Attempt 3 of 3 failed"), ("4q", "Step 1. I believe")],
)
async def test_the_script_follows_from_the_answer(keys, next_move):
    with staged(pause=0.02) as stage:
        async with watching(stage.actor.root, (80, 45), stage.log, stage.attach) as person:
            await person.sees("Same error twice", "899 != 900", "Continue manual fix")
            await person.presses(keys[0])
            if keys[1:]:
                await person.sees("esc back")
                await person.presses(keys[1])
            await person.sees(next_move)
            if keys == "3":
                assert "HALT: the agent must not retry" in decisions(stage.actor.root)
                return
            await person.sees("The demo is over", "○ 0/3", "test ✓")
            assert (stage.actor.root / project.CART).read_text() == project.cart(project.RIGHT[1])
            assert (stage.actor.root / "shop/rounding.py").exists() == (keys != "1y")
    assert not stage.actor.root.exists()


async def test_the_story_without_tests_goes_from_the_dialog_to_a_good_checkpoint():
    with staged(pause=0.02, tests=False) as stage:
        async with watching(stage.actor.root, (80, 45), stage.log, stage.attach) as person:
            await person.sees("The problem came back twice", "The order list does not scroll", "no fix had been tried")
            await person.presses("1", then="esc back")
            await person.presses("y", then="The files went back")
            await person.sees("Tried it? w works")
            await person.presses("w")
            await person.sees("○ 0/3", "you ✓")
