"""Undone fixes, open patterns and the failure registry."""

import json

import pytest

from supervisor.memory.failure_registry import REGISTRY, FailureRegistry
from tests.memory.stories import BROKEN, CART, FIX_LINE, FIXED, notices, regressions, solved, stuck, told
from tests.support.agent import GOOD
from tests.support.git import git, write


def committed_fix(shop):
    agent = solved(shop.start())
    git(shop.root, "commit", "-qam", "Round up")
    return agent.prompt("Tidy the cart")


@pytest.mark.parametrize("text", [BROKEN, FIXED.replace("    return", "    # return") + "    pass\n"])
def test_taking_out_a_fix_is_noticed_and_fails_verify(shop, entries, text):
    committed_fix(shop).writes(CART, text)
    (notice,) = notices(shop, "regression")
    assert "Round the total up." in notice and entries()[0].pattern.id in notice and notice in told(shop)
    assert notice in regressions(shop).detail and regressions(shop).status == "fail"
    assert regressions(shop, staged=True).status == "pass"
    git(shop.root, "add", "-A")
    assert regressions(shop, staged=True).status == "fail"
    git(shop.root, "commit", "-qm", "Tidy")
    assert regressions(shop).status == "fail"


HARMLESS = {
    "more code": {CART: f"{FIXED}\n\ndef tax():\n    return 0\n"},
    "a comment": {CART: FIXED.replace("100)\n", "100)  # rounds up\n")},
    "wrapped": {CART: FIXED.replace("-(-sum", "-(\n        -sum").replace("// 100)", "// 100\n    )")},
    "line endings": {CART: FIXED.replace("\n", "\r\n")},
    "moved": {CART: "from shop.totals import total\n", "shop/totals.py": FIXED},
}


@pytest.mark.parametrize("name", HARMLESS)
def test_a_change_that_keeps_the_fix_is_quiet(shop, name):
    committed_fix(shop)
    shop.person_writes(HARMLESS[name])
    assert (notices(shop, "regression"), regressions(shop).status) == ([], "pass")


def test_a_fix_that_was_never_committed_is_guarded_too(shop):
    agent = shop.start().agent.prompt("Fix the failing test").fails().writes(CART, FIXED).passes()
    assert regressions(shop).status == "pass"
    agent.writes(CART, GOOD)
    assert git(shop.root, "status", "--porcelain") == ""
    assert notices(shop, "regression") and regressions(shop).status == "fail"
    git(shop.root, "switch", "-qc", "other")
    assert regressions(shop).status == "pass"


def test_throwing_away_the_work_that_had_the_error_passes_verify(shop):
    solved(shop.start())
    git(shop.root, "checkout", "--", ".")
    assert regressions(shop).status == "pass"


def test_a_fix_that_only_removed_a_line_is_undone_when_the_line_is_back(shop):
    broken = FIXED.replace(FIX_LINE, f"    discount += 1\n{FIX_LINE}")
    agent = shop.start().agent.prompt().writes(CART, broken).fails().writes(CART, FIXED).passes()
    assert not notices(shop, "regression")
    agent.writes(CART, broken)
    assert notices(shop, "regression")


def test_one_line_of_a_long_fix_may_change(shop):
    long = GOOD + "".join(f"RATE_{number} = {number}\n" for number in range(6))
    agent = shop.start().agent.prompt("Fix the tests").fails().writes(CART, long).passes()
    agent.writes(CART, long.replace("= 5", "= 50"))
    assert not notices(shop, "regression")
    agent.writes(CART, GOOD)
    assert notices(shop, "regression")


def test_a_stash_or_another_branch_undoes_nothing(shop):
    git(shop.root, "branch", "old")
    agent = solved(shop.start())
    agent.shell("git stash", does=lambda: git(shop.root, "stash"))
    agent.shell("git stash pop", does=lambda: git(shop.root, "stash", "pop"))
    git(shop.root, "commit", "-qam", "Round up")
    agent.shell("git switch old", does=lambda: git(shop.root, "switch", "-q", "old"))
    assert shop.person_writes({CART: GOOD}).read(CART) == GOOD and not notices(shop, "regression")


def test_an_undoing_while_nothing_ran_is_noticed_at_the_next_start_and_only_then(shop):
    committed_fix(shop)
    shop.stop()
    write(shop.root, {CART: BROKEN})
    assert len(notices(shop.start().step(), "regression")) == 1
    assert sum("Fix undone" in row.text for row in shop.start().step().engine.workspace.recorder.rows) == 1


def test_an_edit_to_a_file_with_an_open_pattern_shows_it_once(shop):
    stuck(shop.start())
    shop.roll_back()
    agent = shop.step().new_agent().prompt("Add coupons").writes("README.md", "# Coupons\n")
    assert not notices(shop, "open-pattern")
    agent.writes(CART, f"{GOOD}A = 1\n").writes(CART, f"{GOOD}A = 2\n")
    (notice,) = notices(shop, "open-pattern")
    assert "test_cart.py::test_discount" in notice and "2 failed attempts" in notice


def register(root, *entries):
    lines = [
        e if isinstance(e, str) else json.dumps({"failure_id": "FAIL-1", "status": "active", **e}) for e in entries
    ]
    write(root, {REGISTRY: "\n".join(["# one entry a line", *lines]) + "\n"})


def test_the_registrys_files_and_patterns_are_checked(shop):
    rule = {"affected_files": ["shop/**/*.py"], "regression_pattern": r"\bfloat\(", "prevention_rule": "Use cents"}
    register(shop.root, rule, {"failure_id": "FAIL-2", "status": "resolved", "regression_pattern": "."})
    agent = shop.start().agent.prompt().writes("README.md", "# Shop\n")
    assert (notices(shop, "registry"), regressions(shop).status) == ([], "pass")
    agent.writes(CART, FIXED)
    assert notices(shop, "registry") == ['shop/cart.py has registered failure "FAIL-1": "Use cents"']
    assert regressions(shop).status == "unknown"
    agent.writes(CART, f"{FIXED}RATE = float(1)\n")
    assert notices(shop, "registry")[1] == 'Registered failure "FAIL-1" is back in shop/cart.py: "Use cents"'
    assert regressions(shop).status == "fail"
    register(shop.root, rule, {"status": "resolved"})
    assert regressions(shop).status == "pass"


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"regression_pattern": "(unclosed"}, "is invalid"),
        ({"regression_pattern": "(" * 480 + ")" * 480}, "is invalid"),
        ({"regression_pattern": "(a|aa)+$"}, "too slow"),
        ({"regression_pattern": "((a{1000}){1000}){1000}"}, "too slow"),
        ({"affected_files": 7}, "line 2"),
        ("{not json", "line 2"),
    ],
)
def test_a_bad_registry_entry_is_named_and_the_others_are_still_checked(tmp_path, entry, cause):
    register(tmp_path, entry, {"failure_id": "FAIL-2", "regression_pattern": "!$"})
    bad, good = FailureRegistry(str(tmp_path)).check({"a.py": (None, b"a" * 200 + b"!")}, 60)
    assert (bad.kind, good.kind) == ("unchecked", "pattern") and cause in bad.text
