"""One process for many trees, as they come and go; and several processes for one tree."""

import os
import subprocess
import sys

from supervisor.tree import watcher
from tests.support.agent import SHOP, Agent
from tests.support.cli import Headless, decisions, supervisor, until
from tests.support.git import git, make_repo, write
from tests.support.worktrees import status, supervising, worktree

CONFIG = ".kiro/refactor/config.json"


def test_each_worktree_has_its_own_count_config_and_log_until_it_is_removed(shop, home, tmp_path):
    with supervising(shop.root) as seen:
        side, idle = worktree(shop.root, "../side"), worktree(shop.root, "../idle")
        stranger = make_repo(tmp_path / "stranger", SHOP)
        write(side, {CONFIG: '{"attempts": {"max_attempts": 5}}'})
        Agent(stranger, home).prompt()
        Agent(side, home).prompt().attempt().attempt()

        until(lambda: seen.has(side) and seen.has(side).view.proposal and decisions(side))
        assert (seen.has(side).view.max_attempts, status(shop.root)["max_attempts"]) == (5, 3)
        assert not decisions(shop.root)
        assert seen.frames.keys() == {str(shop.root), str(side)}
        assert not (idle / ".kiro").exists() and not (stranger / ".git/supervisor").exists()

        git(shop.root, "worktree", "remove", "--force", str(side))
        until(lambda: str(side) not in seen.frames)
        assert not side.exists() and not seen.problems


def test_everywhere_a_folder_outside_git_is_only_read(shop, home, tmp_path):
    write(notes := tmp_path.resolve() / "notes", SHOP)
    for folder in (shop.root, notes):
        Agent(folder, home).prompt().attempt().attempt()
    Agent(home, home).prompt("Tidy my home folder")
    before = set(notes.rglob("*"))

    with supervising(None, everywhere=True) as seen:
        until(
            lambda: (
                seen.has(home) and all(seen.has(root) and seen.has(root).board[0].dialog for root in (shop.root, notes))
            )
        )
        assert [row.task for row in seen.has(home).board] == ["Tidy my home folder"]
    assert set(notes.rglob("*")) == before and not (home / ".kiro").exists()
    assert decisions(shop.root)


def test_a_broken_tree_stops_no_other_and_joins_once_it_is_mended(shop, home, monkeypatch):
    monkeypatch.setattr("supervisor.service.trees.RETRY_AFTER", 0.1)
    side = worktree(shop.root, "../side")
    write(shop.root, {CONFIG: "{"})
    for root in (shop.root, side):
        Agent(root, home).prompt()

    with supervising(shop.root) as seen:
        until(lambda: seen.has(side))
        assert "config.json, line 1" in seen.problems[str(shop.root)]
        (shop.root / CONFIG).unlink()
        until(lambda: seen.has(shop.root) and not seen.problems)


def test_a_resting_tree_wakes_for_its_log_and_still_sees_its_files(shop, home, monkeypatch):
    monkeypatch.setattr("supervisor.service.host.REST_AFTER", 0)
    monkeypatch.setattr("supervisor.service.host.RESTING_POLL", 3600)
    agent = Agent(side := worktree(shop.root, "../side"), home).prompt()
    with supervising(shop.root) as seen:
        until(lambda: seen.has(side))
        write(side, {"by_hand.py": "A = 1\n"})
        until(lambda: seen.has(side).board[0].added == 1)
        agent.start("Bash", command="make")
        until(lambda: seen.has(side).board[0].doing == "make")


def test_with_no_watches_left_it_polls_and_says_so(shop, home, monkeypatch):
    def refuse(folders):
        raise OSError("Too many open files (os error 24)")

    monkeypatch.setattr(watcher, "_arm", refuse)
    side = worktree(shop.root, "../side")
    with supervising(shop.root) as seen:
        until(lambda: "polled instead" in seen.problems.get("", ""))
        assert "max_user_instances" in seen.problems[""]
        Agent(side, home).prompt().attempt()
        until(lambda: seen.has(side) and seen.has(side).view.attempt == 1)


def test_a_second_supervisor_joins_the_first_and_takes_over_when_it_is_killed(shop, home):
    agent = Agent(side := worktree(shop.root, "../side"), home).prompt()
    with Headless(shop.root) as first:
        first.wait_for("prompt", root=str(side))
        with Headless(side) as second:
            agent.attempt()
            assert first.wait_for("check") == second.wait_for("check")

            first.process.kill()
            first.process.wait()
            lock = next((shop.root / ".git/supervisor/trees").glob("worktree-*/lock"))
            until(lambda: f"process {second.process.pid}" in lock.read_text())
            agent.attempt()
            second.wait_for("alert", rule="same-error", root=str(side))
            assert status(side)["running"]


def test_a_halt_in_another_worktree_does_not_end_a_headless_run(shop, home):
    side = worktree(shop.root, "../side")
    with Headless(shop.root, "--exit-on-halt") as headless:
        Agent(side, home).prompt().attempt().attempt().attempt()
        headless.wait_for("halt", root=str(side))
        shop.agent.prompt().attempt().attempt().attempt()
        headless.wait_for("halt", root=str(shop.root))
        assert headless.process.wait(60) == 3


def test_a_named_log_cannot_join_nor_go_with_all(shop):
    with Headless(shop.root):
        assert "already supervised" in supervisor(shop.root, "--headless", "--log", os.devnull, status=1).stderr
    assert "give one of them" in supervisor(shop.root, "--all", "--log", "x", status=2).stderr


def test_the_first_look_has_every_tree_and_writes_nothing(shop, home):
    side = worktree(shop.root, "../side")
    shop.agent.prompt("Here")
    Agent(side, home).prompt("There").attempt().attempt()
    code = (
        "from supervisor.places import Places; from supervisor.service import first_look as f; f.PATIENCE = 60;"
        "frames = f.FirstLook(Places(), None, False).frames().values();"
        "print([(row.task, row.state, row.dialog) for frame in frames for row in frame.board])"
    )
    done = subprocess.run([sys.executable, "-c", code], cwd=shop.root, capture_output=True, text=True, check=True)
    assert done.stdout.strip() == str([("Here", "working", ""), ("There", "stuck", "")])
    assert not (shop.root / ".git/supervisor").exists() and not (side / ".kiro").exists()
