"""Checks that only the output reveals: in git's hooks, and behind programs that are in no table."""

import json

import pytest

from supervisor.checks import judge, plan
from supervisor.events import Check
from supervisor.rules.covers import covers, is_unnamed
from tests.checks.test_identity import HOOKS, check_of, ids
from tests.checks.test_judge import FAILED, PASSED, ROOT, UNUSED, outcomes

IN_GIT = ["pre-commit", "lefthook", "lint-staged", "husky", "script", "pre-push"]
CARGO = "test cart::total ... FAILED\n\ntest result: FAILED. 1 passed; 1 failed; 0 ignored\n"
MYPY = 'a.py:1: error: Name "x" is not defined  [name-defined]\nFound 1 error in 1 file (checked 1 source file)\n'


def deeds(command, output, exit_code):
    return judge(command, ROOT, ROOT, {}, output, exit_code)


def checks(**run):
    return [deed for deed in deeds(**run) if isinstance(deed, Check)]


@pytest.mark.parametrize("manager", IN_GIT)
@pytest.mark.parametrize(("kind", "failure"), [("lint", "cart.py F821 zero"), ("test", "test_cart.py::test_total")])
def test_a_hooks_failure_is_named_and_the_next_clean_run_covers_it(manager, kind, failure):
    (red,) = [check for check in checks(**HOOKS[manager][kind]) if check.outcome == "fail"]
    assert (red.kind, ids(red)) == (kind, [failure])
    green = checks(**HOOKS[manager]["clean"])
    assert {(check.kind, check.outcome) for check in green} == {("lint", "pass"), ("test", "pass")}
    assert any(covers(check, red.failures[0], kind, red) for check in green)


def test_the_tool_covers_its_hooks_failure_but_a_hook_sees_too_few_files_to_cover_the_tools():
    (red,) = [check for check in checks(**HOOKS["husky"]["test"]) if check.outcome == "fail"]
    assert covers(check_of("pytest", PASSED, 0), red.failures[0], "test", red)
    own = check_of("pytest", FAILED)
    assert not any(covers(check, own.failures[0], "test", own) for check in checks(**HOOKS["husky"]["clean"]))


@pytest.mark.parametrize("state", ["untidy", "guarded"])
def test_a_commit_that_a_formatter_or_a_guard_stopped_has_no_failure(state):
    assert {check.outcome for check in checks(**HOOKS["pre-commit"][state])} == {"pass"}


@pytest.mark.parametrize(("command", "code"), [("git commit -m x | tail -40", 0), ("git commit -m x && git push", 1)])
def test_a_commit_that_a_hook_stopped_did_not_happen(command, code):
    assert outcomes(command, HOOKS["pre-commit"]["lint"]["output"], code) == ["lint fail", "test pass"]


def test_a_hook_after_a_commit_is_the_pushes():
    output = f"[work 1234567] Fix it\n{HOOKS['pre-push']['lint']['output']}"
    assert outcomes("git commit -m x && git push", output, 1) == ["commit", "lint fail"]


@pytest.mark.parametrize(
    ("command", "output", "code", "expected"),
    [
        ("cargo llvm-cov", CARGO, 101, "test fail"),
        ("cargo t", CARGO.replace("FAILED", "ok").replace("1 failed", "0 failed"), 0, "test pass"),
        ("go tool gotestsum", "--- FAIL: TestTotal (0.00s)\nFAIL\tshop\t0.1s\n", 1, "test fail"),
        ("dmypy run", MYPY, 1, "type fail"),
        ("cd app && ./dev.sh quick 2>&1 | tail", FAILED, 0, "test fail"),
        ("python scripts/ci.py", FAILED, 1, "test fail"),
        ("python scripts/ci.py", PASSED, 0, "test pass"),
        ("docker run --rm shop pytest -q", FAILED, 1, "test fail"),
        ("ssh builder 'cd shop && ruff check'", UNUSED, 1, "lint fail"),
        ("with-env staging ruff check", "All checks passed!\n", 0, "lint pass"),
        ("rtk test pytest", PASSED, 0, "test pass"),
    ],
)
def test_a_program_that_prints_a_known_tools_verdict_is_a_check(command, output, code, expected):
    assert outcomes(command, output, code) == [expected]


def test_a_linters_version_is_no_check():
    assert outcomes("golangci-lint version", "golangci-lint has version 2.11.3\n") == []


def test_a_wrapped_tool_keeps_its_scope():
    check = check_of("with-env staging pytest tests/test_tax.py", PASSED, 0)
    assert (check.tool, check.scope.paths) == ("pytest", ("tests/test_tax.py",))


