"""Huge, broken and hostile commands and output still get an answer."""

from itertools import combinations
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from supervisor.checks import diagnose, judge, plan
from supervisor.checks.discarding import discarding
from supervisor.checks.readers.reading import MAX_FAILURES
from supervisor.events import Check, EffectKind, Kind
from tests.checks.test_real_output import ROOT, RUNS


def judged(command, output, code=1):
    return judge(command, ROOT, ROOT, {}, output, code)


@pytest.mark.parametrize("filler", ["a", " ", "_ ", "'", "a.py:1:", "[", "\x1b[", "1 ", "/a"])
def test_a_line_of_ten_megabytes(filler):
    output = filler * (10_000_000 // len(filler)) + "\nFAILED t.py::test_a - KeyError: 1\n1 failed in 1s\n"
    (check,) = judged("make test | tail", output, 0)
    assert [failure.signature for failure in check.failures] == ["t.py::test_a KeyError"]
    assert diagnose(output)[0].startswith("FAILED t.py")


@pytest.mark.parametrize(
    ("command", "line"),
    [
        ("pytest", "FAILED t.py::test_{} - assert 1 == 2"),
        ("go test ./...", "--- FAIL: Test{} (0.00s)"),
        ("npm run build", "a.ts({},1): error TS2304: Cannot find name 'x'."),
        ("zig build", "a.odd:{}:1: something is wrong"),
    ],
)
def test_a_million_failures_are_capped(command, line):
    (check,) = judged(command, "\n".join(map(line.format, range(1_000_000))))
    assert (check.outcome, len(check.failures), check.whole) == ("fail", MAX_FAILURES, False)


@pytest.mark.parametrize(
    "tail",
    [
        "(" * 50_000,
        ")" * 50_000,
        "$(" * 20_000,
        "a && " * 50_000,
        "a | " * 50_000,
        '"' + "x" * 1_000_000,
        "eval " * 20_000,
        "\udcff\0",
    ],
    ids=lambda tail: ascii(tail[:6]),
)
def test_a_check_is_found_before_a_monstrous_rest(tail):
    assert plan(f"pytest -q\n{tail}", ROOT, ROOT, {})[0].kind == "test"


def test_variables_that_double_stay_small():
    (effect,) = plan("A=xx; " + "A=$A$A; " * 100 + "touch $A", ROOT, ROOT, {})
    assert len(effect.paths[0]) <= 2000


def test_text_in_a_failure_is_one_harmless_line():
    (check,) = judged("pytest", "FAILED t.py::test_\x07a - Error: \x1b]0;title\x07\u202eboom\n1 failed in 1s")
    assert all(f"{failure.signature}{failure.message}".isprintable() for failure in check.failures)
    assert check.failures


PIECES = (
    "pytest go test git stash npm run make cd sed -i -m -c python bash uv find -exec echo $? . "
    "'' ( ) { } | & && || ; > < <<E E ' \" $( ` \\ = X=1 -- timeout tail supervisor tox -e docker env xargs"
)


@given(st.lists(st.lists(st.sampled_from([*PIECES.split(), "\n"]), max_size=9), min_size=30, max_size=30))
def test_any_command_is_planned_and_judged(commands):
    for words in commands:
        command = " ".join(words)
        assert {deed.outcome for deed in plan(command, ROOT, ROOT, {}) if isinstance(deed, Check)} <= {"unknown"}
        assert all(deed.failures for deed in judged(command, "x") if getattr(deed, "outcome", "") == "fail")


WHOLE_COMMANDS = (
    "git -C sub checkout -- a.py", "git stash drop 0", "git clean -fdx", "git restore -s HEAD a", "git push -f origin",
    "find . -name x -exec rm {} ;", "mv -t a b", "sed -i -e s/a/b/ c", "docker compose run -e A=1 web pytest -k a",
    "npm run -w a test -- b", "tox -e py", "python -m pytest a.py::b", "gh run view --json jobs", "mise x -- go test",
    "yarn workspace a test", "python manage.py migrate", "uv pip install -r a", "tar -x -C a", "bash -c true",
)  # fmt: skip


@pytest.mark.parametrize("whole", WHOLE_COMMANDS)
def test_a_command_that_lacks_any_of_its_words_is_still_understood(whole):
    program, *words = whole.split()
    for kept in (kept for size in range(len(words) + 1) for kept in combinations(words, size)):
        command = " ".join([program, *kept])
        assert {deed.kind for deed in judged(command, "")} <= {*get_args(Kind), *get_args(EffectKind)}
        assert discarding(command, ROOT, ROOT).program.partition(" ")[0] in ("", program)


@pytest.mark.parametrize("verb", ["checkout", "clean", "restore", "switch", "rm"])
def test_a_git_verb_alone_is_named_as_what_may_discard(verb):
    assert discarding(f"git {verb}", ROOT, ROOT).program == f"git {verb}"


LINES = sorted({line for run in RUNS for line in run[2]["output"].split("\n")})


@given(st.lists(st.tuples(st.sampled_from(LINES), st.integers(0, 200)), max_size=60), st.sampled_from([0, 1, None]))
def test_scraps_of_every_tools_output_make_a_consistent_check(scraps, code):
    (check,) = judged("make test | cat", "\n".join(line[:size] for line, size in scraps), code)
    assert bool(check.failures) == (check.outcome == "fail")
    assert len({failure.id for failure in check.failures}) == len(check.failures)


def test_a_check_is_found_after_a_huge_heredoc():
    deeds = plan("cat > a.md <<'EOF'\n" + "| f(x) | y |\n" * 200_000 + "EOF\npytest", ROOT, ROOT, {})
    assert [deed.kind for deed in deeds] == ["write", "test"]
