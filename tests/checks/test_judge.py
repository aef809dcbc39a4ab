"""Outcomes in chains and pipes, where the exit status is shared, hidden or misleading."""

import pytest

from supervisor.checks import diagnose, judge
from supervisor.events import Check

ROOT = "/home/dev/shop"
FAILED = "FAILED tests/test_cart.py::test_total - assert 4 == 3\n1 failed, 2 passed in 0.1s\n"
PASSED = "3 passed in 0.1s\n"
UNUSED = "shop/a.py:1:8: F401 [*] `os` imported but unused\nFound 1 error.\n"
GTEST = "t.cc:2: Failure\n[  FAILED  ] Cart.Total (0 ms)\n[  PASSED  ] 0 tests.\n"
CRASH = 'Traceback (most recent call last):\n  File "{}", line 1, in <module>\n    run()\nKeyError: 1\n'


def judged(command, output, code=0, **more):
    return judge(command, ROOT, ROOT, {}, output, code, **more)


def outcomes(command, output, code=0):
    return [f"{s.kind} {s.outcome}" if isinstance(s, Check) else s.kind for s in judged(command, output, code)]


@pytest.mark.parametrize(
    ("command", "output", "code", "expected"),
    [
        ("ruff check . && pytest && git commit -am x", UNUSED, 1, ["lint fail"]),
        ("ruff check . && pytest && git push", f"All checks passed!\n{FAILED}", 1, ["lint pass", "test fail"]),
        ("ruff check . | tail && pytest", UNUSED + PASSED, 0, ["lint fail", "test pass"]),
        ("cc t.c -o unit_tests && ./unit_tests", GTEST, 1, ["build pass", "test fail"]),
        ("cc t.c -o unit_tests && ./unit_tests | tail", GTEST, 0, ["build pass", "test fail"]),
        ("make && make test", "total is off\nmake: *** [Makefile:7: test] Error 1\n", 2, ["build pass", "test fail"]),
        ("tsc | grep 'error TS'", "", 1, ["type pass"]),
        ("tsc | grep cart.ts | head", "", 0, ["type unknown"]),
        ("python verify_cart.py", "usage: verify_cart.py FILE\n", 2, ["write"]),
        ("python show_log.py", "[FAIL] total\n", 1, ["write"]),
        ("ruff check .; pytest", UNUSED + PASSED, 0, ["lint fail", "test pass"]),
        ("tsc && pytest | tail -3", FAILED, 0, ["type pass", "test fail"]),
        ("pytest && grep TODO a.py", PASSED, 1, ["test pass"]),
        ("pytest && git commit -m x", f"{PASSED}nothing to commit\n", 1, ["test pass", "commit"]),
        ("git stash && pytest && git stash pop", FAILED, 1, ["stash", "test fail"]),
        ("git stash && pytest; git stash pop", FAILED, 0, ["stash", "test fail", "unstash"]),
        (
            "git stash -q; pytest; git stash pop -q; pytest",
            PASSED + FAILED,
            1,
            ["stash", "test pass", "unstash", "test fail"],
        ),
        (
            "go test; echo ===; go test | tail",
            "--- FAIL: TestA\nFAIL\n===\nok  \tx\t0.1s",
            0,
            ["test fail", "test pass"],
        ),
        ("pytest a && pytest b && pytest c", PASSED + FAILED, 1, ["test pass", "test fail"]),
        ("pip install tax && pytest", "ERROR: No matching distribution found for tax", 1, ["add-dependency"]),
        ("set -e\npytest\ngit push", FAILED, 1, ["test fail"]),
        ("set -o pipefail; ./test.sh | tail -1 && git push", "it broke\n", 1, ["test fail"]),
        ("cd nowhere && pytest", "bash: cd: nowhere: No such file or directory\n", 1, ["test blocked"]),
        ("go build ./... && go vet ./...", "./a.go:1:2: undefined: x\n", 1, ["build fail"]),
        (
            "go build ./... && go test ./...",
            "a_test.go:1:2: undefined: x\nFAIL\tx/a [build failed]\n",
            1,
            ["build pass", "test fail"],
        ),
        ("npm run lint && npm test", f"> lint\n> test\n{FAILED}", 1, ["lint pass", "test fail"]),
        ("npm run build && npm test", "a.ts(1,1): error TS2304: Cannot find name 'x'.\n", 2, ["build fail"]),
    ],
)
def test_each_check_of_a_chain_gets_its_own_outcome(command, output, code, expected):
    assert outcomes(command, output, code) == expected


@pytest.mark.parametrize(
    ("command", "output", "outcome"),
    [
        ('./test.sh; echo "exit: $?"', "it broke\nexit: 3\n", "fail"),
        ("./test.sh | tail -1; echo ${PIPESTATUS[0]}", "fine\n0\n", "pass"),
        ("./test.sh | tail -1; echo $?", "who knows\n0\n", "unknown"),
        ("./test.sh > /dev/null && echo GOOD || echo BAD", "GOOD\n", "pass"),
        ("./test.sh > /dev/null && echo GOOD || echo BAD", "BAD\n", "fail"),
        ("./test.sh || echo BAD", "it broke\nBAD\n", "fail"),
        ("tsc --noEmit | head", "", "pass"),
        ("tsc --noEmit | grep cart.ts", "", "unknown"),
        ("tsc --noEmit | wc -l", "12\n", "unknown"),
        ("tsc --noEmit > /tmp/log; ls", "", "unknown"),
        ("go test ./... | grep -v ^ok", "", "pass"),
        ("go test ./... | head -2", "ok  \tx/a\t0.1s\nok  \tx/b\t0.1s\n", "unknown"),
        ("go test ./... | grep ^ok", "ok  \tx/a\t0.1s\n", "unknown"),
        ("pytest | head -2", "== test session starts ==\ncollected 9 items\n", "unknown"),
        ("pytest > /tmp/log 2>&1; tail -2 /tmp/log", FAILED, "fail"),
        ("pytest &", "", "unknown"),
        ("npm test | tail", f"error: only a log line\n{PASSED}", "pass"),
    ],
)
def test_a_hidden_status_is_recovered_or_else_unknown(command, output, outcome):
    assert [deed.outcome for deed in judged(command, output)] == [outcome]