@pytest.mark.parametrize("output", [FAILED, PASSED, UNUSED, CARGO, '<testcase name="a"><failure/></testcase>'])
@pytest.mark.parametrize("code", [0, 1])
@pytest.mark.parametrize(
    "command",
    [
        "cat old.log",
        "cat old.log | colourise",
        "grep -A3 FAILED build/output",
        "sed -n 1,9p notes",
        "git show HEAD:ci.out",
        "git log -1 && git push",
        "cat old.log; git commit -m x",
        "git commit --no-verify -m x",
        "docker logs pytest",
        "kubectl logs job/pytest",
        "tmux capture-pane -p",
        "curl https://ci.example.com/7",
        "python show_results.py",
        "python -c 'print(open(\"x\").read())'",
        "summarise run.log",
        "summarise < run",
        "gh issue view 3",
        "codex exec 'run pytest'",
    ],
)
def test_showing_an_old_run_is_no_check(command, output, code):
    assert [c for c in checks(command=command, output=output, exit_code=code) if c.kind != "run" or c.failures] == []


def test_a_program_that_quotes_a_failure_and_ends_well_is_no_check():
    assert outcomes("./dev.sh status", FAILED, 0) == ["run pass", "write"]
    assert not any(isinstance(deed, Check) for deed in plan("cargo llvm-cov", ROOT, ROOT, {}))


@pytest.mark.parametrize(
    ("command", "output", "expected"),
    [
        ("pytest | grep -c FAILED", "3\n", ["test fail"]),
        ("bun test | grep '(fail)' | wc -l", "  0\n", ["test unknown"]),
        ("bun test | grep -c fail", "1\n", ["test unknown"]),
        ("pytest | grep Error", "E   KeyError: 1\n", ["test fail"]),
        ("tsc | tail -2", "     2  src/a.ts:6\n    13  src/b.ts:68\n", ["type fail"]),
        ("go build && mise run lint | tail -1", "[lint] ERROR task failed\n", ["build pass", "lint fail"]),
        ("go vet | head && go test | tail -1", "ok  \tshop\t0.1s\n", ["lint pass", "test pass"]),
    ],
)
def test_what_a_filter_leaves_can_still_give_the_verdict(command, output, expected):
    assert outcomes(command, output) == expected
    assert all(is_unnamed(c) for c in checks(command=command, output=output, exit_code=0) if c.outcome == "fail")


def test_a_junit_report_that_was_cut_still_names_its_tests():
    report = (
        '<testcase classname="com.shop.CartTest" name="total()"><failure type="java.lang.AssertionError" message="4"/>'
        '</testcase><testcase classname="shop/cart" name="TestTax"><failure>no</failure></testcase><testcase name="cu'
    )
    check = check_of("./run_tests.sh | head -c 200", report, 0)
    assert (ids(check), check.whole) == (["CartTest.total", "TestTax"], False)


def test_rspecs_report_names_its_examples():
    error = {"class": "RSpec::Expectations::ExpectationNotMetError", "message": "expected: 3"}
    example = {"full_description": "Cart adds", "status": "failed", "file_path": "./spec/cart_spec.rb"}
    check = check_of("rspec -f json", json.dumps({"examples": [{**example, "exception": error}]}))
    assert [failure.signature for failure in check.failures] == ["spec/cart_spec.rb > Cart adds expectation"]


def test_a_report_from_an_earlier_run_does_not_overrule_the_runner():
    old = '<testsuite><testcase classname="test_a" name="test_a"><failure/></testcase></testsuite>'
    assert check_of("pytest; cat old.xml", PASSED + old, 0).outcome == "pass"


@pytest.mark.parametrize(
    "report",
    [
        '{"testResults": [1, {"assertionResults": [{"title": 2, "status": "failed", "ancestorTitles": 3}]}]}',
        '{"suites": [{"specs": [{"tests": [{"results": [{"error": 1}]}]}]}], "config": []}',
        '{"tests": [{"nodeid": "\\ud800", "outcome": "failed", "call": []}]}',
        '{"specs":\n' * 30_000,
        '<!DOCTYPE a [<!ENTITY b "c">]><testcase name="&b;"><failure/></testcase>',
        '<testcase name="\udcff\0"/>' + "<testcase " * 30_000,
    ],
    ids=range(6),
)
def test_a_broken_report_still_fails(report):
    check = check_of("npm test", report)
    assert check.outcome == "fail" and all(failure.id.isprintable() for failure in check.failures)
