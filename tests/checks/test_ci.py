"""CI as the agent reads it through gh. The layouts are those in gh's source."""

import json

import pytest

from supervisor.checks import plan
from supervisor.rules.covers import covers, is_unnamed, same_failure
from tests.checks.test_identity import check_of, ids
from tests.checks.test_judge import CRASH, FAILED, PASSED, ROOT
from tests.checks.test_unplanned import checks

URL = "https://github.com/dev/shop/actions/runs/7/job/8"
REFRESH = "Refreshing checks status every 10 seconds. Press Ctrl+C to quit.\n\n"
VIEW = """
{0} main CI dev/shop#12 · 7
Triggered via push about 2 minutes ago

JOBS
✓ lint in 9s (ID 8)
{0} test (3.12) in 1m2s (ID 9)
  ✓ Set up job
  {0} Run pytest
"""


def table(result):
    return f"test (3.12)\t{result}\t1m2s\t{URL}\t\nlint\tpass\t9s\t{URL}\t\ndeploy\tskipping\t0\t{URL}\t\n"


def terminal(mark):
    return f"{mark}  CI/test (3.12) (pull_request)    1m2s  {URL}\n✓  CI/lint (pull_request)           9s    {URL}\n"


def jobs(conclusion):
    status = "completed" if conclusion else "in_progress"
    return [
        {"name": "test (3.12)", "status": status, "conclusion": conclusion, "steps": [{"conclusion": "failure"}]},
        {"name": "lint", "status": "completed", "conclusion": "success"},
    ]


def log(text):
    return "".join(f"test (3.12)\tRun pytest\t2026-05-22T12:37:01.5052132Z {line}\n" for line in text.splitlines())


# Each view's output when the tests' job has failed, has passed, and is running.
VIEWS = {
    "gh pr checks 12": map(table, ("fail", "pass", "pending")),
    "gh pr checks --watch": (REFRESH + table("pending") + table(end) for end in ("fail", "pass", "pending")),
    "gh pr checks": map(terminal, "X✓*"),
    "gh pr checks --json name,bucket": (
        json.dumps([{"name": "test (3.12)", "bucket": bucket}, {"name": "lint", "bucket": "pass"}])
        for bucket in ("fail", "pass", "pending")
    ),
    "gh pr view --json state,statusCheckRollup": (
        json.dumps({"state": "OPEN", "statusCheckRollup": jobs(end)}) for end in ("FAILURE", "SUCCESS", "")
    ),
    "gh run view 7": map(VIEW.format, "X✓*"),
    "gh run watch 7": (VIEW.format("*") + VIEW.format(mark) for mark in "X✓*"),
    "gh run view 7 --json jobs": (json.dumps({"jobs": jobs(end)}, indent=2) for end in ("failure", "success", "")),
    "gh run view 7 --json jobs --jq '.jobs[] | .name + \": \" + .conclusion'": (
        f"test (3.12): {end}\nlint: success\n" for end in ("failure", "success", "")
    ),
}


@pytest.mark.parametrize(("command", "outputs"), [(command, [*outputs]) for command, outputs in VIEWS.items()])
def test_each_job_is_judged_and_a_pending_one_is_no_check(command, outputs):
    red, green = (check_of(command, output, 0) for output in outputs[:2])
    assert (red.tool, red.outcome, ids(red), red.passed) == ("gh", "fail", ["CI: test (3.12)"], ("CI: lint",))
    assert green.outcome == "pass" and covers(green, red.failures[0], red.kind, red)
    assert checks(command=command, output=outputs[2], exit_code=8) == []
    assert plan(command, ROOT, ROOT, {}) == ()


def test_a_jobs_log_says_how_it_failed():
    def failure(text):
        return check_of("gh run view 7 --log-failed | tail -50", log(text), 0).failures[0]

    listed = check_of("gh pr checks", table("fail")).failures[0]
    assert "test_total: assert 4 == 3" in failure(FAILED).message and same_failure(failure(FAILED), listed)
    assert not same_failure(failure(FAILED), failure(FAILED.replace("total", "tax")))
    assert failure("##[error]Process completed with exit code 1.").message == "Process completed with exit code 1."
    assert checks(command="gh run view 7 --log", output=log(PASSED), exit_code=0) == []


def test_a_list_of_runs_speaks_for_the_newest_commit():
    def listed(*runs):
        rows = (
            f"completed\t{end}\t{title}\t{name}\tmain\tpush\t7\t9s\t2026-05-22T12:37:01Z\n" for end, title, name in runs
        )
        return check_of("gh run list", "".join(rows), 0)

    red = listed(("failure", "Add tax", "CI"), ("success", "Add tax", "Docs"), ("failure", "Start", "Release"))
    green = listed(("success", "Fix tax", "CI"), ("failure", "Add tax", "CI"))
    assert ids(red) == ["CI: CI workflow"] and covers(green, red.failures[0], red.kind, red)
    runs = [{"workflowName": "CI", "conclusion": end} for end in ("failure", "success")]
    assert ids(check_of("gh run list --json workflowName,conclusion", json.dumps(runs), 0)) == ids(red)


def test_a_result_with_no_job_has_no_name():
    assert is_unnamed(check_of("gh run view 7 --json conclusion -q .conclusion", "failure\n", 0))


def test_a_pass_that_may_leave_a_job_out_does_not_cover_it():
    red, lint = check_of("gh pr checks", table("fail")), f"lint\tpass\t9s\t{URL}\t\n"
    assert not covers(check_of("gh pr checks | grep lint", lint, 0), red.failures[0], red.kind, red)
    assert covers(check_of("gh pr checks", lint, 0), red.failures[0], red.kind, red)


@pytest.mark.parametrize(
    ("command", "failing"), [("pytest", FAILED), ("make test", FAILED), ("python app.py", CRASH.format("app.py"))]
)
def test_ci_and_local_checks_never_cover_each_other(command, failing):
    hosted = [check_of("gh pr checks", table(result), 0) for result in ("fail", "pass")]
    local = [check_of(command, failing), check_of(command, "", 0)]
    for (red, _), others in ((hosted, local), (local, hosted)):
        assert not any(covers(other, red.failures[0], red.kind, red) for other in others)


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("gh pr checks", "no checks reported on the 'work' branch\n"),
        ("gh run view 7 --log-failed", "run 7 is still in progress; logs will be available when it is complete\n"),
        ("gh run view 7 --json conclusion", '{"conclusion":"cancelled"}\n'),
        ("gh run list --status failure", "completed\tfailure\tOld\tCI\tmain\tpush\t7\t9s\t2026-01-01T00:00:00Z\n"),
        ("gh pr checks", f"Auto Merge\tfail\t2s\t{URL}\t\n"),
        ("gh pr view 12", table("fail")),
        ("cat checks.txt", table("fail")),
    ],
)
def test_what_says_nothing_about_the_present_run_is_no_check(command, output):
    assert checks(command=command, output=output, exit_code=1) == []
