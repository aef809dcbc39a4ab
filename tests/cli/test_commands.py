"""The commands as a script would call them, with and without a running engine."""

import os
import signal
import socket
import stat
import subprocess

import pytest

from supervisor.cli.parser import parse
from supervisor.config import user_folder
from supervisor.places import Places
from tests.support.agent import GOOD, SHOP, Agent, bad
from tests.support.cli import COMMAND, Headless, as_json, decisions, supervisor
from tests.support.git import git, make_repo, write
from tests.support.shop import configure

FLAGS = ("attempt", "max_attempts", "halted", "stabilizing", "proposal")


def flags(root):
    status = as_json(root, "status")
    return tuple(status[name] for name in FLAGS)


def test_a_headless_engine_is_answered_through_its_socket(shop):
    with Headless(shop.root) as engine:
        shop.agent.prompt().passes()
        engine.wait_for("check", outcome="pass")
        shop.agent.attempt().attempt()
        engine.wait_for("alert", rule="same-error")
        assert flags(shop.root) == (2, 3, False, False, True)
        assert supervisor(shop.root, "status", "--line").stdout == "●●○ 2/3 decide?\n"
        assert "no terminal" in supervisor(shop.root, "decide", "last", status=1).stderr
        assert shop.read("shop/cart.py") == bad(2)
        supervisor(shop.root / "shop", "decide", "last", "--yes")
        engine.wait_for("restored")
        assert shop.read("shop/cart.py") == GOOD
        assert "no open proposal" in supervisor(shop.root, "decide", "manual", status=1).stderr
        second = supervisor(shop.root, "watch", "--headless", "--log", shop.root / "other.jsonl", status=1)
        assert f"process {engine.process.pid}" in second.stderr
    assert engine.process.returncode == 0


def test_only_the_user_can_open_the_store_and_garbage_on_the_socket_harms_nothing(shop):
    places = Places(shop.root)
    with Headless(shop.root), open(places.address) as file, socket.socket(socket.AF_UNIX) as connection:
        address = file.read()
        assert [stat.S_IMODE(os.stat(path).st_mode) for path in (places.store, address)] == [0o700, 0o600]
        connection.connect(address)
        connection.sendall(b"\xff{[\n")
        connection.shutdown(socket.SHUT_WR)
        connection.recv(1000)
        assert as_json(shop.root, "status")["running"]


def test_the_socket_opens_where_the_tree_and_the_temporary_folder_both_lie_deep(tmp_path, home, monkeypatch):
    (deep := tmp_path / ("deep" * 30)).mkdir()
    monkeypatch.setenv("TMPDIR", str(deep))
    git(deep, "init", "-q", "tree")
    with Headless(deep / "tree"):
        assert as_json(deep / "tree", "status")["running"]


def test_exit_on_halt_and_a_log_that_does_not_exist_yet(shop, tmp_path):
    log = tmp_path / "later" / "session.jsonl"
    with Headless(shop.root, "--log", log, "--exit-on-halt") as engine:
        Agent(shop.root, shop.home, log).prompt().attempt().attempt().attempt()
        assert engine.process.wait(60) == 3
    assert flags(shop.root) == (3, 3, True, True, True)
    assert "## Step 4" in supervisor(shop.root, "decide", "escalate").stdout
    assert flags(shop.root) == (3, 3, True, True, False)


def test_a_killed_engine_leaves_nothing_in_the_way_and_nothing_counts_twice(shop):
    with Headless(shop.root) as engine:
        shop.agent.prompt().attempt().attempt()
        engine.wait_for("proposal")
        engine.process.send_signal(signal.SIGKILL)
    before = decisions(shop.root)
    with Headless(shop.root):
        assert flags(shop.root) == (2, 3, False, False, True)
    assert decisions(shop.root) == before


def test_status_reads_the_logs_itself_when_nothing_runs(shop):
    assert flags(shop.root) == (0, 3, False, False, False)
    assert not (shop.root / ".kiro").exists()
    shop.agent.prompt().attempt()
    assert flags(shop.root) == flags(shop.root) == (1, 3, False, False, False)
    shop.agent.attempt()
    assert "Same error twice" in supervisor(shop.root, "status").stdout
    supervisor(shop.root, "decide", "manual")
    assert flags(shop.root) == (2, 3, False, False, False)


