"""What an agent is doing, from its log, its hooks and its own files."""

import fcntl
import json
import os
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from supervisor.places import Places
from supervisor.service.connect import connect
from tests.hooks.support import Hooked
from tests.support.agent import GOOD, TASK, Agent, bad
from tests.support.cli import as_json, decisions, supervisor, until
from tests.support.worktrees import process, rows, status, worktree

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")


def only(root):
    (row,) = rows(root)
    return row


def told(root):
    row = only(root)
    return row.word, row.headline(time.time())


def state_file(home, agent, pid, status, **more):
    record = {"pid": pid, "sessionId": agent.session, "status": status, "statusUpdatedAt": int(time.time() * 1000) + 1}
    path = home / f".claude/sessions/{pid}.json"
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(record | more))
    return path


def test_a_turn_from_its_log_alone(shop):
    agent = shop.agent.prompt()
    call = agent.start("Bash", command="make all")
    assert told(shop.root) == ("working", "make all")
    assert only(shop.root).headline(time.time() + 240) == "call open for 4 min: make all"

    agent.finish(call, "", stdout="")
    call = agent.start("AskUserQuestion", questions=[{"question": "Round up or down?"}])
    assert told(shop.root) == ("waiting", "Round up or down?")
    assert supervisor(shop.root, "status", "--line").stdout == "○○○ 0/3 waiting\n"

    agent.finish(call, "Up")
    assert told(shop.root) == ("working", "")
    agent.row("assistant", "API Error: 429", isApiErrorMessage=True, error="rate_limit")
    assert told(shop.root) == ("limited", "API Error: 429")

    agent.prompt("Go on").start("Bash", command="sleep 100")
    agent.row("user", "[Request interrupted by user]")
    assert (told(shop.root)[0], status(shop.root)["state"]) == ("idle", "done")


@pytest.mark.parametrize(
    ("story", "verdict"),
    [
        (lambda agent: agent, ""),
        (lambda agent: agent.attempt(), "tests fail"),
        (lambda agent: agent.passes().writes("shop/cart.py", bad(1)), "not checked"),
        (lambda agent: agent.attempt().writes("shop/cart.py", bad(2)), "not checked"),
        (lambda agent: agent.writes("shop/cart.py", GOOD + "# tidy\n").passes(), "passes"),
        (lambda agent: agent.writes("README.md", "# The shop\n"), ""),
        (lambda agent: agent.writes("shop/cart.py", bad(1)).ends_turn().prompt("Run the tests").passes(), "passes"),
        (lambda agent: agent.writes("shop/cart.py", bad(1)).ends_turn().prompt("Run the tests").fails(), "tests fail"),
        (lambda agent: agent.writes("shop/cart.py", bad(1)).passes().ends_turn().prompt("What is a cart?"), ""),
    ],
)
def test_done_says_whether_the_work_is_good(shop, story, verdict):
    story(shop.agent.prompt()).ends_turn()
    assert told(shop.root) == ("done", verdict)


def test_done_stays_until_it_is_seen(shop):
    shop.agent.prompt().ends_turn()
    assert only(shop.root).needs_person
    assert supervisor(shop.root, "status", "--line").stdout.endswith("done\n")
    assert only(shop.root).is_listed(time.time() + 7200)

    with connect(Places(shop.root)) as client:
        client.mark_seen(shop.agent.session)
    assert not only(shop.root).needs_person
    assert not only(shop.root).is_listed(time.time() + 7200)


def test_claude_codes_state_file_tells_of_a_permission_its_approval_and_a_kill(shop, home):
    agent = shop.agent.prompt()
    agent.start("Bash", command="rm -rf artwork")
    with process() as running:
        state_file(home, agent, running.pid, "waiting", waitingFor="permission prompt")
        assert told(shop.root) == ("waiting", "rm -rf artwork")
        assert as_json(shop.root, "status")["state"] == "waiting"

        state_file(home, agent, running.pid, "busy")
        assert as_json(shop.root, "status")["state"] == "working"
        assert only(shop.root).headline(time.time() + 240) == "rm -rf artwork"
    assert told(shop.root) == ("gone", "killed")

    with process() as resumed:
        path = state_file(home, agent, resumed.pid, "busy")
        assert told(shop.root)[0] == "working"
        path.unlink()
        (home / f".claude/sessions/{running.pid}.json").unlink()
        assert told(shop.root) == ("gone", "")


@on_linux
@pytest.mark.parametrize(("earlier", "word"), [(0.02, "limited"), (5, "done")])
def test_a_rate_limit_that_ends_the_turn_shows_though_the_state_file_is_read_first(shop, home, earlier, word):
    agent, ended = shop.agent, time.time()
    agent.clock = lambda: ended - 10
    agent.prompt()
    with process() as running:
        state_file(home, agent, running.pid, "idle", statusUpdatedAt=int(ended * 1000))
        assert told(shop.root)[0] == "done"

        agent.clock = lambda: ended - earlier
        agent.row("assistant", "API Error: 429", isApiErrorMessage=True, error="rate_limit")
        assert told(shop.root)[0] == word


