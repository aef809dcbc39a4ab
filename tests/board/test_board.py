"""The board, as a person uses it."""

import pytest

from supervisor.demo.stage import staged
from tests.hooks.support import Hooked
from tests.support.agent import SHOP, Agent
from tests.support.cli import decisions
from tests.support.git import make_repo, write
from tests.support.person import watching_all, watching_demo
from tests.support.worktrees import worktree


def agent_in(shop, home, name, task=""):
    return Agent(worktree(shop.root, f"../{name}"), home).prompt(task or f"Work on {name}")


def line_with(person, text):
    return next(line for line in person.screen.splitlines() if text in line)


async def test_one_session_has_no_board_wherever_it_works_and_a_second_brings_it(shop, home):
    async with watching_all(shop.root) as person:
        await person.sees("Waiting for an agent")
        pay = agent_in(shop, home, "pay")
        pay.start("Bash", command="rm -rf artwork")
        await person.sees("shop · pay", "Work on pay", "rm -rf artwork")

        shop.agent.prompt().attempt().ends_turn()
        await person.sees("2 agents · 1 needs you", "tests fail")
        assert person.words.index("tests fail") < person.words.index("rm -rf artwork")

        await person.presses("enter", then="shop · main")
        await person.sees("test_discount")
        await person.presses("escape", then="○ idle")
        assert "needs you" not in person.words and "tests fail" in person.words


@pytest.mark.parametrize("size", [(40, 12), (50, 30), (160, 45)])
async def test_every_row_can_be_reached_and_its_text_stays_text(shop, home, size):
    for number in range(12):
        Agent(shop.root, home, session=f"s{number:02}").prompt(f"[bold]Task {number}\x1b[31m.")
    async with watching_all(shop.root, size) as person:
        await person.sees("12 agents", "[bold]Task 0.")
        await person.presses("end", then="[bold]Task 11.")
        await person.presses("enter", then="12 sessions")
        await person.sees("[bold]Task 11.")


async def test_a_dialog_names_its_tree_and_keeps_its_keys_while_another_waits(shop, home):
    pay, cart = agent_in(shop, home, "pay"), agent_in(shop, home, "cart")
    async with watching_all(shop.root) as person:
        await person.sees("2 agents")
        pay.attempt().attempt()
        await person.sees("Rollback · shop · pay", "Same error twice")
        cart.attempt().attempt().attempt()
        await person.until(lambda: any(row.halted and row.dialog for row in person.app._rows))
        assert "shop · pay" in line_with(person, "Rollback ·")

        await person.presses("3", "3")  # the second must not answer for the other
        await person.sees("Rollback · shop · cart", "HALT")
        assert any("User selected" in line for line in decisions(pay.root))
        assert not any("User selected" in line for line in decisions(cart.root))
        await person.presses("escape", then="2 agents · 1 needs you")


async def test_two_sessions_in_one_tree_get_their_dialogs_in_turn(shop):
    first, second = shop.agent.prompt("First task"), shop.new_agent().prompt("Second task")
    async with watching_all(shop.root) as person:
        await person.sees("2 agents")
        first.attempt().attempt()
        await person.sees("Same error twice")
        second.tries = 10
        for _ in range(4):
            second.writes("shop/cart.py", f"X = {second.tries}\n").fails(message="other")
            second.tries += 1
        await person.until(lambda: any(row.halted and row.dialog for row in person.app._rows))
        assert "HALT" not in person.words
        await person.presses("3", then="HALT")
        assert person.app.frame.view.task == "Second task"


async def test_with_all_it_needs_no_repository_and_shows_a_broken_one(shop, home, tmp_path):
    async with watching_all(None, everywhere=True) as person:
        await person.sees("0 agents", "Waiting for an agent")
        api = make_repo(tmp_path / "api", SHOP)
        write(api, {".kiro/refactor/config.json": "{"})
        Agent(api, home).prompt()
        shop.agent.prompt()
        await person.sees("shop/main", "! api:", "config.json")


@pytest.mark.parametrize(("settings", "rings"), [("{}", ["waiting"]), ('{"waiting": false, "done": true}', ["done"])])
async def test_waiting_and_done_ring_as_their_settings_say(shop, home, settings, rings):
    write(home, {".config/supervisor/config.json": f'{{"notify": {settings}}}'})
    asking, ending, sent = agent_in(shop, home, "pay"), agent_in(shop, home, "cart"), []
    async with watching_all(shop.root) as person:
        person.app.send = sent.append
        await person.until(lambda: sum(link.published.ready for link in person.app._roster.links) == 3)
        both = [lambda: asking.start("ExitPlanMode"), ending.ends_turn]
        for number, act in enumerate(both if rings == ["done"] else both[::-1], 1):
            act()  # the one that must stay silent comes first
            await person.sees(f"{number} need")
        await person.until(lambda: any("]9;" in sequence for sequence in sent))
    assert [state for state in ("waiting", "done") if any(f": {state}" in sequence for sequence in sent)] == rings


async def test_a_pane_that_joins_makes_a_halt_wait_for_its_answer(tmp_path, home):
    project = Hooked(tmp_path, "claude-code").supervise(attended=False)
    try:
        Agent(project.root, home, session=project.session).prompt().attempt().attempt().attempt()
        async with watching_all(project.root) as person:
            await person.sees("HALT")
            hook = project.begin("edit")
            await person.until(lambda: any("held" in line.lower() for line in decisions(project.root)))
            await person.presses("3")
            await person.until(lambda: not hook.waits)
            hook.answer()

            project.stop()
            await person.presses("c", then="Saved checkpoint")
    finally:
        project.stop()


async def test_the_demo_shows_the_board_and_then_the_dialog_of_the_one_that_is_stuck(shop):
    shop.agent.prompt("A session of the person's own")
    with staged(pause=0.02, board=True) as stage:
        async with watching_demo(stage) as person:
            await person.sees("Rollback · shop · main")
            await person.presses("escape")
            await person.sees("5 agents · 4 need you", "Grams or ounces?", "tests fail", "not checked", "wc -w")
            assert "person's own" not in person.words
