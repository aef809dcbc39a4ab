"""A command or a hook acts on the tree that it was run in, however trees are copied, moved and made again."""

import hashlib
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from supervisor.errors import NotRunning, Refused
from supervisor.places import Places
from supervisor.service.socket_client import SocketClient
from tests.hooks.support import Hooked, Running, denial
from tests.support.agent import GOOD, SHOP
from tests.support.cli import Headless, as_json, supervisor, until
from tests.support.git import git, make_repo, write
from tests.tree.project import Project, on_disk
from tests.tree.test_faults import before_each

CART = "shop/cart.py"


def copy(root):
    subprocess.run(["cp", "-a", root, f"{root}-copy"], check=True)
    return Path(f"{root}-copy")


def worktree(root, place):
    git(root, "worktree", "add", "-q", "--detach", str(place))
    return place


def names(root):
    return [name for checkpoint in as_json(root, "checkpoints") for name in checkpoint["names"]]


def test_a_rollback_in_a_copy_leaves_the_supervised_original(shop):
    with Headless(shop.root):
        supervisor(shop.root, "checkpoint", "good")
        write(shop.root, {CART: "afternoon"})
        twin = copy(shop.root)
        supervisor(twin, "rollback", "good", "--yes")
        assert ((twin / CART).read_text(), shop.read(CART)) == (GOOD, "afternoon")

        Path(Places(twin).owner).write_text(Places(twin).identity)
        with pytest.raises(NotRunning, match="another tree's"):
            SocketClient(Places(twin)).checkpoint("stray")


def test_a_copy_of_a_linked_worktree_has_records_of_its_own(shop, tmp_path):
    side = worktree(shop.root, tmp_path / "side")
    with Headless(side):
        write(side, {CART: "junk"})
        supervisor(side, "rollback", "0", "--yes")
        twin = copy(side)
        assert "no restore to undo" in supervisor(twin, "undo", "--yes", status=1).stderr
        supervisor(twin, "checkpoint", "the copy's")
        assert (names(side), (side / CART).read_text()) == ([], GOOD)


def test_a_hook_in_a_copy_does_not_reach_the_originals_halt(tmp_path):
    hooked = Hooked(tmp_path, "claude-code").supervise(attended=False)
    try:
        hooked.strike_out()
        assert denial(hooked.fire("edit"))
        assert Running(hooked.command, copy(hooked.root), hooked.payload("edit")).answer() == {}
    finally:
        hooked.stop()


def test_a_new_worktree_inherits_nothing_from_a_removed_one_of_its_name(shop, tmp_path):
    side = worktree(shop.root, tmp_path / "side")
    supervisor(side, "checkpoint", "one")
    write(side, {CART: "junk"})
    supervisor(side, "rollback", "one", "--yes")
    git(shop.root, "worktree", "remove", "--force", str(side))
    worktree(shop.root, side)
    supervisor(side, "undo", "--yes", status=1)
    assert (names(side), (side / CART).read_text()) == ([], GOOD)


@pytest.mark.parametrize(
    "move", [lambda root, old, new: git(root, "worktree", "move", old, new), lambda _, *a: os.rename(*a)]
)
def test_a_worktree_keeps_its_checkpoints_when_it_is_moved(shop, tmp_path, move):
    supervisor(worktree(shop.root, tmp_path / "side"), "checkpoint", "mine")
    move(shop.root, str(tmp_path / "side"), str(tmp_path / "moved"))
    assert names(tmp_path / "moved") == ["mine"]


@pytest.mark.parametrize("made_since", [False, True])
def test_what_the_first_release_stored_for_a_worktree_is_its_own_only_if_it_is_that_old(shop, tmp_path, made_since):
    side = worktree(shop.root, tmp_path / "side")
    older = f"worktree-{hashlib.sha256(b'side').hexdigest()[:16]}"
    write(shop.root, {f".git/supervisor/trees/{older}/lock": ""})
    if made_since:
        os.utime(shop.root / f".git/supervisor/trees/{older}/lock", (1, 1))
    assert (Places(side).name == older) is not made_since


def test_work_that_is_under_way_writes_nothing_in_what_has_taken_the_trees_place(shop):
    shop.start().commands.checkpoint("good")
    shop.root.rename(shop.root.with_name("renamed"))
    make_repo(shop.root, SHOP | {CART: "another project"})
    before = on_disk(shop.root, skip=())
    shop.engine.react()
    with pytest.raises(Refused, match="the tree has moved"):
        shop.engine.checkpointer.refresh()
    assert on_disk(shop.root, skip=()) == before
    assert not (shop.root / ".git/supervisor").exists()


def test_a_restore_stops_when_a_copy_takes_the_trees_place_and_can_be_finished_in_the_tree(shop):
    project, junk = Project(shop.root), {CART: "junk", "a/new": "junk", "b/new": "junk"}
    good, snapshot = project.files(), project.checkpoint()
    project.write(junk)
    plan, moved, copied = project.store.plan(snapshot.id), shop.root.with_name("renamed"), []

    def swap():
        if not copied and (shop.root / CART).exists() and shop.read(CART) == GOOD:
            subprocess.run(["cp", "-a", shop.root.rename(moved), shop.root], check=True)
            copied.append(on_disk(shop.root))

    with before_each(["close"], swap), pytest.raises(Refused, match="the tree has moved"):
        project.store.apply(plan)
    assert [on_disk(shop.root)] == copied
    project = Project(moved)
    project.carry_out(project.store.plan_finish())
    assert project.files() == good


@pytest.mark.parametrize("name", ["renamed", "long" * 40])
def test_a_running_supervisor_follows_its_tree_and_never_acts_on_what_takes_its_place(shop, name):
    with Headless(shop.root):
        supervisor(shop.root, "checkpoint", "good")
        moved = shop.root.rename(shop.root.with_name(name))
        make_repo(shop.root, SHOP | {CART: "another project"})
        write(moved, {CART: "junk"})
        supervisor(moved, "rollback", "good", "--yes")
        assert as_json(moved, "status")["running"]
    assert ((moved / CART).read_text(), shop.read(CART)) == (GOOD, "another project")
    assert not (shop.root / ".kiro").exists()
    assert not (shop.root / ".git/supervisor").exists()


def test_a_supervisor_whose_tree_is_deleted_ends(shop):
    with Headless(shop.root) as engine:
        until(lambda: shutil.rmtree(shop.root, ignore_errors=True) or not shop.root.exists())
        assert engine.process.wait(60) == 1