def test_checkpoint_diff_rollback_and_undo(shop):
    first = as_json(shop.root, "checkpoint", "Before lunch")
    assert (first["id"], first["skipped"]) == ("checkpoint-000-before-lunch", [])
    assert as_json(shop.root, "checkpoint")["id"] == first["id"]
    write(shop.root, {"shop/cart.py": bad(1), "new\x1b[2J.txt": "new\n", "README.md": "mine\n"})
    assert f"+{bad(1).splitlines()[1]}" in supervisor(shop.root, "diff").stdout
    preview = supervisor(shop.root, "rollback", "--dry-run").stdout
    assert "delete  new\\x1b[2J.txt" in preview
    supervisor(shop.root, "rollback", status=1)
    assert shop.read("shop/cart.py") == bad(1)
    supervisor(shop.root / "shop", "rollback", "Before lunch", "--yes", "--", "cart.py")
    assert (shop.read("shop/cart.py"), shop.read("README.md")) == (GOOD, "mine\n")
    supervisor(shop.root, "rollback", "0", "--yes")
    assert git(shop.root, "status", "--porcelain") == ""
    supervisor(shop.root, "undo", "--yes")
    assert (shop.read("README.md"), shop.read("new\x1b[2J.txt")) == ("mine\n", "new\n")
    assert [record["id"][11:14] for record in as_json(shop.root, "checkpoints")] == ["000", "001", "002"]
    assert "+mine" in supervisor(shop.root, "diff", "000", "002").stdout
    assert as_json(shop.root, "gc")["pruned"] == 0


def test_commands_at_the_same_time_take_turns(shop):
    children = [
        subprocess.Popen([*COMMAND, "checkpoint", f"n{n}"], cwd=shop.root, stdout=subprocess.DEVNULL) for n in range(3)
    ]
    assert [child.wait(100) for child in children] == [0, 0, 0]
    assert sorted(as_json(shop.root, "checkpoints")[0]["names"]) == ["n0", "n1", "n2"]


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        (["frobnicate"], 2, "invalid choice"),
        (["status", "--nope"], 2, "--nope"),
        (["rollback", "nine", "--yes"], 2, "there is no checkpoint nine"),
        (["rollback", "--yes", "--", "../x"], 2, "outside the repository"),
        (["undo", "--yes"], 1, "no "),
        (["run"], 2, "no command"),
        ([], 2, "needs a terminal"),
    ],
)
def test_an_error_is_one_line_with_its_cause(shop, words, status, cause):
    lines = supervisor(shop.root, *words, status=status).stderr.splitlines()
    assert len(lines) == 1
    assert cause in lines[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"attempts": {"max_attempts": 0}}', "attempts.max_attempts"),
        ('{"attempts": {"max_atempts": 2}}', "max_atempts"),
        ('{"attempts": {},\n}', "trailing comma"),
        ("// mine\n{}", "no comments"),
        ("[]", "Expected `object`"),
    ],
)
def test_a_bad_config_names_the_file_and_the_key(shop, text, cause):
    write(shop.root, {".kiro/refactor/config.json": text})
    error = supervisor(shop.root, "status", status=2).stderr
    assert ".kiro/refactor/config.json" in error
    assert cause in error


def test_the_projects_config_lies_over_the_users_in_any_encoding(shop):
    write(
        user_folder(), {"config.json": '{"attempts": {"max_attempts": 5}, "budget": {"max_calls": 9}}'.encode("utf-16")}
    )
    write(shop.root, {".kiro/refactor/config.json": '\ufeff{"budget":\r\n{"max_calls": 7}}'})
    status = as_json(shop.root, "status")
    assert (status["max_attempts"], status["budget"]["calls"]["limit"]) == (5, 7)


def test_the_home_folder_is_refused_and_outside_git_there_are_no_checkpoints(home, tmp_path):
    make_repo(home, SHOP)
    assert "too wide" in supervisor(home / "shop", "checkpoint", status=1).stderr
    assert not (home / ".git/supervisor").exists()
    assert "need a git repository" in supervisor(tmp_path, "checkpoint", status=1).stderr


def test_stabilization_survives_between_commands_and_is_checked_against_the_diff(shop):
    supervisor(shop.root, "stabilize", "on", "release", "week", "--tasks", "2")
    write(
        shop.root, {"requirements.txt": "rich\n", "package.json": "{oops", "tests/test_new.py": "def test_a(): ...\n"}
    )
    record = as_json(shop.root, "stabilize", "status")
    assert (record["stabilizing"], record["reason"], record["tasks_left"]) == (True, "release week", 2)
    assert [(v["rule"], v["path"]) for v in record["violations"]] == [("new-dependency", "requirements.txt")]
    assert [finding["path"] for finding in record["unknown"]] == ["package.json"]
    assert as_json(shop.root, "stabilize", "waive", record["violations"][0]["id"])["violations"] == []
    assert not as_json(shop.root, "stabilize", "off")["stabilizing"]
    assert decisions(shop.root)[-1].startswith("Override: stabilization off early")


