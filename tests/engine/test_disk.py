"""The store holds what a person can go back to, and gives up waste before any checkpoint."""

import os
import time
from pathlib import Path

import pytest

from supervisor.places import Places
from supervisor.workspace import retention, step_maker, throttle
from tests.support.agent import SHOP
from tests.support.cli import as_json, supervisor
from tests.support.git import git, write

MEGABYTE = 2**20


def rewrite(shop, times, size=3 * MEGABYTE):
    for _ in range(times):
        shop.person_writes({"dev.db": os.urandom(size)}).engine.tend_store()


def days_ago(patch, days):
    now = time.time
    patch.setattr(time, "time", lambda: now() - days * 86400)


def test_watching_does_not_store_each_write_and_a_checkpoint_still_holds_the_latest(shop):
    rewrite(shop.start(), 20)
    assert shop.engine.workspace.store.size() < 4 * MEGABYTE
    latest = (shop.root / "dev.db").read_bytes()
    shop.commands.checkpoint("now")
    rewrite(shop, 1)
    shop.roll_back("now")
    assert (shop.root / "dev.db").read_bytes() == latest


def test_what_watching_did_store_is_collected_while_it_runs(shop, monkeypatch):
    monkeypatch.setattr(throttle, "BYTES_A_SECOND", float("inf"))  # as if each write came a day after the last
    rewrite(shop.start(), 40)
    assert shop.engine.workspace.store.size() < 40 * MEGABYTE


def test_a_check_is_paired_with_the_large_file_that_it_ran_on(shop):
    shop.start().agent.prompt()
    rewrite(shop, 3)
    ran_on = (shop.root / "dev.db").read_bytes()
    shop.agent.passes()
    rewrite(shop, 2)
    shop.roll_back()
    assert (shop.root / "dev.db").read_bytes() == ran_on


def test_waste_goes_first_a_named_checkpoint_never_and_an_early_drop_is_announced(shop, monkeypatch):
    with monkeypatch.context() as past:
        days_ago(past, 2)
        shop.start()
        for name in ("friday", ""):
            shop.person_writes({"data": os.urandom(MEGABYTE)}).commands.checkpoint(name)
        (shop.root / "data").unlink()
    shop.start().new_agent().prompt("Something new")
    Path(shop.engine.places.store, "shadow/objects/pack/tmp_pack_left").write_bytes(bytes(9 * MEGABYTE))
    monkeypatch.setattr(retention, "MAX_BYTES", 3 * MEGABYTE)
    shop.engine.tend_store()
    assert (len(shop.engine.state.checkpoints), shop.engine.warnings()) == (3, [])

    monkeypatch.setattr(retention, "MAX_BYTES", 1)
    shop.start().engine.tend_store()
    assert list(shop.engine.state.checkpoints) == ["checkpoint-000-init", "checkpoint-001-friday"]
    assert "Dropped 1 checkpoint early (checkpoint-002-request)" in shop.engine.warnings()[0]


def test_old_checkpoints_stay_when_dropping_them_would_not_help(shop, monkeypatch):
    with monkeypatch.context() as past:
        days_ago(past, 2)
        shop.start().person_writes({"notes.txt": "small"}).commands.checkpoint()
    write(shop.root, {"data": os.urandom(4 * MEGABYTE)})
    monkeypatch.setattr(retention, "MAX_BYTES", MEGABYTE)
    assert shop.start().commands.gc()["pruned"] == 0


@pytest.mark.parametrize(("days", "removed", "kept"), [(31, True, False), (29, True, True), (31, False, True)])
def test_a_removed_worktree_expires(shop, tmp_path, monkeypatch, days, removed, kept):
    side = tmp_path / "side"
    git(shop.root, "worktree", "add", "-q", "--detach", str(side))
    write(side, {"data": os.urandom(MEGABYTE)})
    supervisor(side, "checkpoint")
    own = Places(side).own
    if removed:
        git(shop.root, "worktree", "remove", "--force", str(side))
    days_ago(monkeypatch, -days)
    assert (shop.start().commands.gc()["bytes"] > MEGABYTE, os.path.exists(own)) == (kept, kept)


def test_a_file_that_was_ignored_at_a_checkpoint_stays_though_the_same_tree_was_saved_without_it(shop):
    write(shop.root, {".gitignore": ".env\n", ".env": "KEY"})
    shop.start().commands.checkpoint("good")
    (shop.root / ".env").unlink()
    shop.commands.checkpoint()
    shop.person_writes({".env": "KEY", ".gitignore": ""}).roll_back("good")
    assert shop.read(".env") == "KEY"


def test_a_preview_that_can_restore_nothing_does_not_call_the_files_the_same(shop):
    supervisor(shop.root, "checkpoint", "good")
    os.truncate(shop.root / "README.md", 22 * MEGABYTE)
    assert "nothing can be restored" in supervisor(shop.root, "rollback", "good", "--dry-run").stdout


def test_a_partial_clone_needs_none_of_its_missing_files_for_a_checkpoint(shop, tmp_path):
    git(shop.root, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "-q", "--filter=blob:none", "--no-checkout", f"file://{shop.root}", "part")
    write(tmp_path / "part", SHOP | {"README.md": "mine"})
    assert as_json(tmp_path / "part", "checkpoint")["id"]


def test_steps_that_hold_much_push_out_the_oldest_steps_and_no_checkpoint(shop, monkeypatch):
    monkeypatch.setattr(step_maker, "MAX_BYTES", 3.5 * MEGABYTE)
    shop.start().agent.prompt()
    for _ in range(6):
        shop.agent.shell(
            "cp /tmp/new.bin model.bin", does=lambda: write(shop.root, {"model.bin": os.urandom(MEGABYTE)})
        )
    shop.commands.gc()

    assert [step["id"] for step in shop.commands.steps()] == ["step-004", "step-005", "step-006"]
    assert shop.engine.workspace.store.size() < 5.5 * MEGABYTE  # four of the six versions, the last maybe twice
    shop.roll_back("before-step-4")
    shop.roll_back("000-init")
    assert not (shop.root / "model.bin").exists()


def test_in_a_full_store_old_steps_go_before_old_checkpoints(shop, monkeypatch):
    shop.start().agent.prompt()
    shop.agent.shell("cp /tmp/new.bin model.bin", does=lambda: write(shop.root, {"model.bin": os.urandom(MEGABYTE)}))
    shop.agent.shell("rm model.bin", does=(shop.root / "model.bin").unlink)
    checkpoints = shop.commands.checkpoints()
    monkeypatch.setattr(retention, "MAX_BYTES", MEGABYTE / 2)
    assert shop.commands.gc()["early"] == ""

    days_ago(monkeypatch, -2)

    assert "Dropped 2 steps early" in shop.commands.gc()["early"]
    assert (shop.commands.steps(), shop.commands.checkpoints()) == ([], checkpoints)
