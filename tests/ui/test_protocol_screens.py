"""Stabilization, the checklist and the sessions, from the pane."""

import os
import sys

import pytest

from tests.support.agent import SHOP, Agent
from tests.support.cli import until
from tests.support.git import write
from tests.support.person import watching
from tests.support.shop import configure

pytestmark = pytest.mark.usefixtures("either_client")


async def test_a_violation_is_reverted_or_waived_and_leaving_early_is_an_override(shop):
    async with watching(shop.root) as person:
        shop.agent.prompt()
        await person.presses("s", then="stabilization: on")
        shop.agent.writes("requirements.txt", "requests\n").writes("shop/coupons.py", "def redeem():\n    return 1\n")
        await person.sees("on · 2 violations")
        await person.presses("S", then="Exit criteria")
        await person.presses("c", then="Directive copied")
        assert "STABILIZATION MODE" in person.app.clipboard
        await person.presses("u", "u", then="delete requirements.txt")
        await person.presses("y", then="Exit criteria")
        await person.no_longer_sees("new-dependency")
        await person.presses("w")
        await person.no_longer_sees("new-feature")
        await person.presses("s", then="Leave stabilization early?")
        await person.presses("y", then="Off.")
    assert not (shop.root / "requirements.txt").exists()
    actions = [line.rpartition(": new-")[0] or line.partition(" (")[0] for line in shop.decisions[-3:]]
    assert actions == [
        "Stabilization violation reverted",
        "Override: stabilization violation waived",
        "Override: stabilization off early",
    ]


async def test_the_configured_checks_are_shown_then_run_and_meet_the_criteria(shop, tmp_path):
    configure(shop.root, checks={"test": f"touch {tmp_path}/ran && echo fine", "lint": f"{sys.executable} -c pass"})
    async with watching(shop.root) as person:
        await person.presses("s", then="stabilization on")
        await person.presses("S", "x", then="$ touch")
        assert not (tmp_path / "ran").exists()
        await person.presses("y")
        await person.until(lambda: person.words.count("✓ pass") == 2)
        await person.presses("escape", "a")
        await person.sees("✓ Tests pass", "✓ Lint clean", "✓ Review approved")
        await person.presses("s", then="Off.")
    assert shop.decisions[-1] == "Stabilization off"


async def test_a_running_check_is_cancelled(shop, tmp_path):
    configure(shop.root, checks={"test": f"echo $$ > {tmp_path}/pid; echo begun | tr a-z A-Z; exec sleep 500"})
    async with watching(shop.root) as person:
        await person.presses("S", "x", then="$ echo")
        await person.presses("y", then="BEGUN")
        await person.presses("escape", then="Stabilization")
    until(lambda: not alive(int((tmp_path / "pid").read_text())))


def alive(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


async def test_the_checklist_has_boxes_for_what_cannot_be_seen(shop):
    write(shop.root, {"shop/cart.py": "def total(:\n"})
    async with watching(shop.root, size=(80, 45)) as person:
        await person.presses("v", then="✗ syntax fail")
        while "▌□ tests" not in person.screen:
            await person.presses("j")
        await person.presses("space", then="■ tests ticked")


async def test_a_syntax_error_shows_at_once(shop):
    async with watching(shop.root) as person:
        shop.agent.prompt().writes("shop/cart.py", "def total(:\n")
        await person.sees("! Syntax error in shop/cart.py:1")


async def test_the_session_that_needs_attention_shows_and_a_key_switches(shop):
    async with watching(shop.root) as person:
        other = shop.new_agent().prompt("Write the changelog")
        await person.sees("Write the changelog")
        shop.agent.prompt().attempt().attempt()
        await person.sees("Same error twice")
        other.says("Still writing.")
        await person.presses("escape", then="2 agents · 1 needs you")
        await person.presses("enter")
        await person.sees("○ 2/3", "2 sessions")
        assert "Still writing." not in person.words
        await person.presses("n", then="Still writing.")
        await person.presses("n", then="○ 2/3")


async def test_outside_git_it_counts_and_says_what_is_missing(tmp_path, home):
    write(tmp_path, SHOP)
    async with watching(tmp_path) as person:
        await person.sees("Checkpoints need a git repository")
        Agent(tmp_path.resolve(), home).prompt().attempt().attempt()
        await person.sees("Same error twice")
        await person.presses("1", then="run `git init`")
