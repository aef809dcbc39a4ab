"""The four answers, and the keys beside them, in the real app."""

import asyncio
import threading
import time

import pytest

from supervisor.rules.decisions import LABELS
from tests.support.agent import GOOD, SHOP, bad
from tests.support.git import write
from tests.support.person import PATIENCE, watching
from tests.support.shop import configure

pytestmark = pytest.mark.usefixtures("either_client")

QUESTION = "How would you like to proceed?"
DISMISSED = "User dismissed the dialog: nothing decided"


async def get_stuck(person, agent, attempts=2):
    agent.prompt().passes()
    await person.sees("test ✓")
    for number in range(1, attempts + 1):
        agent.attempt()
        await person.until(lambda: person.app.frame.view.attempt == number)  # noqa: B023
    await person.sees(QUESTION)


async def test_it_waits_for_an_agent_and_says_where_it_looks(shop):
    async with watching(shop.root) as person:
        await person.sees("Waiting for an agent", "claude-code ~/.claude/projects", "codex ~/.codex/sessions")
        shop.agent.prompt().attempt()
        await person.sees("○ 1/3", "test_cart.py::test_discount", "assert 899 == 900", "M shop/cart.py +1 −1")
        assert QUESTION not in person.words
        await person.presses("d", then="+ return int(sum(prices)")


async def test_rollback_to_last_checkpoint(shop):
    async with watching(shop.root) as person:
        await get_stuck(person, shop.agent)
        await person.sees("Rollback", "Same error twice", *LABELS.values(), "Discards 1 file")
        await person.presses("1", then="revert shop/cart.py")
        await person.presses("enter", then="What the restore does")
        await person.presses("escape", then="revert shop/cart.py")
        assert shop.read("shop/cart.py") == bad(2)
        await person.presses("y", then="Note for the agent copied")
        await person.no_longer_sees(QUESTION)
        assert shop.read("shop/cart.py") == GOOD
        assert "rolled the files back to checkpoint-000-init" in person.app.clipboard
        await person.presses("u", then="Undo the last rollback")
        await person.presses("y", then="rollback undone")
    assert shop.read("shop/cart.py") == bad(2)
    assert shop.decisions[3:] == [
        "User selected: Rollback to checkpoint-000-init",
        "Rollback complete: restored 1 file to checkpoint-000-init",
        "Undo complete: restored 1 file",
    ]


async def test_rollback_to_specific_checkpoint(shop):
    async with watching(shop.root) as person:
        await get_stuck(person, shop.agent)
        await person.presses("2", then="000-init last test ✓")
        await person.presses("j", "j", "j", "enter", then="Rollback to 001-red")
        await person.presses("y", then="rolled back to 001-red")
    assert shop.read("shop/cart.py") == bad(1)
    assert "User selected: Rollback to checkpoint-001-red" in shop.decisions


async def test_enter_alone_continues_by_hand_and_the_halt_asks_again(shop):
    async with watching(shop.root) as person:
        await get_stuck(person, shop.agent)
        await person.presses("enter")
        await person.no_longer_sees(QUESTION)
        assert shop.decisions[-1] == "User selected: Continue manual fix"
        shop.agent.attempt()
        await person.sees("HALT · Attempt 3 of 3 failed", "Escalate to dialogue-resolution ★")
        await person.presses("k", "enter", then="○ 0/3")
        await person.sees("on · provisional")
    assert shop.read("shop/cart.py") == bad(3)


async def test_escalate_shows_the_brief_and_copies_it(shop):
    async with watching(shop.root) as person:
        await get_stuck(person, shop.agent, attempts=3)
        await person.presses("4", then="Escalation brief")
        assert person.app.clipboard == f"/dialogue-resolution {shop.document('escalation-brief')}"
        await person.sees("It starts with /dialogue-resolution; c copies", "Also in .kiro/…/escalation-brief-")
        await person.presses("c")
        assert person.app.clipboard == shop.document("escalation-brief")
        await person.presses("escape", then="escalated attempt ● ● ● 3/3")
    assert shop.decisions[-1] == "User selected: Escalate to dialogue-resolution"
    assert shop.read("shop/cart.py") == bad(3)


