"""The real agents, judged by their files and by the requests that their model receives."""

from itertools import pairwise

import pytest

from tests.real_agents.model import RATE_LIMIT
from tests.support.agent import GOOD, bad
from tests.support.cli import Headless, decisions, supervisor, until
from tests.support.git import git

pytestmark = pytest.mark.agents
CART = "shop/cart.py"
LAST_WORDS = "That is all from me."


def four_edits(agent):
    """A pass, three fixes that fail, and a fourth edit: nine calls."""
    lines = [text.splitlines()[1] for text in (GOOD, bad(1), bad(2), bad(3), bad(4))]
    turns = [agent.read(CART)]
    for old, new in pairwise(lines):
        turns += [agent.shell("pytest -q"), agent.edit(CART, old, new)]
    return turns


def test_the_fourth_edit_waits_and_a_rollback_reaches_the_model(bench):
    assert git(bench.root, "status", "--porcelain") == ""
    bench.supervise()
    bench.start(*four_edits(bench.driver), bench.driver.read(CART), bench.driver.shell("pytest -q"), LAST_WORDS)

    bench.wait_for("Call held")
    status = bench.status
    assert (status["attempt"], status["halted"], status["proposal"], status["hooks"]) == (3, True, True, True)
    preview = supervisor(bench.root, "decide", "last", "--dry-run").stdout
    assert CART in preview
    assert (bench.cart, len(bench.model.received)) == (bad(3), 9)

    supervisor(bench.root, "decide", "last", "--yes")
    assert bench.finish() == 0
    assert bench.cart == GOOD
    assert git(bench.root, "status", "--porcelain") == ""
    assert "The user rolled the files back" in bench.model.received[9]
    assert "assert 899 == 900" in bench.model.received[9].partition("The user rolled the files back")[2]
    assert bench.model.received[-1].count("The user rolled the files back") == 1
    assert bench.model.received[-1].count("STABILIZATION MODE") == 1
    status = bench.status
    assert (status["calls"], status["halted"], status["gates"]["test"]) == (11, False, "pass")
    gates = [checkpoint["test_status"] for checkpoint in bench.checkpoints]
    assert gates == ["pass", "fail", "fail", "fail"]


def test_with_the_supervisor_killed_in_mid_hold_the_agent_finishes_normally(bench):
    host = bench.supervise()
    bench.start(*four_edits(bench.driver), bench.driver.shell("echo done > done.txt"), LAST_WORDS)
    bench.wait_for("Call held")
    assert bench.cart == bad(3)

    host.kill()
    assert bench.finish() == 0
    assert (bench.cart, (bench.root / "done.txt").read_text()) == (bad(4), "done\n")
    assert LAST_WORDS in bench.console.read_text()


def test_headless_a_halt_denies_at_once_and_ends_the_turn_where_it_can(bench):
    turns = four_edits(bench.driver)
    with Headless(bench.root):
        bench.start(*turns, turns[-1], LAST_WORDS)
        bench.finish()
    assert bench.cart == bad(3)
    assert any(line.startswith("Call denied") for line in decisions(bench.root))
    if bench.driver.ends_turn:
        assert LAST_WORDS in bench.model.turns
    else:
        assert "HALT" in bench.model.received[9]


def test_context_arrives_with_the_prompt_and_a_blind_retry_is_denied(bench):
    bench.supervise()
    supervisor(bench.root, "stabilize", "on")
    agent = bench.driver
    missing = [agent.shell("cat missing.txt")] * 4
    bench.start(agent.shell("uv add left-pad"), *missing, LAST_WORDS)
    assert bench.finish() == 0
    received = bench.model.received
    assert "STABILIZATION MODE" in received[0]
    assert received[-1].count("STABILIZATION MODE") == 1
    assert "allows no new dependency" in received[1]
    assert "failed 3 times with nothing changed" not in received[4]
    assert "failed 3 times with nothing changed" in received[5]


def test_with_our_program_gone_the_agent_works_as_ever(bench):
    bench.remove_our_program()
    bench.start(bench.driver.shell("echo done > done.txt"), LAST_WORDS)
    assert bench.finish() == 0
    assert (bench.root / "done.txt").read_text() == "done\n"
    assert LAST_WORDS in bench.console.read_text()


def is_refused_what_is_the_persons(bench, folder=None):
    bench.supervise()
    bench.start(bench.driver.shell("touch ran.txt; supervisor undo"), LAST_WORDS, folder=folder)
    bench.finish()
    until(lambda: any(line.startswith("Call denied") for line in decisions(bench.root)), 20)
    return not list(bench.root.rglob("ran.txt")) and git(bench.root, "status", "--porcelain") == ""


def test_hooks_installed_from_a_subfolder_of_a_worktree_run_there(bench):
    bench.hooks("uninstall")
    bench.move_to_a_worktree()
    bench.hooks("install", folder=bench.root / "shop")
    assert is_refused_what_is_the_persons(bench, bench.root / "shop")


def test_user_hooks_run_in_a_worktree_that_is_made_later(bench):
    bench.hooks("uninstall")
    bench.hooks("install", "--user")
    bench.move_to_a_worktree()
    assert is_refused_what_is_the_persons(bench)


def test_installed_twice_they_act_once(bench):
    bench.hooks("install", "--user")
    bench.supervise()
    bench.start(*four_edits(bench.driver), LAST_WORDS)
    bench.wait_for("Call held")
    assert (bench.status["attempt"], bench.status["calls"]) == (3, 9)

    supervisor(bench.root, "decide", "last", "--yes")
    assert bench.finish() == 0
    assert bench.cart == GOOD
    assert "The user rolled the files back" in bench.model.received[-1]
    assert bench.model.received[-1].count("The user rolled the files back") == 1
    assert bench.status["calls"] == 9
    assert [sum(line.startswith(did) for line in decisions(bench.root)) for did in ("Call held", "Call denied")] == [
        1,
        1,
    ]


def test_a_rate_limit_shows(bench):
    if not bench.driver.shows_limit:
        pytest.skip("it tells nobody of a plain 429")
    bench.supervise()
    bench.start(bench.driver.shell("true"), RATE_LIMIT)
    # Not the status: an agent that gives up also exits.
    until(lambda: "limited" in bench.states, 90)
