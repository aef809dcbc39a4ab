"""What the engine learns beside an agent, with nobody asking."""

import sqlite3

import pytest

from supervisor.memory.store import Memory
from supervisor.places import Places
from tests.memory.stories import BROKEN, CART, FIX_LINE, FIXED, SECRET, TEST, notices, solved, stuck, tell, told
from tests.support.agent import FAILING, GOOD, Agent, bad
from tests.support.cli import Headless, as_json, supervisor, until
from tests.support.git import git, write
from tests.support.shop import configure

FAILURE = "tests/test_cart.py::test_discount"


def catch_up(shop):
    until(lambda: not shop.step().engine.learner.behind)


def failed(*names, message="assert 1 == 2"):
    lines = [f"FAILED tests/test_cart.py::test_{name} - {message}" for name in names]
    return "\n".join(["=== short test summary info ===", *lines, f"{len(names)} failed, 1 passed in 0.1s"])


def test_a_fix_is_learned_in_one_session_offered_in_the_next_and_its_undoing_is_caught(shop):
    first = Agent(shop.root, shop.home)
    with Headless(shop.root) as engine:
        first.prompt("Fix the failing test").writes(CART, bad(1)).fails()
        engine.wait_for("result", action="shell")
        first.says("Round the total up.").writes(CART, FIXED).passes()
        engine.wait_for("result", action="shell")
    (pattern,) = as_json(shop.root, "errors", "list")["patterns"]
    assert (pattern["status"], pattern["solution"]) == ("solved", "verified")
    assert f"+{FIX_LINE}" in supervisor(shop.root, "errors", "show", pattern["id"]).stdout
    git(shop.root, "commit", "-qam", "Round up")

    second = Agent(shop.root, shop.home)
    with Headless(shop.root) as engine:
        second.prompt("Tidy the cart").writes(CART, bad(1))
        assert "Round the total up." in engine.wait_for("notice", rule="regression")["text"]
        second.fails()
        assert 'fixed by "Round the total up." in cart.py' in engine.wait_for("notice", rule="recall")["text"]
    item = next(i for i in as_json(shop.root, "verify", status=1)["items"] if i["id"] == "regressions")
    assert item["status"] == "fail" and pattern["id"] in item["detail"]


def test_the_failed_attempts_the_diff_and_the_proof_are_kept(shop, entries):
    solved(shop.start())
    (entry,) = entries()
    assert (entry.pattern.failure, entry.pattern.attempts, entry.pattern.importance) == (FAILURE, 2, 2)
    assert [(a.text, a.agent, a.result) for a in entry.attempts] == [
        (f"Idea {number}.", "claude-code", "assert 899 == 900") for number in (1, 2)
    ]
    assert "# try 2" in entry.attempts[1].change.diff
    (fix,) = entry.solutions
    assert (fix.verified, fix.text, fix.steps) == (True, "Round the total up.", ("pytest -q",))
    assert fix.change.diff.splitlines()[-2:] == [f"-{BROKEN.splitlines()[1]}", f"+{FIX_LINE}"]
    assert not notices(shop, "recall") + notices(shop, "regression") + notices(shop, "open-pattern")


def test_two_observed_strikes_mark_the_agent_until_a_check_passes(shop):
    agent = stuck(shop.start())
    with Memory(Places(shop.root)) as memory:
        assert memory.standing("claude-code").status == "struggling"
        tell(shop.root, "solve", patternId=memory.search()[0].id, solution="Trust me", agentId="claude-code")
        assert (memory.standing("claude-code").status, shop.step().view.attempt) == ("struggling", 2)
        agent.writes(CART, FIXED).passes()
        assert memory.standing("claude-code").status == "active"


def test_the_returning_error_is_recalled_once_under_its_failure_and_the_agent_is_told(shop):
    solved(shop.start())
    shop.start().new_agent().prompt("Add coupons").writes(CART, bad(7)).fails().fails("pytest -q | tail")
    (notice,) = [notice for notice in shop.start().view.notices if notice.rule == "recall"]
    assert notice.failure == FAILURE and notice.text.startswith("Seen ")
    assert 'fixed by "Round the total up." in cart.py; 2 attempts failed, last "Idea 2."' in notice.text
    assert notice.text in told(shop)