async def test_the_dialog_is_updated_in_place_and_a_halt_rings_once(shop, monkeypatch):
    async with watching(shop.root) as person:
        sent = []
        monkeypatch.setattr(person.app, "bell", lambda: sent.append("bell"))
        monkeypatch.setattr(person.app, "send", sent.append)
        await get_stuck(person, shop.agent)
        assert "bell" not in sent
        shop.agent.attempt().attempt()
        await person.sees("HALT · Attempt 3 of 3 failed", "×4")
        assert len(person.app.screen_stack) == 2
        assert sent.count("bell") == 1
        assert {"\x1b]2;HALTED · shop · supervisor\x07", "\x1b]9;supervisor: shop: halted\x07"} <= set(sent)
        await person.presses("f", then="Failure report")
        await person.presses("c", then="Prompt for a fresh session copied")
        shop.agent.prompt("Leave it, and write the README")
        await person.until(lambda: not person.app.frame.view.halted)
        await person.presses("escape", then="○ 0/3")
        await person.no_longer_sees(QUESTION)


async def test_bell_title_and_notification_can_be_switched_off(shop, monkeypatch):
    configure(shop.root, notify={"bell": False, "title": False, "desktop": False})
    async with watching(shop.root) as person:
        sent = []
        monkeypatch.setattr(person.app, "bell", lambda: sent.append("bell"))
        monkeypatch.setattr(person.app, "send", sent.append)
        await get_stuck(person, shop.agent, attempts=3)
        assert sent == []


async def test_escape_decides_nothing_and_the_proposal_comes_back_after_a_restart(shop):
    async with watching(shop.root) as person:
        await get_stuck(person, shop.agent)
        await person.presses("escape", then="Waiting for your answer")
        await person.no_longer_sees(QUESTION)
        await person.presses("r", then=QUESTION)
        await person.presses("escape")
        await person.no_longer_sees(QUESTION)
        await person.until(lambda: shop.decisions.count(DISMISSED) == 2)
    before = shop.decisions
    async with watching(shop.root) as person:
        await person.sees(QUESTION, "test_discount ×2")
    assert shop.decisions == before
    assert not any(line.startswith("User selected") for line in before)


async def test_escape_closes_the_dialog_while_the_engine_is_busy(shop, monkeypatch):
    async with watching(shop.root) as person:
        free, answer = threading.Event(), person.app.link.client.answer
        monkeypatch.setattr(person.app.link.client, "answer", lambda *a, **k: free.wait() and answer(*a, **k))
        try:
            await get_stuck(person, shop.agent)
            await person.presses("escape")
            await person.no_longer_sees(QUESTION)
            await person.presses("r", then=QUESTION)
            await person.presses("escape")
            await person.no_longer_sees(QUESTION)
        finally:
            free.set()
        await person.until(lambda: DISMISSED in shop.decisions)


@pytest.mark.parametrize(
    ("key", "first_sight", "next_key", "result"),
    [("1", "revert shop/cart.py", "space", "1 kept"), ("2", "Checkpoints and steps", "down", "─ step-002 ─")],
    ids=["preview", "history"],
)
async def test_a_key_at_the_first_sight_of_a_list_acts_on_the_row_where_it_opens(
    shop, key, first_sight, next_key, result
):
    async with watching(shop.root) as person:
        shop.agent.prompt().writes("README.md", "Cart\n").passes()
        await person.sees("test ✓")
        shop.agent.attempt().attempt()
        await person.sees(QUESTION)
        person.app.simulate_key(key)
        async with asyncio.timeout(PATIENCE):
            while first_sight not in person.words:
                await asyncio.sleep(0)  # the pilot would let the screen settle first
        person.app.simulate_key(next_key)
        await person.sees(result)


async def test_an_alert_over_an_hour_old_waits_behind_the_banner(shop):
    shop.new_agent(clock=lambda: time.time() - 4000).prompt().attempt().attempt()
    async with watching(shop.root) as person:
        await person.sees("Waiting for your answer")
        assert QUESTION not in person.words
        await person.presses("r", then=QUESTION)
        await person.sees("To the last commit")


async def test_telling_the_agent_sends_the_line_with_the_attempts(shop):
    async with watching(shop.root) as person:
        await get_stuck(person, shop.agent)
        await person.presses("t", then="Tell the agent")
        await person.presses(*"use 1 ceil", "enter", then="Your line copied")
        await person.sees("○ 0/3")
        assert "The user says: use 1 ceil" in person.app.clipboard
        assert '"Idea 2."' in person.app.clipboard
    assert "User selected: Tell the agent: use 1 ceil" in shop.decisions


async def test_muting_stops_the_counting(shop):
    async with watching(shop.root) as person:
        await get_stuck(person, shop.agent)
        await person.presses("m", then="test_discount muted")
        shop.agent.attempt().attempt().attempt().says("That was all.")
        await person.sees("That was all.", "○ 0/3")
        assert QUESTION not in person.words


