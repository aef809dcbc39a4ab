import json
import os
import pty
import subprocess

import pytest

from supervisor.agents.source import Log
from supervisor.config import Config
from supervisor.errors import BadInput
from supervisor.review.report import report
from tests.support.agent import GOOD, SHOP, TASK, Agent
from tests.support.cli import COMMAND, supervisor
from tests.support.git import make_repo
from tests.support.shop import configure

FAILURE = "tests/test_cart.py::test_discount"


class Clock:
    """Each row takes ten seconds."""

    now = 1.77e9

    def __call__(self):
        self.now += 10
        return self.now


@pytest.fixture
def new_agent(tmp_path, home):
    return lambda name="a": Agent(tmp_path / "shop", home, tmp_path / "logs" / f"{name}.jsonl", clock=Clock())


@pytest.fixture
def agent(new_agent):
    return new_agent()


def tasks(agent):
    return report(Log(agent.log), Config()).tasks


def lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def fix(agent):
    return agent.writes("shop/cart.py", GOOD)


@pytest.mark.parametrize(
    ("story", "result", "attempts", "evidence"),
    [
        (lambda a: fix(a).passes(), "first-attempt", 1, "pass"),
        (lambda a: fix(a.fails()).passes(), "first-attempt", 1, "pass"),
        (lambda a: fix(a.attempt()).passes(), "passed", 2, "fail"),
        (lambda a: a.attempt().fails().fails().attempt(), "failing", 2, "fail"),
        (lambda a: fix(a.attempt()), "unchecked", 1, "fail"),
        (lambda a: a.fails(), "failing", 0, "fail"),
        (lambda a: fix(a.passes()), "unknown", 0, "pass"),
        (lambda a: fix(a).shell("pytest", "bash: pytest: command not found", 127), "unknown", 0, "blocked"),
        (fix, "no-check", 0, None),
    ],
    ids=["at once", "red first", "second try", "reruns", "not run again", "only looked", "old pass", "blocked", "none"],
)
def test_a_task_is_judged_by_its_checks(agent, story, result, attempts, evidence):
    story(agent.prompt("Fix the failing test"))
    (task,) = tasks(agent)
    assert (task.result, task.attempts, task.evidence and task.evidence.outcome) == (result, attempts, evidence)


def test_stuck_runs_from_the_first_failed_attempt_to_the_pass(agent):
    usage = {"model": "claude-sonnet-4-5", "usage": {"input_tokens": 0, "output_tokens": 100_000}}
    agent.prompt().says("Not stuck yet.", **usage).attempt()
    agent.says("Stuck.", **usage).attempt().attempt()
    fix(agent).passes().says("Free again.", **usage).reads().reads()
    stuck = tasks(agent)[0].stuck
    assert (stuck.calls, stuck.seconds) == (6, 150)
    assert stuck.cost_usd == pytest.approx(1.5)


def test_a_failure_that_is_never_checked_again_stops_the_clock_where_it_last_failed(agent):
    agent.prompt().attempt().says("Hm.", model="home-made", usage={"output_tokens": 70}).attempt().reads().reads()
    stuck = tasks(agent)[0].stuck
    assert (stuck.calls, stuck.cost_usd, stuck.unpriced_tokens) == (2, 0, 70)


def test_waiting_for_the_person_is_no_time_stuck(agent):
    agent.prompt().attempt()
    agent.clock.now += 600
    agent.prompt("continue").attempt()
    assert tasks(agent)[0].stuck.seconds == 50


def test_one_failed_attempt_is_not_being_stuck(agent):
    fix(agent.prompt().attempt()).passes()
    assert tasks(agent)[0].stuck.calls == 0


def test_json_keeps_its_fields_and_adds_pass_at_1(agent, home):
    fix(agent.prompt().attempt().attempt().attempt()).passes()
    agent.prompt("Add a readme").writes("shop/notes.py", "x = 1\n").passes().prompt("Thanks, what now?").says("Ship.")
    (record,) = lines(supervisor(home, "report", agent.log, "--json"))
    assert record["log"] == str(agent.log)
    assert [record[name] for name in ("agent", "session_id", "tool_calls", "unread_records")] == [
        *("claude-code", agent.session, 10, 0)
    ]
    second = record["checks"][1]
    assert second == {
        "call_id": second["call_id"],
        "command": "pytest -q",
        "kind": "test",
        "outcome": "fail",
        "relation": "same",
        "failures": [FAILURE],
        "attempt": 2,
        "reason": None,
        "bent": False,
    }
    assert [(alert["rule"], alert["count"]) for alert in record["alerts"]] == [("same-error", 2), ("three-strikes", 3)]
    assert record["alerts"][0]["call_id"] == second["call_id"]
    assert record["pass_at_1"] == {"passed": 1, "tasks": 2, "rate": 0.5}
    assert [(task["result"], task["attempts"]) for task in record["tasks"]] == [
        *(("passed", 4), ("first-attempt", 1), ("no-check", 0))
    ]
    assert record["tasks"][0]["evidence"]["call_id"] == record["checks"][0]["call_id"]
    assert record["stuck"]["calls"] == 6


