"""Two failures are one only if the output shows that they are, and only the code's own failures count."""

import json

import pytest

from supervisor.checks import judge
from supervisor.events import Check
from supervisor.rules.covers import is_unnamed, same_failure
from tests.checks.record import HERE, ROOT

RULE = "═" * 39
HOOKS = json.loads((HERE / "recorded" / "hooks.json").read_text())


def check_of(command, output, exit_code=1):
    (check,) = [deed for deed in judge(command, ROOT, ROOT, {}, output, exit_code) if isinstance(deed, Check)]
    return check


def ids(check):
    return [failure.id for failure in check.failures]


# The layouts are those in rtk's source.
@pytest.mark.parametrize("cross", ["❌", "[FAIL]"])
@pytest.mark.parametrize(
    ("command", "condensed", "full"),
    [
        (
            "pytest",
            f"Pytest: 4 passed, 1 failed\n{RULE}\n\nFailures:\n1. ❌ TestCart.test_total[a.b]\n"
            "     >       assert total() == 3\n     E       assert 4 == 3\n     tests/test_cart.py:9: AssertionError\n",
            "FAILED tests/test_cart.py::TestCart::test_total[a.b] - assert 4 == 3\n1 failed in 0.1s\n",
        ),
        (
            "rtk pytest",
            f"Pytest: 4 passed, 1 failed\n{RULE}\n\nFailures:\n1. ❌ test_total\n     E       KeyError: 1\n\n"
            "2. ❌ tests/test_cart.py::test_total\n     KeyError: 1\n",
            "FAILED tests/test_cart.py::test_total - KeyError: 1\n1 failed in 0.1s\n",
        ),
        (
            "go test ./...",
            f"Go test: 3 passed, 1 failed in 1 packages\n{RULE}\n\n📦 cart (3 passed, 1 failed)\n  ❌ TestTotal\n"
            "     cart_test.go:9: got 4, want 3\n",
            "--- FAIL: TestTotal (0.00s)\n    cart_test.go:9: got 4, want 3\nFAIL\nFAIL\tshop/cart\t0.1s\n",
        ),
        (
            "cargo test",
            f"FAILURES (1):\n{RULE}\n1. ---- cart::total stdout ----\n\ntest result: FAILED. 1 passed; 1 failed\n",
            "test cart::total ... FAILED\ntest result: FAILED. 1 passed; 1 failed\n",
        ),
        (
            "npx tsc",
            f"TypeScript: 1 errors in 1 files\n{RULE}\nsrc/a.ts (1 errors)\n  L3: TS2304 Cannot find name 'tax'.\n",
            "src/a.ts(3,1): error TS2304: Cannot find name 'tax'.\n",
        ),
        (
            "go build ./...",
            f"Go build: 1 errors\n{RULE}\n1. cart/cart.go:3:2: undefined: tax\n",
            "cart/cart.go:3:2: undefined: tax\n",
        ),
    ],
)
def test_a_condensed_failure_is_the_one_that_the_tool_reported(command, condensed, full, cross):
    (one,), (other,) = check_of(command, condensed.replace("❌", cross)).failures, check_of(command, full).failures
    assert same_failure(one, other)