def test_a_near_match_shows_as_similar(shop, entries):
    message = "TypeError: unsupported operand type(s) for +: 'int' and '{}'"
    agent = (
        shop.start().agent.prompt().writes(CART, bad(1)).shell("pytest", failed("a", message=message.format("str")), 1)
    )
    agent.writes(CART, FIXED).passes("pytest").prompt("Add coupons").writes("shop/coupon.py", "x = 1\n")
    agent.shell("pytest", failed("b", message=message.format("list")), 1)
    assert [text.split()[0] for text in notices(shop, "recall")] == ["Similar"]
    assert [entry.pattern.solution for entry in entries()] == ["none", "verified"]


def test_another_failed_assertion_in_the_same_file_is_not_similar(shop):
    solved(shop.start()).prompt("Add coupons").writes("shop/coupon.py", "x = 1\n").shell("pytest", failed("count"), 1)
    assert not notices(shop, "recall")


def test_a_fix_under_a_new_prompt_or_by_the_person_is_learned(shop, entries):
    agent = shop.start().agent.prompt("Run the tests").fails().prompt("What else is wrong here?")
    shop.person_writes({CART: FIXED})
    agent.passes()
    assert f"+{FIX_LINE}" in entries()[0].solutions[0].change.diff


def test_each_failure_gets_the_edit_that_fixed_it(shop, entries):
    agent = shop.start().agent.prompt("Fix the tests").shell("pytest", failed("a", "b"), 1)
    agent.writes("shop/a.py", "a = 1\n").shell("pytest", failed("b"), 1)
    assert not any(entry.solutions for entry in entries())
    agent.writes("shop/b.py", "b = 1\n").passes("pytest")
    fixes = {entry.pattern.failure[-1]: entry.solutions[0].change.paths for entry in entries()}
    assert fixes == {"a": ("shop/a.py",), "b": ("shop/b.py",)}


def test_an_install_is_a_fix_though_no_file_changed(shop, entries):
    shop.start().agent.prompt().fails().shell("pip install money==2").passes()
    assert entries()[0].solutions[0].change.commands == ("pip install money==2",)


STORIES = {
    "the same command passes": (lambda agent: agent.passes(), "flaky"),
    "another command passes": (lambda agent: agent.passes("pytest -q -p no:randomly"), "gone"),
    "it passes through a pipe": (lambda agent: agent.passes("pytest -q 2>&1 | tail"), "flaky"),
    "it passes with a variable set": (lambda agent: agent.passes("export TZ=UTC; pytest -q"), "gone"),
    "it passes after a build": (lambda agent: agent.shell("cargo build", "Finished").passes(), "gone"),
    "other tests pass": (lambda agent: agent.writes(CART, FIXED).passes("pytest tests/test_tax.py"), "open"),
    "the agent writes the old file back": (lambda agent: agent.writes(CART, GOOD).passes(), "open"),
    "git takes it back": (
        lambda agent: agent.shell(f"git checkout -- {CART}", does=lambda: write(agent.root, {CART: GOOD})).passes(),
        "open",
    ),
    "it passes while stashed": (
        lambda agent: agent.shell("git stash", does=lambda: git(agent.root, "stash")).passes(),
        "open",
    ),
    "the test is deleted": (lambda agent: agent.writes(TEST, "from shop.cart import total\n").passes(), "open"),
    "its file is deleted": (lambda agent: agent.shell(f"rm {TEST}", does=(agent.root / TEST).unlink).passes(), "open"),
    "the test is skipped": (
        lambda agent: agent.writes(
            TEST, (agent.root / TEST).read_text().replace("def test", "@pytest.mark.skip\ndef test")
        ).passes(),
        "open",
    ),
}


@pytest.mark.parametrize("name", STORIES)
def test_a_pass_that_is_no_solution(shop, entries, name):
    story, status = STORIES[name]
    story(shop.start().agent.prompt().attempt())
    (entry,) = entries()
    assert (entry.pattern.status, entry.pattern.flaky, entry.solutions) == (status, status == "flaky", ())


@pytest.mark.parametrize("name", STORIES)
def test_a_pass_that_is_no_solution_in_a_log_read_afterwards(shop, entries, name):
    story, status = STORIES[name]
    story(shop.agent.prompt().attempt())
    catch_up(shop.start())
    (entry,) = entries()
    assert (entry.pattern.status, entry.solutions) == (status, ())


def test_a_rollback_is_no_solution_even_with_other_work_after_it(shop, entries):
    agent = stuck(shop.start())
    shop.roll_back()
    agent.writes("shop/tax.py", "RATE = 20\n").passes()
    assert (entries()[0].pattern.status, entries()[0].solutions) == ("open", ())