async def test_the_persons_files_start_as_kept_and_tests_can_be_kept(shop):
    async with watching(shop.root) as person:
        await get_stuck(person, shop.agent)
        shop.agent.writes("tests/test_more.py", "def test_more():\n    assert 1\n").writes("shop/junk.py", "x = 1\n")
        write(shop.root, {"README.md": "# my own words\n"})
        await person.sees("Discards 4 files")
        await person.presses("1", then="keep *README.md")
        await person.presses("t", then="keep tests/test_more.py")
        await person.presses("y", then="rolled back")
    assert (shop.read("README.md"), shop.read("shop/cart.py")) == ("# my own words\n", GOOD)
    assert (shop.root / "tests/test_more.py").exists()
    assert not (shop.root / "shop/junk.py").exists()


async def test_a_tree_that_moved_is_previewed_again(shop):
    async with watching(shop.root) as person:
        await get_stuck(person, shop.agent)
        await person.presses("1", then="revert shop/cart.py")
        shop.agent.writes("shop/late.py", "x = 1\n")
        await person.until(lambda: len(person.app.frame.changes.files) == 2)
        assert "late.py" not in person.words
        await person.presses("y", then="This is a new preview")
        assert shop.read("shop/cart.py") == bad(2)
        await person.sees("delete shop/late.py")
        await person.presses("j", "space", then="keep shop/late.py")
        await person.presses("y", then="rolled back")
    assert (shop.read("shop/cart.py"), shop.read("shop/late.py")) == (GOOD, "x = 1\n")


async def test_a_removed_test_is_put_back_with_one_key(shop):
    async with watching(shop.root) as person:
        shop.agent.prompt().attempt()
        await person.sees("○ 1/3")
        shop.agent.shell("rm tests/test_cart.py", does=(shop.root / "tests/test_cart.py").unlink)
        await person.sees("A failing test was removed: p puts it back")
        await person.presses("p", then="restore tests/test_cart.py")
        await person.presses("y", then="Restored 1 file")
        await person.no_longer_sees("p puts it back")
    assert (shop.read("tests/test_cart.py"), shop.read("shop/cart.py")) == (SHOP["tests/test_cart.py"], bad(1))


async def test_a_bent_pass_is_marked_and_the_test_is_put_back_with_one_key(shop):
    tests = SHOP["tests/test_cart.py"]
    async with watching(shop.root) as person:
        shop.agent.prompt().attempt()
        await person.sees("○ 1/3")
        shop.agent.writes("tests/test_cart.py", tests.replace("== 900", "> 0")).passes()
        await person.sees("test ≈")
        await person.presses("p", then="revert tests/test_cart.py")
        await person.presses("y", then="Restored 1 file")
        await person.no_longer_sees("p puts it back")
    assert (shop.read("tests/test_cart.py"), shop.read("shop/cart.py")) == (tests, bad(1))


async def test_the_dialog_says_how_many_prompts_a_rollback_spans(shop):
    async with watching(shop.root) as person:
        shop.agent.prompt().passes()
        await person.sees("test ✓")
        shop.agent.attempt()
        await person.sees("○ 1/3")
        shop.agent.prompt("Look at the rounding").attempt()
        await person.sees("the work of 2 prompts")


async def test_a_spent_budget_halts_until_it_is_extended(shop):
    configure(shop.root, budget={"max_calls": 2})
    async with watching(shop.root) as person:
        shop.agent.prompt().reads().reads()
        await person.sees("HALT · Budget spent: calls 2 of 2")
        await person.presses("x", then="2 of 4")
        await person.no_longer_sees("HALT")


@pytest.mark.parametrize("text", ["see [/tmp/x] and list[int]", "[bold red]x[/] \x1b[2J\x1b]0;hi\x07\x1bc \ud83d end"])
async def test_markup_and_escapes_in_a_log_show_as_text(shop, text):
    async with watching(shop.root) as person:
        shop.agent.prompt(text).writes("shop/[b].py", "x = '\x1b[2J[/x]'\n").fails(f"pytest # {text}", text)
        await person.sees(text.split()[0], "[/tmp/x]" if "tmp" in text else "x[/]", "shop/[b].py", "attempt 1")
        for key, shown in (("enter", "Output"), ("d", "[/x]"), ("i", "Details"), ("r", QUESTION)):
            await person.presses(key, then=shown)
            assert "\x1b" not in person.screen
            await person.presses("escape", then="Activity")
            await person.until(lambda: len(person.app.screen_stack) == 1)