def test_a_process_id_that_was_given_out_again_is_not_the_agent(shop, home):
    agent, started = shop.agent.prompt(), Path("/proc/self/stat").read_text().rpartition(")")[2].split()[19]
    state_file(home, agent, os.getpid(), "busy", procStart=started)
    assert told(shop.root)[0] == "working"
    state_file(home, agent, os.getpid(), "busy", procStart="1")
    assert told(shop.root)[0] == "gone"


@pytest.mark.parametrize("text", ["", "[]", '{"sessionId": 1, "pid": "x"}', "{", '{"status": {}, "pid": 1e99}'])
def test_a_state_file_that_makes_no_sense_tells_nothing(shop, home, text):
    state_file(home, shop.agent.prompt(), 1, "idle").write_text(text)
    assert told(shop.root)[0] == "working"


def test_a_run_from_a_script_stays_done_though_its_process_has_ended(shop, home):
    agent = shop.agent.prompt()
    with process() as running:
        path = state_file(home, agent, running.pid, "busy")
        assert told(shop.root)[0] == "working"
        agent.attempt().ends_turn()
        path.unlink()
    assert told(shop.root) == told(shop.root) == ("done", "tests fail")


@on_linux
def test_codex_is_gone_once_nothing_holds_its_lock_and_limited_by_its_log(shop, home):
    log, lock = home / ".codex/sessions/2026/03/01/rollout-t1.jsonl", home / ".codex/thread-writer-locks/t1.lock"
    log.parent.mkdir(parents=True)
    lock.parent.mkdir()

    def append(kind, **payload):
        at = datetime.fromtimestamp(time.time() - 5, UTC).isoformat()
        with log.open("a") as file:
            print(json.dumps({"timestamp": at, "type": kind, "payload": payload}), file=file)

    with lock.open("w") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        append("session_meta", id="t1", cwd=str(shop.root))
        append("event_msg", type="user_message", message=TASK)
        assert told(shop.root)[0] == "working"
        script = 'text(await tools.exec_command({cmd: "make all"}))'
        append("response_item", type="custom_tool_call", call_id="a", name="exec", input=script)
        assert told(shop.root) == ("working", "make all")
        error = {"message": "Try again at 3:37 PM.", "codex_error_info": "usage_limit_exceeded"}
        append("event_msg", type="task_complete", error=error)
        assert told(shop.root) == ("limited", "Try again at 3:37 PM.")
    assert told(shop.root) == ("gone", "killed")


def test_hooks_tell_of_a_permission_and_answer_nothing(tmp_path):
    project = Hooked(tmp_path, "claude-code").supervise()
    try:
        project.fire("prompt")
        project.fire("check", "c1")
        request = project.payload("check", hook_event_name="PermissionRequest")
        assert project.fire("check", **request) == {}
        until(lambda: told(project.root) == ("waiting", "pytest -q"))
        project.fire("failed", "c1")
        assert told(project.root)[0] == "working"
        assert project.fire("prompt", hook_event_name="Stop") == {}
        until(lambda: told(project.root)[0] == "done")
    finally:
        project.stop()


def test_hooks_that_are_installed_twice_act_once(tmp_path, home):
    project = Hooked(tmp_path, "claude-code").supervise()
    try:
        project.fire("prompt")
        project.fire("prompt")
        assert [row.kind for row in project.host.client.frame().rows].count("prompt") == 1
        Agent(project.root, home, session=project.session).attempt().attempt().attempt()
        assert status(project.root)["halted"]

        both = [project.begin("edit", "e1"), project.begin("edit", "e1")]
        until(lambda: "held" in str(decisions(project.root)).lower())
        project.host.client.answer("escalate")
        assert all(hook.answer() for hook in both)
        assert sum("held" in line.lower() for line in decisions(project.root)) == 1
    finally:
        project.stop()


def test_sessions_lists_those_most_in_need_first(shop, home):
    stories = {
        "working": lambda agent: agent,
        "passes": lambda agent: agent.writes("new.py", "A = 1\n").passes().ends_turn(),
        "fails": lambda agent: agent.attempt().ends_turn(),
        "stuck": lambda agent: agent.attempt().attempt(),
        "waiting": lambda agent: agent.start("ExitPlanMode"),
    }
    for name, story in stories.items():
        story(Agent(worktree(shop.root, f"../{name}"), home).prompt(f"Task {name} with sk-ant-api03-{'a1B2' * 20}"))

    found = as_json(shop.root, "sessions")
    assert [record["branch"] for record in found] == list(reversed(stories))
    assert list(found[0]) == ["session_id", "agent", "root", "branch", "state", "since", "task", "attempt", "gates"]
    assert (found[1]["attempt"], found[1]["gates"]["test"]) == (2, "fail")
    text = supervisor(home, "sessions", "--all").stdout
    assert "shop/fails" in text.splitlines()[2] and "tests fail" in text.splitlines()[2]
    assert "a1B2a1B2" not in text + str(found)
