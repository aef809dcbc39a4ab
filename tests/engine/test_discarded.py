"""Uncommitted work that a command throws away is announced, and comes back. These agents have no hooks."""

import pytest

from supervisor.errors import Refused
from tests.support.agent import GOOD
from tests.support.git import sh

MINE = GOOD + "\n\ndef mine():\n    return 1\n"


def runs(shop, command):
    shop.agent.shell(command, does=lambda: sh(shop.root, command))


def notices(shop):
    return [notice.text for notice in shop.view.notices if notice.rule == "discarded"]


def bring_back(shop):
    return shop.commands.restore(shop.commands.preview_bring_back().token)


@pytest.mark.parametrize(
    "command",
    [
        "git reset -q HEAD && git checkout -- .",
        "git add -A && git reset --hard",
        "cd shop && git restore cart.py",
        "git stash && git stash drop",
        "rm -rf shop",
    ],
)
def test_the_persons_edit_is_wiped_and_one_key_brings_it_back(shop, command):
    shop.start().agent.prompt()
    shop.person_writes({"shop/cart.py": MINE})
    runs(shop, command)
    shop.agent.writes("README.md", "later work\n")

    assert len(notices(shop)) == 1
    assert "discarded uncommitted work in shop/cart.py" in notices(shop)[0]
    assert shop.start().view.discarded == ("shop/cart.py",)
    bring_back(shop)
    assert (shop.read("shop/cart.py"), shop.read("README.md")) == (MINE, "later work\n")
    with pytest.raises(Refused, match="no discarded work"):
        shop.commands.preview_bring_back()


def test_two_losses_come_back_one_after_the_other(shop):
    shop.start().agent.prompt().writes("shop/cart.py", MINE).writes("shop/tax.py", "RATE = 2\n")
    runs(shop, "git checkout .")
    runs(shop, "git clean -fd")

    assert shop.view.discarded == ("shop/tax.py",)
    bring_back(shop)
    bring_back(shop)
    assert (shop.read("shop/cart.py"), shop.read("shop/tax.py")) == (MINE, "RATE = 2\n")


def test_a_stash_from_long_ago_that_is_dropped_comes_back(shop):
    shop.agent.root.joinpath("shop/cart.py").write_text(MINE)
    sh(shop.root, "echo idea > idea.txt && git stash -u")
    shop.start().agent.prompt()
    runs(shop, "git stash clear")

    assert shop.view.discarded == ("idea.txt", "shop/cart.py")
    bring_back(shop)
    assert (shop.read("shop/cart.py"), shop.read("idea.txt")) == (MINE, "idea\n")


@pytest.mark.parametrize(
    "commands",
    [
        ["rm README.md"],
        ["echo 'print(1)' > try.py", "rm try.py"],
        ["mkdir tmp && echo 'print(1)' > tmp/try.py", "rm -rf tmp"],
        ["git checkout -qb side && git commit -qam work && git checkout -q -"],
        ["git stash && git checkout -qb side", "git stash apply", "git stash drop"],
        ["cp shop/cart.py shop/basket.py && rm shop/cart.py"],
        ["git checkout -qb side"],
    ],
)
def test_ordinary_work_is_no_news(shop, commands):
    shop.start().agent.prompt().writes("shop/cart.py", MINE)
    for command in commands:
        runs(shop, command)

    assert (notices(shop), shop.view.discarded) == ([], ())


def test_the_offer_outlasts_the_prompt_that_asks_about_it(shop):
    shop.start().agent.prompt().writes("shop/cart.py", MINE)
    runs(shop, "git checkout .")

    shop.agent.prompt("Where did my function go?")
    assert shop.view.discarded
    shop.agent.prompt("Now add a tax")
    assert not shop.view.discarded
