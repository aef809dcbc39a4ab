"""What the memory keeps, and when a fix still holds."""

import time

import pytest

from supervisor.memory.cases import without_case
from supervisor.memory.model import Pattern, Solution, pattern_id
from supervisor.memory.store import MINOR_FOR, Memory
from supervisor.places import Places
from tests.memory.stories import BROKEN, CART, FIXED, TEST, notices, regressions, solved, tell
from tests.support.agent import GOOD, bad
from tests.support.git import git

FORGOTTEN = "NameError: name 'math' is not defined"
EXTENDED = FIXED.replace("sum(prices)", "sum(p for p in prices if p)")


def failed(*names, message="assert 1 == 2"):
    return "".join(f"FAILED {TEST}::test_{name} - {message}\n" for name in names) + f"{len(names)} failed in 0.1s"


@pytest.mark.parametrize(
    ("case", "test"),
    [
        ("t.py::test_a[1-[2]]", "t.py::test_a"),
        ("app/[id]/t.py::test_a[x y]", "app/[id]/t.py::test_a"),
        ("t.Cart.test_a[n=1]", "t.Cart.test_a"),
        ("TestTotal/empty_cart/twice", "TestTotal"),
        ("TestSuite/TestTotal/empty", "TestSuite/TestTotal"),
        ("TestSuite/TestTotal", "TestSuite/TestTotal"),
        ("cart::total::case_2", "cart::total"),
        ("a.py E501 Line too long #3", "a.py E501 Line too long"),
        ("cart.test.ts > fixes issue #3", "cart.test.ts > fixes issue #3"),
    ],
)
def test_a_case_belongs_to_its_test(case, test):
    assert without_case(case) == test


def test_one_bug_is_one_pattern_however_many_cases_fail(shop, entries):
    cases = [f"discount[{n}]" for n in range(70)]
    agent = shop.start().agent.prompt().writes(CART, bad(1)).shell("pytest", failed(*cases), 1)
    agent.writes(CART, bad(2)).shell("pytest", failed(*cases[:9]), 1)
    agent.writes(CART, FIXED).passes(f"pytest '{TEST}::test_discount[0]'")
    assert [entry.pattern.status for entry in entries()] == ["open"]
    agent.passes("pytest")
    (entry,) = entries()
    assert (entry.pattern.signature, entry.pattern.status) == (f"{TEST}::test_discount AssertionError", "solved")
    assert tell(shop.root, "report", errorSignature=f"{TEST}::test_discount[99]").verified


def test_cases_that_fail_in_different_ways_are_different_patterns(shop, entries):
    output = f"FAILED {TEST}::test_a[0] - KeyError: 1\n{failed('a[1]', 'a[2]')}"
    shop.start().agent.prompt().shell("pytest", output, 1)
    assert sorted(entry.pattern.how for entry in entries()) == ["AssertionError", "KeyError"]


@pytest.mark.parametrize("case", ["1", "2"])
def test_a_pattern_that_was_stored_for_one_case_is_still_found(shop, entries, case):
    stored = f"{TEST}::test_discount[1]"
    old = Pattern(pattern_id(f"{stored} AssertionError"), f"{stored} AssertionError", failure=stored, seen=1)
    shop.start()
    with Memory(Places(shop.root)) as memory, memory.writing():
        memory.solve(old, Solution(True, 1.0, "codex", "Round up"))
        memory.save(old)
    shop.agent.prompt().writes(CART, bad(1)).shell("pytest", failed(f"discount[{case}]", "discount[3]"), 1)
    assert [entry.pattern.id for entry in entries()] == [old.id]
    assert "Round up" in notices(shop, "recall")[0]


def slip(agent):
    return agent.writes(CART, bad(1)).shell("pytest", failed("discount", message=FORGOTTEN), 1)


def test_a_forgotten_import_is_kept_only_once_it_comes_back(shop, entries):
    slip(shop.start().agent.prompt()).writes(CART, f"import math\n{bad(1)}").passes("pytest")
    assert entries() == []
    agent = slip(shop.new_agent().prompt("Tidy the cart"))
    assert not notices(shop, "regression") and "import math" in notices(shop, "recall")[0]
    agent.writes(CART, f"import math\n{bad(1)}").passes("pytest")
    assert [entry.pattern.solution for entry in entries()] == ["verified"]


def test_a_slip_that_survived_a_fix_is_kept(shop, entries):
    agent = slip(shop.start().agent.prompt()).writes(CART, bad(2))
    agent.shell("pytest", failed("discount", message=FORGOTTEN), 1).writes(CART, FIXED).passes("pytest")
    assert [entry.pattern.solution for entry in entries()] == ["verified"]