def statuses(root, *words, status):
    return {item["id"]: item["status"] for item in as_json(root, "verify", *words, status=status)["items"]}


def test_verify_finds_what_is_wrong_and_passes_nothing_unseen(shop):
    secret = "AKIA" + "QWERTYUIOP123456"
    configure(shop.root, commit={"attribution": "Authored by an agent", "conventional": True})
    write(shop.root, {"shop/cart.py": f"{GOOD}KEY = '{secret}'\nbreakpoint()\n", "docs/a.json": "{"})
    found = statuses(shop.root, "--scope", "shop/**", status=1)
    failed = {"syntax", "secrets", "debug-statements", "scope", "commit-message", "attribution", "clean-tree"}
    assert {name for name, status in found.items() if status == "fail"} == failed
    assert (found["tests"], found["new-files"], found["dependencies"]) == ("unknown", "unknown", "pass")
    assert secret not in supervisor(shop.root, "verify", status=1).stdout


def test_verify_serves_as_a_pre_commit_hook(shop):
    hook = shop.root / ".git/hooks/pre-commit"
    write(hook.parent, {hook.name: f"#!/bin/sh\nexec {' '.join(COMMAND)} verify --staged\n"})
    hook.chmod(0o755)
    start = git(shop.root, "rev-parse", "HEAD")
    write(shop.root, {"shop/cart.py": GOOD + "breakpoint()\n"})
    git(shop.root, "commit", "-qam", "fix(cart): stop", check=False)
    assert git(shop.root, "rev-parse", "HEAD") == start
    write(shop.root, {"shop/cart.py": GOOD + "RATE = 1\n"})
    git(shop.root, "commit", "-qam", "fix(cart): name the rate")
    shop.agent.prompt().passes()
    found = statuses(shop.root, status=0)
    assert (found["commit-message"], found["clean-tree"], found["tests"]) == ("pass", "pass", "pass")


def test_a_bug_leaves_one_line_and_a_log_to_send(shop):
    code = "import supervisor.cli.status as s; s.show = lambda _: 1 / 0; from supervisor.cli.main import main; main()"
    done = subprocess.run(
        [COMMAND[0], "-c", code, "status"], cwd=shop.root, capture_output=True, text=True, check=False
    )
    assert len(done.stderr.splitlines()) == 1
    with open(done.stderr.split("please send ")[1].split(" with")[0]) as log:
        assert "ZeroDivisionError" in log.read()


@pytest.mark.parametrize("checkpoint", [True, False])
def test_a_cold_status_loads_only_what_it_needs(shop, checkpoint):
    shop.agent.prompt().passes()
    supervisor(shop.root, "checkpoint" if checkpoint else "status")
    shop.agent.passes("pytest -q -x")
    done = supervisor(shop.root, "status", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.rpartition("|")[2].strip().removeprefix("supervisor.") for line in done.stderr.splitlines()}
    assert "test ✓" in done.stdout
    assert "engine.engine" in loaded
    assert not loaded & {"git", "rich", "argparse", "logging", "inspect", "engine.commands", "agents.hooks.dialect"}


@pytest.mark.parametrize("option", ["--json", "--line"])
def test_status_prints_the_same_when_its_option_needs_the_parser(shop, option):
    shop.agent.prompt().fails()
    plain = supervisor(shop.root, "status", option).stdout
    assert plain == supervisor(shop.root, "status", option, option).stdout != supervisor(shop.root, "status").stdout


def test_version_and_completion(tmp_path):
    assert supervisor(tmp_path, "--version").stdout.startswith("supervisor 0.")
    script = supervisor(tmp_path, "completion", "bash").stdout
    assert "--exit-on-halt" in script
    assert subprocess.run(["bash", "-n"], input=script, text=True, check=False).returncode == 0


def test_headless_tells_of_what_happened_before_it_started(shop):
    shop.agent.prompt("line one\nline two \ud83d").attempt()
    with Headless(shop.root) as engine:
        engine.wait_for("check", attempt=1)
    assert engine.seen[1]["text"].startswith("line one\nline two")


@pytest.mark.parametrize(
    ("words", "name", "value"),
    [("hooks install --user codex", "agent", "codex"), ("revert step-001 --yes step-002", "yes", True)],
)
def test_an_option_may_stand_between_two_operands(words, name, value):
    assert getattr(parse(words.split())[1], name) == value
