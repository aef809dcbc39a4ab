"""What the real tools printed for projects with planted defects; record.py says how it was made."""

import json
import re
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from supervisor.checks import judge, plan
from supervisor.events import Check

HERE = Path(__file__).parent
ROOT = "/home/dev/shop"


def recorded():
    for path in sorted(HERE.glob("projects/*.toml")):
        runs = json.loads((HERE / "recorded" / f"{path.stem}.json").read_text())
        for case in tomllib.loads(path.read_text())["case"]:
            for command in case["commands"]:
                yield case, command, runs["broken"][command], runs["fixed"][command]


RUNS = list(recorded())
every_run = pytest.mark.parametrize(("case", "command", "broken", "fixed"), RUNS, ids=[run[1] for run in RUNS])


def check_of(command, run, root=ROOT):
    (check,) = [deed for deed in judge(command, root, root, {}, **run) if isinstance(deed, Check)]
    return check


def signatures(check):
    return {failure.signature for failure in check.failures}


@every_run
def test_the_planted_defects_are_named(case, command, broken, fixed):
    check = check_of(command, broken)
    assert (check.kind, check.outcome) == (case["kind"], "fail")
    assert sorted(failure.id for failure in check.failures) == case["failures"]


@every_run
def test_the_repaired_project_passes(case, command, broken, fixed):
    check = check_of(command, fixed)
    assert (check.kind, check.outcome, check.failures) == (case["kind"], "pass", ())


@every_run
def test_the_plan_knows_the_kind_before_the_command_runs(case, command, broken, fixed):
    planned = [(deed.kind, deed.outcome) for deed in plan(command, ROOT, ROOT, {}) if isinstance(deed, Check)]
    assert planned == ([] if case["kind"] == "run" else [(case["kind"], "unknown")])


@every_run
def test_every_way_of_running_a_tool_agrees_on_how_a_test_fails(case, command, broken, fixed):
    first = next(run for run in RUNS if run[0] is case)
    full = {failure.id: failure.how for failure in check_of(first[1], first[2]).failures}
    assert all(failure.how in ("", full[failure.id]) for failure in check_of(command, broken).failures)


@every_run
def test_a_failure_shows_with_no_exit_status(case, command, broken, fixed):
    assert check_of(command, {**broken, "exit_code": None}).outcome == "fail"


@every_run
def test_failing_output_cut_at_any_line_is_never_a_pass(case, command, broken, fixed):
    lines = broken["output"].splitlines(keepends=True)
    for size in range(3, min(len(lines), 30)):
        deeds = judge(f"{command} | tail -{size}", ROOT, ROOT, {}, "".join(lines[-size:]), 0)
        assert "pass" not in [deed.outcome for deed in deeds if isinstance(deed, Check)], size


def shifted(output, by):
    """As if lines had been added above every place, and the run had taken longer, somewhere else in memory."""
    output = re.sub(r"(\.[a-z]{1,4}(?::|\(|:\[|\", line | line ))(\d+)", lambda m: f"{m[1]}{int(m[2]) + by}", output)
    output = re.sub(r"(?<=\d\.)\d+(?= ?m?s)", str(by), output)
    return re.sub(r"0x[\da-f]{6,}", hex(0x7F0000000000 + by), output)


def coloured(output):
    return "".join(f"\x1b[31m{line}\x1b[0m\n" for line in output.splitlines())


@given(
    runs=st.lists(st.sampled_from(RUNS), min_size=10, max_size=10),
    by=st.integers(0, 5000),
    colour=st.booleans(),
    newline=st.sampled_from(["\n", "\r\n"]),
    root=st.sampled_from([ROOT, "/Users/ada/work/shop-2", "/srv/x"]),
    debug=st.lists(st.from_regex(r"DEBUG [a-z]{1,8}=\d{1,5}", fullmatch=True), max_size=3),
)
def test_noise_never_changes_a_signature(runs, by, colour, newline, root, debug):
    for _, command, broken, _ in runs:
        output = "".join(f"{line}\n" for line in debug) + shifted(broken["output"], by).replace(ROOT, root)
        output = (coloured(output) if colour else output).replace("\n", newline)
        noisy = check_of(command, {**broken, "output": output}, root)
        assert signatures(noisy) == signatures(check_of(command, broken))
