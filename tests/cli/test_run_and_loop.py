"""`supervisor run` and `supervisor loop`, with real child processes."""

import os
import sys
from pathlib import Path

import pytest

from tests.support.agent import GOOD, SHOP, bad
from tests.support.cli import Headless, as_json, supervisor
from tests.support.git import write

CHECK = [sys.executable, "-B", "-c", "from shop.cart import total; assert total([999], 10) == 900"]
AGENT = f"""
import pathlib, sys, time
sys.path.insert(0, {str(Path(__file__).parents[2])!r})
from tests.support.agent import Agent, GOOD, bad
home = pathlib.Path.home()
runs = len(list(home.glob("run-*"))) + 1
(home / f"run-{{runs}}").write_text(str(__import__("os").getpid()))
agent = Agent(pathlib.Path.cwd(), home).prompt("Make the tests pass")
if runs == int(sys.argv[1]):
    agent.writes("shop/cart.py", GOOD + "# done").passes()
else:
    agent.writes("shop/cart.py", bad(runs)).fails()
    if runs == 3:
        time.sleep(500)
"""


def test_run_passes_output_and_status_through(shop):
    done = supervisor(shop.root, "run", "--", "sh", "-c", "echo out; echo err >&2; exit 7", status=7)
    assert (done.stdout, done.stderr) == ("out\n", "err\n")
    assert "command not found" in supervisor(shop.root, "run", "--", "no-such-tool", status=127).stderr


def test_run_works_where_it_cannot_count(home):
    done = supervisor(home, "run", "--", "echo", "hello")
    assert done.stdout == "hello\n"
    assert "not counted" in done.stderr


def test_run_counts_attempts_from_the_tree_alone_and_can_roll_back(shop):
    supervisor(shop.root, "run", "--", *CHECK)
    with Headless(shop.root):
        for text in (bad(1), bad(1), bad(2)):
            write(shop.root, {"shop/cart.py": text})
            supervisor(shop.root, "run", "--", *CHECK, status=1)
    status = as_json(shop.root, "status")
    assert (status["attempt"], status["proposal"]) == (2, True)
    supervisor(shop.root, "decide", "last", "--yes")
    assert shop.read("shop/cart.py") == GOOD


def test_run_counts_outside_git(tmp_path):
    write(tmp_path, SHOP)
    supervisor(tmp_path, "run", "--", *CHECK)
    write(tmp_path, {"shop/cart.py": bad(1)})
    for _ in range(2):
        supervisor(tmp_path, "run", "--", *CHECK, status=1)
    assert as_json(tmp_path, "status")["attempt"] == 1


def test_the_loop_ends_when_a_run_is_green(shop):
    done = supervisor(shop.root, "loop", "--", sys.executable, "-c", AGENT, 2)
    assert "green after 2 runs" in done.stdout


def test_at_a_halt_the_loop_stops_its_child_and_leaves_the_proposal_open(shop):
    done = supervisor(shop.root, "loop", "--", sys.executable, "-c", AGENT, 9, status=3)
    assert "HALTED after 3 runs" in done.stdout
    assert "test_discount" in done.stdout
    with pytest.raises(ProcessLookupError):
        os.kill(int((shop.home / "run-3").read_text()), 0)
    assert as_json(shop.root, "status")["proposal"]
    assert as_json(shop.root, "checkpoints")[-1]["names"] == ["loop-stopped"]


def test_the_loop_backs_off_after_a_failed_run_and_gives_up(shop):
    with Headless(shop.root):
        done = supervisor(shop.root, "loop", "--max-runs", 2, "--", "false", status=1)
    assert 1 <= float(done.stderr.split("exited 1; again in ")[1].split()[0]) <= 2
    assert "Gave up after 2 runs" in done.stdout


def test_the_loop_stops_an_agent_whose_runs_do_nothing_and_can_be_started_again(shop):
    idle = AGENT.partition("if runs ==")[0] + 'agent.says("All done.", stop_reason="end_turn")'
    with Headless(shop.root):
        for _ in range(2):
            done = supervisor(shop.root, "loop", "--max-runs", 9, "--", sys.executable, "-c", idle, status=3)
            assert "Stopped for no progress" in done.stdout
            assert "turns in a row did nothing" in done.stdout