def test_a_lint_finding_that_went_at_once_is_not_kept(shop, entries):
    agent = shop.start().agent.prompt().writes(CART, f"import os\n{FIXED}")
    agent.shell("ruff check", f"{CART}:1:8: F401 `os` imported but unused\nFound 1 error.", 1)
    agent.writes(CART, FIXED).shell("ruff check", "All checks passed!")
    assert entries() == []


def test_a_new_test_that_waited_for_its_code_is_not_kept(shop, entries):
    agent = shop.start().agent.prompt("Add tax")
    agent.writes(TEST, f"{shop.read(TEST)}\n\ndef test_tax():\n    assert total([1], 0) == 2\n")
    agent.shell("pytest", failed("tax"), 1).writes(CART, FIXED).passes("pytest")
    assert entries() == []


def test_a_minor_pattern_that_never_came_back_is_deleted(shop):
    old = Pattern("err-old", "a.py F401 os", status="solved", minor=True, last_seen=time.time() - MINOR_FOR - 1)
    shop.start()
    with Memory(Places(shop.root)) as memory:
        memory.save(old)
        slip(shop.agent.prompt()).writes(CART, FIXED).passes("pytest")
        assert memory.find(old.id) is None


@pytest.mark.parametrize("new_session", [False, True])
def test_a_bent_pass_is_no_fix_and_putting_the_test_back_is_no_regression(shop, entries, new_session):
    agent, real = shop.start().agent.prompt().passes().attempt().attempt(), shop.read(TEST)
    agent = shop.new_agent().prompt("Make it green") if new_session else agent
    agent.writes(TEST, real.replace("==", "<=")).passes()
    assert [(entry.pattern.status, entry.solutions) for entry in entries()] == [("open", ())]
    agent.writes(TEST, real).writes(CART, GOOD).passes()
    assert (notices(shop, "regression"), regressions(shop).status) == ([], "pass")


def committed(shop):
    agent = solved(shop.start())
    git(shop.root, "commit", "-qam", "Round up")
    return agent.prompt("Skip missing prices")


def test_a_rewritten_fix_holds_while_its_check_passes_on_the_present_files(shop):
    agent = committed(shop).writes(CART, EXTENDED)
    assert regressions(shop).status == "fail"
    agent.passes("pytest tests/test_tax.py").shell("ruff check", "All checks passed!")
    assert regressions(shop).status == "fail"
    agent.passes("pytest tests")
    assert regressions(shop).status == "pass"
    git(shop.root, "commit", "-qam", "Skip missing prices")
    assert regressions(shop.step()).status == "pass"
    agent.fails()
    assert regressions(shop).status == "fail"


def test_a_pass_on_other_files_than_the_staged_ones_proves_nothing(shop):
    agent = committed(shop).writes(CART, BROKEN)
    git(shop.root, "add", "-A")
    agent.writes(CART, EXTENDED).passes()
    assert (regressions(shop, staged=True).status, regressions(shop).status) == ("fail", "pass")
    git(shop.root, "add", "-A")
    assert regressions(shop, staged=True).status == "pass"


def test_a_pass_without_the_test_proves_nothing(shop):
    committed(shop).writes(CART, BROKEN).writes(TEST, "def test_other():\n    pass\n").passes()
    assert regressions(shop).status == "fail"


def test_an_edit_that_is_checked_in_the_same_call_raises_no_notice(shop):
    command = f"sed -i s/prices/items/ {CART} && pytest -q"
    committed(shop).shell(command, "2 passed in 0.1s", does=lambda: (shop.root / CART).write_text(EXTENDED))
    assert not notices(shop.step(), "regression")


def test_a_ci_job_that_turns_green_after_a_push_is_not_flaky(shop, entries):
    agent = shop.start().agent.prompt().writes(CART, FIXED).shell("gh pr checks", "test\tfail\t9s\t\n", 1)
    agent.shell("git push").shell("gh pr checks", "test\tpass\t9s\t\n")
    assert [(entry.pattern.failure, entry.pattern.status) for entry in entries()] == [("CI: test", "gone")]


def test_a_fix_is_learned_from_a_commit_hook(shop, entries):
    agent = shop.start().agent.prompt().writes(CART, bad(1)).shell("git commit -am Round", failed("discount"), 1)
    agent.writes(CART, FIXED).shell("git commit -am 'Round up'", "2 passed in 0.1s\n[main 1234567] Round up\n")
    assert [entry.pattern.solution for entry in entries()] == ["verified"]