def test_a_fix_after_rolling_back_to_the_first_failure_is_a_solution(shop, entries):
    agent = shop.start().agent.prompt("Fix the failing test").fails().attempt().attempt()
    shop.roll_back()
    agent.writes(CART, FIXED).passes()
    assert f"-{GOOD.splitlines()[1]}\n+{FIX_LINE}" in entries()[0].solutions[0].change.diff


def test_history_is_learned_from_the_logs_edits_and_only_once(shop, entries):
    solved(shop)
    catch_up(shop.start())
    (entry,) = entries()
    assert f"+{FIX_LINE}" in entry.solutions[0].change.diff and len(entry.attempts) == entry.pattern.seen == 2
    catch_up(shop.start())
    assert entries() == [entry]


def test_what_a_killed_engine_had_not_learned_yet_is_learned_at_the_next_start(shop, entries):
    shop.start().agent.prompt().passes().attempt()
    # The events reach the journal, and the process ends before anything else happens.
    killed, shop.engine = shop.engine, None
    for step in (shop.agent.attempt, lambda: shop.agent.writes(CART, FIXED).passes()):
        step()
        killed.catch_up()
    killed.workspace.journal.close()
    assert entries()[0].pattern.attempts == 1
    catch_up(shop.start())
    (entry,) = entries()
    assert (entry.pattern.seen, entry.pattern.attempts, entry.pattern.status) == (2, 2, "solved")


def test_learning_waits_for_another_writer_without_holding_the_engine_up(shop, entries):
    engine, shop.engine = shop.start().engine, None
    shop.agent.prompt().attempt()
    engine.catch_up()
    other = sqlite3.connect(Places(shop.root).database, isolation_level=None)
    other.execute("BEGIN IMMEDIATE")
    engine.learner.run()
    assert engine.learner.behind and not entries()
    other.close()
    shop.engine = engine
    catch_up(shop)
    assert entries()[0].pattern.attempts == 1


def test_a_bug_in_learning_is_shown_and_the_counting_goes_on(shop, monkeypatch):
    monkeypatch.setattr("supervisor.memory.learn_from_check.Lesson.learn", lambda *_: 1 / 0)
    stuck(shop.start())
    assert shop.view.attempt == 2 and "ZeroDivisionError" in notices(shop, "memory")[0]


def test_a_worktree_recalls_what_another_learned(shop, tmp_path):
    solved(shop.start())
    shop.stop()
    git(shop.root, "worktree", "add", "-q", str(tmp_path / "other"))
    shop.root = (tmp_path / "other").resolve()
    shop.start().new_agent().prompt("Add coupons").attempt()
    assert "Round the total up." in notices(shop, "recall")[0]


def test_an_agent_that_reports_a_failing_tests_id_gets_the_verified_fix(shop):
    solved(shop.start())
    reply = tell(shop.root, "report", errorSignature=FAILURE)
    assert (reply.type, reply.verified, reply.verification_steps) == ("solution_found", True, ("pytest -q",))
    assert FIX_LINE in reply.diff
    assert tell(shop.root, "solve", patternId=reply.pattern_id, solution="Mine").solution == "Round the total up."


def test_secrets_are_masked_before_they_are_stored(shop):
    agent = shop.start().agent.prompt().says(f"Use {SECRET}").writes(CART, f'{bad(1)}TOKEN = "{SECRET}"\n')
    agent.shell(f"TOKEN={SECRET} pytest", FAILING.format(message=f"KeyError: {SECRET}"), 1)
    agent.says(f"Keep {SECRET}").writes(CART, f'{FIXED}KEY = "{SECRET}"\n').passes(f"TOKEN={SECRET} pytest")
    with Memory(Places(shop.root)) as memory:
        stored = [memory.rows(f"SELECT * FROM {table}") for table in ("patterns", "attempts", "solutions")]
    assert all(stored) and SECRET not in repr(stored)


def test_with_error_tracking_off_nothing_is_learned_then_or_later(shop, entries):
    configure(shop.root, rollback_guard={"error_tracking": False})
    solved(shop.start())
    assert "error_tracking" in supervisor(shop.root, "errors", "report", "Boom", status=1).stderr
    configure(shop.root)
    catch_up(shop.start())
    assert entries() == []