def test_condensed_javascript_tests_go_by_their_names():
    check = check_of("vitest run", "PASS (4) FAIL (2)\n\n1. cart adds\n   Error: no\n2. cart rounds\n   Error: no\n")
    assert ids(check) == ["cart adds", "cart rounds"]


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("pytest", "✓ Pytest: 4 passed"),
        ("go test ./...", "✓ Go test: 4 passed in 2 packages"),
        ("cargo test", "✓ cargo test: 4 passed (1 suite, 0.01s)"),
        ("vitest run", "PASS (4) FAIL (0)"),
        ("ruff check", "✓ Ruff: No issues found"),
    ],
)
def test_a_condensed_pass_needs_no_exit_status(command, output):
    assert check_of(f"{command} | tail -1", output, 0).outcome == "pass"


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("pytest", "40 ok, 1 failed\nE   assert 1 == 10\ntests/test_shop.py:7: AssertionError\n"),
        ("npm test", "1 failed\nAssertionError: expected 4 to be 3\n"),
        ("set -o pipefail; pytest | tail -1", "KeyError: 'id'\n"),
        ("go test ./...", "--- FAIL: REDACTED (0.00s)\nFAIL\n"),
        ("bun test", "(fail) cart > (unnamed) [1.00ms]\n 0 pass\n 1 fail\n"),
        ("ruff check", f"Ruff: 2 issues in 1 files\n{RULE}\nTop rules:\n  F401 (2x)\n"),
        ("bun run lint | tail -3", '  × Some errors were emitted.\n\nerror: script "lint" exited with code 1\n'),
        ("prek run | grep Failed", f"mypy{'.' * 60}Failed\n"),
    ],
)
def test_a_failure_that_could_be_any_of_several_has_no_name(command, output):
    assert is_unnamed(check_of(command, output))


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("biome lint", "a.tsx:8:3 lint/correctness/useExhaustiveDependencies ━━━\n\n  × This hook lacks {}.\n"),
        ("oxlint", "a.tsx:8:3: React Hook useEffect has a missing dependency: '{}' [Error/react/exhaustive-deps]\n"),
        ("npm run build", 'error: Rollup failed to resolve import "{}" from "src/a.ts".\n'),
        ("./run_tests.sh", 'FAIL: test "{}": wrong total\n'),
        ("pytest", "FAILED test_a.py::test_long[" + "x-" * 170 + "{}] - assert 0\n1 failed in 0.1s\n"),
    ],
)
def test_the_same_words_about_something_else_are_another_failure(command, output):
    one, other = (check_of(command, output.format(name)) for name in ("body", "version"))
    assert not is_unnamed(one)
    assert ids(one) != ids(other)


def test_a_scripts_numbered_cases_differ_but_its_values_do_not():
    def failing(case, total):
        return ids(check_of("./run_tests.sh", f"FAIL: case {case}: total is {total}\n"))

    assert failing(1, 4) == failing(1, 5) != failing(2, 4)


@pytest.mark.parametrize("manager", ["pre-commit run", "prek run"])
def test_a_hook_that_fixed_its_own_finding_is_no_failure(manager):
    check = check_of(**HOOKS[manager]["untidy"])
    assert (check.outcome, check.failures, check.summary) == ("unknown", (), "it fixed its own findings")


def test_a_linter_that_fixed_everything_is_no_failure():
    command = "ruff check --fix --exit-non-zero-on-fix"
    assert check_of(command, "Found 1 error (1 fixed, 0 remaining).\n").outcome == "unknown"
    assert check_of(command, "a.py:1:1: F821 Undefined name `x`\nFound 2 errors (1 fixed, 1 remaining).\n").failures


@pytest.mark.parametrize("manager", ["pre-commit run", "prek run"])
def test_a_hook_that_guards_a_branch_is_no_failure(manager):
    assert check_of(**HOOKS[manager]["guarded"]).outcome == "pass"


@pytest.mark.parametrize("manager", ["pre-commit run", "prek run", "lefthook run"])
def test_a_hook_managers_failures_are_those_of_its_tools(manager):
    runs = HOOKS[manager]
    assert ids(check_of(**runs["lint"])) == ["cart.py F821 zero"]
    assert ids(check_of(**runs["test"])) == ["test_cart.py::test_total"]
    assert check_of(**runs["clean"]).outcome == "pass"


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("pytest", "FAILED test_a.py::test_a - OSError: connect to ('::1', 5432) refused\n1 failed in 0.1s\n"),
        ("npm test", "Error: connect ECONNREFUSED 127.0.0.1:6379\nError: Timed out waiting for the server\n"),
        ("go test ./...", "go: updates to go.mod needed; to update it:\n\tgo mod tidy\n"),
        ("pre-commit run", f"eslint{'.' * 60}Failed\n- hook id: eslint\n\nExecutable `eslint` not found\n"),
    ],
)
def test_the_environments_failure_is_blocked(command, output):
    check = check_of(command, output)
    assert (check.outcome, check.cause) == ("blocked", "environment")


def test_the_environments_failures_are_left_out_of_the_codes():
    output = "FAILED t.py::test_a - OSError: Read-only file system\nFAILED t.py::test_b - assert 0\n2 failed in 0.1s\n"
    check = check_of("pytest", output)
    assert (ids(check), check.whole) == (["t.py::test_b"], False)


def test_what_git_and_the_shell_say_is_not_the_checks():
    conflict = "error: could not apply 6247df3... Add tax\n"
    assert check_of("go build ./... | head && git rebase --continue | tail", conflict, 0).outcome != "fail"
    start_up = "/home/dev/.claude/shell-snapshots/snapshot-bash-1.sh: line 9: rbenv: command not found\n"
    assert check_of("./run_tests.sh", f"{start_up}FAIL: total\n").outcome == "fail"