def test_the_text_gives_the_evidence_behind_each_alert(agent, home):
    agent.prompt(f"{TASK}\x1b]2;owned\x07").attempt().attempt().attempt()
    text = supervisor(home, "report", agent.log).stdout
    assert text.index("✗ Failing on the final files: tests.") < text.index("2 alerts") < text.index("pass@1")
    assert text.index("Idea 2.") < text.rindex("Attempt 3 of 3 failed") < text.index("Idea 3.")
    assert text.count("changed shop/cart.py") == text.count("got: assert 899 == 900") == 3
    assert "\x1b" not in text


def test_markdown_masks_secrets_and_escapes_the_log(agent, home):
    token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    agent.prompt("<script>x</script> | ![a](http://example.com/a.png)\n# Owned `a` " + "w " * 42 + token)
    for _ in range(2):
        agent.writes("shop/cart.py", GOOD + f"x = {agent.clock()}\n").fails(
            f"TOKEN={token} pytest", f"assert '{token}'"
        )
    text = supervisor(home, "report", agent.log, "--format", "markdown").stdout
    assert "same-error" in text
    assert token[4:12] not in text
    assert r"&lt;script&gt;x&lt;/script&gt; \| `![a](http://example.com/a.png)` \# Owned `a`" in text


def test_files_that_are_no_logs_get_a_line_and_the_others_are_still_reported(agent, tmp_path):
    agent.prompt().passes()
    (tmp_path / "notes.txt").write_text("hello\n")
    (tmp_path / "empty").mkdir()
    names = ["./notes.txt", "logs/a.jsonl", "gone.jsonl", "empty"]
    done = supervisor(tmp_path, "report", *names, "--json", status=2)
    records = lines(done)
    assert [record["log"] for record in records] == names
    assert [len(record["checks"]) for record in records] == [0, 1, 0, 0]
    assert records[0].keys() == {"log", "error", "checks", "alerts"}
    causes = ["is not an agent log", "does not exist", "holds no agent log"]
    assert all(cause in line for cause, line in zip(causes, done.stderr.splitlines(), strict=True))


@pytest.mark.parametrize(
    ("save", "cause"), [("\r".join, "bare CR"), (lambda rows: "[\n" + ",\n".join(rows) + ",{}]", "one JSON array")]
)
def test_a_log_saved_in_another_form_is_refused_with_the_cause(agent, save, cause):
    rows = agent.prompt().passes().log.read_text().splitlines()
    agent.log.write_text(save(rows))
    with pytest.raises(BadInput, match=cause):
        tasks(agent)


def test_a_folder_is_expanded_and_totalled_and_nothing_is_written(new_agent, tmp_path, home):
    new_agent("a").prompt().attempt().attempt()
    fix(new_agent("b").prompt()).passes()
    before = sorted([*tmp_path.rglob("*"), *home.rglob("*")])
    done = supervisor(tmp_path, "report", "logs")
    assert done.stderr == ""
    totals = done.stdout.split("\n\n")[-1]
    assert "2 logs, stuck in 1" in totals
    assert "50%, 1 of 2 tasks with a check" in totals
    records = lines(supervisor(tmp_path, "report", "logs", "--json"))
    assert [record["log"] for record in records] == ["logs/a.jsonl", "logs/b.jsonl"]
    assert sorted([*tmp_path.rglob("*"), *home.rglob("*")]) == before


def test_a_terminal_gets_a_progress_bar_that_stays_out_of_the_json(new_agent, tmp_path):
    new_agent("a").prompt().passes()
    new_agent("b").prompt().passes()
    ours, theirs = pty.openpty()
    words, env = [*COMMAND, "report", "logs", "--json"], {**os.environ, "TERM": "xterm"}
    with subprocess.Popen(words, cwd=tmp_path, stdout=subprocess.PIPE, stderr=theirs, env=env) as process:
        shown = b""
        while b"pass@1" not in shown:
            shown += os.read(ours, 4096)
        assert len([json.loads(line) for line in process.stdout]) == 2
    os.close(ours)
    os.close(theirs)
    assert b"2 of 2  b.jsonl" in shown


def test_the_config_of_the_repository_around_the_current_folder_counts(agent, tmp_path, home):
    agent.prompt().attempt()
    root = make_repo(tmp_path / "strict", SHOP)
    configure(root, attempts={"strict": True})
    rules = [
        [alert["rule"] for alert in lines(supervisor(folder, "report", agent.log, "--json"))[0]["alerts"]]
        for folder in (root / "shop", home)
    ]
    assert rules == [["strict"], []]
