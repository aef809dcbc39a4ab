"""Going to an agent's pane, in a real tmux."""

import fcntl
import json
import os
import shutil
import subprocess
import sys
import time
from datetime import UTC, datetime

import pytest

from tests.board.test_states import state_file
from tests.support.agent import Agent
from tests.support.cli import COMMAND, supervisor, until
from tests.support.person import watching_all
from tests.support.terminal import Terminal
from tests.support.worktrees import rows, worktree

pytestmark = pytest.mark.skipif(not (shutil.which("tmux") and shutil.which("ps")), reason="needs tmux and ps")


@pytest.fixture
def tmux(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("TMUX_TMPDIR", str(tmp_path_factory.mktemp("t")))

    def run(*words):
        return subprocess.run(["tmux", *map(str, words)], capture_output=True, text=True, check=False).stdout.strip()

    run("new-session", "-d", "cat")
    yield run
    run("kill-server")


def window(tmux, folder, program, programs):
    """Its pane and its process."""
    programs.mkdir(exist_ok=True)
    if not (programs / program).exists():
        shutil.copy(shutil.which("cat"), programs / program)
    pane, pid = tmux("new-window", "-dP", "-F", "#{pane_id} #{pane_pid}", "-c", folder, programs / program, "-").split()
    until(lambda: tmux("display", "-pt", pane, "#{pane_current_command}") == program)
    return pane, int(pid)


def active(tmux):
    return tmux("display", "-p", "#{pane_id}")


def test_next_goes_round_those_that_are_done_by_process_or_by_folder(shop, home, tmux, tmp_path):
    side = worktree(shop.root, "../side")
    assert "No agent needs you" in supervisor(shop.root, "next").stdout
    failing, other = Agent(side, home).prompt().attempt().ends_turn(), shop.agent.prompt().ends_turn()
    assert "no tmux pane runs claude in shop/side" in supervisor(shop.root, "next", status=1).stderr

    window(tmux, side, "claude", tmp_path / "bin")
    by_process, pid = window(tmux, side, "claude", tmp_path / "bin")
    assert "2 tmux panes run claude" in supervisor(shop.root, "next", status=1).stderr
    state_file(home, failing, pid, "idle")
    by_folder, _ = window(tmux, other.root, "claude", tmp_path / "bin")

    for pane in (by_process, by_folder):
        supervisor(shop.root, "next")
        assert active(tmux) == pane
    assert "No agent needs you" in supervisor(home, "next").stdout


async def test_one_key_goes_there(shop, tmux, tmp_path):
    pane, _ = window(tmux, shop.root, "claude", tmp_path / "bin")
    shop.agent.prompt("Rename the basket")
    async with watching_all(shop.root) as person:
        await person.until(lambda: person.app._on_screen())
        await person.presses("a")
        await person.until(lambda: active(tmux) == pane)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_codexs_title_tells_that_it_waits(shop, home, tmux, tmp_path):
    pane, _ = window(tmux, shop.root, "codex", tmp_path / "bin")
    at = datetime.fromtimestamp(time.time() - 5, UTC).isoformat()
    call = {"type": "function_call", "call_id": "c", "name": "exec_command", "arguments": '{"cmd": "make"}'}
    records = [("session_meta", {"id": "t1", "cwd": str(shop.root)}), ("response_item", call)]
    log, lock = home / ".codex/sessions/2026/03/01/rollout-t1.jsonl", home / ".codex/thread-writer-locks/t1.lock"
    log.parent.mkdir(parents=True)
    lock.parent.mkdir()
    log.write_text("".join(json.dumps({"timestamp": at, "type": k, "payload": p}) + "\n" for k, p in records))
    with lock.open("w") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        for title, state in (("[ ! ] Action Required | Build | shop", "waiting"), ("Build | shop", "working")):
            tmux("select-pane", "-t", pane, "-T", title)
            until(lambda: [(row.state, row.doing) for row in rows(shop.root)] == [(state, "make")])  # noqa: B023


def test_split_gives_both_panes_the_shells_variables_and_leaves_no_file(shop, home, tmux, tmp_path):
    Agent(shop.root, home, home / "work/projects" / shop.agent.log.parent.name / "s.jsonl").prompt("Rename the basket")
    (scratch := tmp_path / "scratch").mkdir()
    ours = {
        "CLAUDE_CONFIG_DIR": str(home / "work"),
        "ODD": "it's $(here)\n#{x}",
        "TMPDIR": str(scratch),
        "TERM": "xterm",
    }
    words = [*COMMAND, "split", "--", "sh", "-c", 'echo "$ODD"; cat']
    with Terminal(words, shop.root, os.environ | ours, (130, 30)) as screen:
        until(lambda: screen.drain(0.05) or "Rename the basket" in tmux("capture-pane", "-p", "-t", "1:0.1"))
        assert tmux("capture-pane", "-p", "-t", "1:0.0") == ours["ODD"]
    assert not [path for path in scratch.iterdir() if path.is_file()]