@pytest.mark.parametrize(
    ("command", "output", "code"),
    [
        ("pytest", "bash: pytest: command not found", 127),
        ("npm test | tail", "sh: 1: jest: not found", 0),
        ("python -m pytest", "/usr/bin/python: No module named pytest", 1),
        ("pytest t.py", "ERROR: file or directory not found: t.py\n\nno tests ran in 0.00s", 4),
        ("pytest -k nothing", "9 deselected in 0.01s", 5),
        ("go test -run Nothing", "ok  \tx/a\t0.1s [no tests to run]", 0),
        ("make test", "make: *** No rule to make target 'test'.  Stop.", 2),
        ("cargo build", "error: failed to download from `x`\nCould not resolve host: x", 101),
        ("pytest", "FAILED t.py::test_a - OSError: [Errno 30] Read-only file system\n1 failed in 1s", 1),
    ],
)
def test_a_check_that_could_not_run_is_blocked(command, output, code):
    (check,) = judged(command, output, code)
    assert (check.outcome, check.failures) == ("blocked", ())
    assert check.summary


def test_a_test_about_permissions_still_fails():
    (check,) = judged("pytest", "FAILED t.py::test_a - assert 'permission denied' == ''\n1 failed in 1s", 1)
    assert check.outcome == "fail"


def test_a_run_that_was_killed_is_unknown():
    assert outcomes("timeout 5 pytest", "tests/test_cart.py ..", 124) == ["test unknown"]
    assert outcomes("tsc", "", None) == ["type unknown"]


def test_cut_output_is_not_whole():
    assert judged("pytest | tail -2", FAILED)[0].whole
    assert not judged("pytest | tail -2", FAILED.replace("1 failed", "5 failed"))[0].whole
    assert not judged("pytest -x", f"! stopping after 1 failures !\n{FAILED}", 1)[0].whole
    assert not judged("go vet ./...", "a.go:1:2: undefined: x\n", 1, cut=True)[0].whole


def test_a_failure_that_is_not_named_goes_by_its_command():
    (check,) = judged("pytest -q | tail -1", "2 failed, 1 passed in 0.1s\n")
    assert [failure.signature for failure in check.failures] == ["pytest -q 2 failed"]
    assert not check.whole


def test_passed_and_skipped_tests_are_named():
    (check,) = judged("cd api && pytest -v", "t.py::test_a PASSED\nt.py::test_b SKIPPED (later)\n1 passed in 1s")
    assert (check.passed, check.skipped, check.summary) == (("api/t.py::test_a",), ("api/t.py::test_b",), "1 passed")


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ("SyntaxError: invalid syntax", "syntax"),
        ("sqlite3.OperationalError: no such table: carts", "database"),
        ("ConnectionRefusedError: [Errno 111] Connection refused", "service"),
        ("KeyError: 1", ""),
    ],
)
def test_the_cause_of_a_failure(message, cause):
    assert judged("pytest", f"FAILED t.py::test_a - {message}\n1 failed in 1s", 1)[0].cause == cause


def test_only_the_projects_own_crash_is_a_check():
    assert outcomes("python app.py", CRASH.format("app.py"), 1) == ["run fail"]
    assert outcomes("python app.py", "fine") == ["run pass", "write"]
    assert outcomes("python app.py", "usage: app.py NAME", 2) == ["write"]
    assert outcomes("python /tmp/try.py", CRASH.format("/tmp/try.py"), 1) == ["write"]
    assert outcomes("python -c 'import shop; {}[1]'", CRASH.format("<string>"), 1) == []
    assert outcomes("cat crash.log", CRASH.format("app.py")) == ["read"]


def test_an_unknown_tool_keeps_its_signature_when_values_change():
    def signatures(output):
        return [failure.signature for failure in judged("zig test a.zig", output, 1)[0].failures]

    first = signatures("[12:01:07] started\nerror: worker 4411 crashed at 0x7f01 in /tmp/run-a1b2/x\nDone in 3s")
    assert first == signatures("[12:09:55] started\nerror: worker 9 crashed at 0x55aa in /tmp/run-zz9/x\nDone in 9s")
    assert first != signatures("error: queue is full")


@pytest.mark.parametrize(
    ("output", "line", "outside"),
    [
        ("starting\nzsh: command not found: jq", "zsh: command not found: jq", True),
        ("curl: (6) Could not resolve host: shop.test", "curl: (6) Could not resolve host: shop.test", True),
        ("HTTP 429 Too Many Requests", "HTTP 429 Too Many Requests", True),
        ("connect ECONNREFUSED 127.0.0.1:5432", "connect ECONNREFUSED 127.0.0.1:5432", True),
        (CRASH.format("app.py"), "KeyError: 1", False),
        ("ModuleNotFoundError: No module named 'tax'", "ModuleNotFoundError: No module named 'tax'", False),
        ("\x1b[31mfatal: bad revision\x1b[0m\nhint: try again", "fatal: bad revision", False),
        ("String to replace not found in file.", "String to replace not found in file.", False),
        ("", "", False),
    ],
)
def test_the_line_that_says_why_a_call_failed(output, line, outside):
    assert diagnose(output) == (line, outside)
