"""A session belongs to the tree where it works now."""

import json
import time
from datetime import UTC, datetime

import pytest

from tests.hooks.support import Hooked, Running, denial
from tests.support.agent import FAILING, SHOP, TASK, Agent, bad
from tests.support.cli import as_json, supervisor, until
from tests.support.git import make_repo, write
from tests.support.worktrees import rows, status, supervising, worktree


def test_a_session_that_enters_a_worktree_is_counted_there_and_can_come_back(shop):
    agent = shop.agent.prompt().passes()
    assert status(shop.root)["gates"]["test"] == "pass"
    side = worktree(shop.root, ".claude/worktrees/side")

    agent.relocates(side).attempt().attempt()

    there, here = status(side), status(shop.root)
    assert (there["attempt"], there["task"]) == (2, TASK)
    assert (here["attempt"], here["gates"]["test"]) == (0, "pass")
    assert here["worktrees"] == [{"root": str(side), "agents": ["claude-code"]}]
    assert [(row.root, row.state) for row in rows(shop.root)] == [(str(side), "stuck")]

    agent.relocates(shop.root).prompt("Now the manual").attempt()
    assert (status(shop.root)["attempt"], status(shop.root)["task"]) == (1, "Now the manual")
    assert status(side)["attempt"] == 2


def test_a_shell_that_goes_into_a_worktree_takes_the_session_along(shop):
    side = worktree(shop.root, ".worktrees/side")
    agent = shop.agent.prompt().passes().shell("cd .worktrees/side")
    agent.root = side  # the log stays where it is
    agent.attempt().attempt()

    assert (status(side)["attempt"], status(shop.root)["attempt"]) == (2, 0)
    assert [row.root for row in rows(side)] == [str(side)]


def test_calls_that_reach_into_another_worktree_count_there(shop):
    side = worktree(shop.root, "../side")
    with supervising(shop.root) as seen:
        agent = shop.agent.prompt().passes()
        for number in (1, 2):
            agent.writes(side / "shop/cart.py", bad(number)).fails("cd ../side && pytest -q")
        until(lambda: seen.has(side) and seen.has(side).view.attempt == 2)
        assert status(shop.root)["gates"]["test"] == "pass"


def test_a_look_into_a_folder_elsewhere_moves_nothing(shop, tmp_path):
    other = make_repo(tmp_path / "other", SHOP)
    shop.agent.prompt().attempt().shell(f"cd {other} && git log").shell("cd /tmp; ls").attempt()

    assert status(shop.root)["attempt"] == 2
    assert status(other)["agent"] is None


def test_a_sub_agent_in_its_own_worktree_has_its_own_count(shop, home):
    parent, side = shop.agent.prompt().passes(), worktree(shop.root, ".claude/worktrees/agent-a1")
    child = Agent(side, home, parent.log.with_suffix("") / "subagents/agent-a1.jsonl", parent.session)
    row = child.row
    child.row = lambda *given, **more: row(*given, **more, isSidechain=True, agentId="a1")
    child.prompt("Try it").attempt()

    assert (status(side)["attempt"], status(shop.root)["gates"]["test"]) == (1, "pass")
    assert {(row.root, row.task, row.state) for row in rows(shop.root)} == {
        (str(shop.root), TASK, "working"),
        (str(side), "sub-agent", "working"),
    }
    child.ends_turn()
    assert {row.task: row.state for row in rows(shop.root)} == {TASK: "working", "sub-agent": "done"}


@pytest.mark.parametrize("folder", ["sessions/2026/03/01", "archived_sessions"])
def test_a_codex_thread_that_is_resumed_in_another_repository_is_found_there(shop, tmp_path, home, folder):
    other, log = make_repo(tmp_path / "other", SHOP), home / f".codex/{folder}/rollout-t1.jsonl"
    log.parent.mkdir(parents=True)

    def append(kind, **payload):
        with log.open("a") as file:
            print(json.dumps({"timestamp": datetime.now(UTC).isoformat(), "type": kind, "payload": payload}), file=file)

    append("session_meta", id="t1", cwd=str(shop.root))
    for root, words in ((shop.root, "First here"), (other, "Then there")):
        append("turn_context", cwd=str(root))
        append("event_msg", type="user_message", message=words)
        append("response_item", type="reasoning", summary="x" * 100_000)
        assert status(root)["task"] == words

    assert status(shop.root)["task"] == "First here"
    assert [row.root for row in rows(None)] == [str(other)]


def test_a_project_folder_that_a_variable_names_is_searched(shop, home, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_PROJECT_DIR_NAME", "work")
    Agent(shop.root, home, home / ".claude/projects/work/s1.jsonl").prompt()
    assert status(shop.root)["task"] == TASK


def test_status_and_doctor_mention_the_other_worktrees(shop, home):
    side = worktree(shop.root, "../side")
    Agent(side, home).prompt()

    assert f"Also at work in {side}: claude-code" in supervisor(shop.root, "status").stdout
    assert as_json(shop.root, "doctor", status=None)["worktrees"] == {str(side): ["claude-code"]}


def test_a_hook_from_a_new_worktree_is_counted_and_held_there(tmp_path):
    project = Hooked(tmp_path, "claude-code")
    side = worktree(project.root, ".claude/worktrees/side")

    def fire(name, call_id, **fields):
        payload = json.dumps(project.payload(name, call_id, **fields)).replace(str(project.root), str(side))
        return Running(project.command, side, payload.encode()).answer()

    with supervising(project.root) as seen:
        until(lambda: seen.has(project.root))
        project.fire("prompt")
        for number in (1, 2, 3):
            fire("edit", f"e{number}")
            write(side, {"shop/cart.py": bad(number)})
            fire("edited", f"e{number}")
            fire("check", f"c{number}")
            fire("failed", f"c{number}", error="Exit code 1\n" + FAILING.format(message="assert 899 == 900"))

        assert "HALT" in denial(fire("edit", "e4"))
        assert (status(project.root)["attempt"], status(project.root)["gates"]["test"]) == (0, "unknown")


def test_a_halt_holds_a_session_that_reaches_into_another_worktree(tmp_path, home):
    project = Hooked(tmp_path, "claude-code")
    side = worktree(project.root, "../side")
    with supervising(project.root) as seen:
        Agent(project.root, home, session=project.session, clock=time.time).prompt().attempt().attempt().attempt()
        until(lambda: seen.has(project.root) and seen.has(project.root).view.halted)
        assert "HALT" in denial(project.shell(f"cd {side} && touch {project.root}/new.py"))
