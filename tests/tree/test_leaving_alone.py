"""What a rollback never touches."""

import os
import shutil
import threading
import time

import pytest

from supervisor.tree.repo import Repo
from supervisor.tree.types import SIZE_CAP
from supervisor.tree.watcher import Watcher
from tests.support.git import git, make_repo
from tests.tree.project import Project, on_disk, shown


def test_files_ignored_at_the_checkpoint_outlive_an_emptied_gitignore(project):
    project.write({".env": "KEY=1", "build/out/app.o": "object", "docs/only.log": "log"})
    saved = project.checkpoint()
    project.write({".gitignore": "", ".env": "KEY=2", "docs/new.md": "new"})
    plan = project.restore(saved)
    assert shown(plan) == {".gitignore": "M", "docs/new.md": "D"}
    assert plan.untouched == dict.fromkeys([".env", "build", "docs/only.log"], "ignored at the checkpoint")


def test_new_files_under_a_new_ignore_rule_stay(project):
    saved = project.checkpoint()
    project.write({".gitignore": "data/\n", "data/results.csv": "a day of work", "lib/.gitignore": "x", "lib/x": "1"})
    assert shown(project.restore(saved)) == {".gitignore": "M", "lib/.gitignore": "D"}


@pytest.mark.parametrize("rules", ["shop/.git/info/exclude", "~/.config/git/ignore", "~/chosen"])
def test_every_source_of_ignore_rules_counts_as_soon_as_it_changes(project, tmp_path, rules):
    if rules == "~/chosen":
        project.git("config", "core.excludesFile", rules)
    project.write({"private.txt": "mine"})
    assert project.store.read(project.checkpoint().id, ["private.txt"])
    project.write({tmp_path / os.path.expanduser(rules): "private.txt\n"})
    assert not project.store.read(project.checkpoint().id, ["private.txt"])


def test_an_ignored_file_is_saved_for_as_long_as_it_is_tracked(project, monkeypatch):
    monkeypatch.setattr(time, "time_ns", lambda real=time.time_ns: real() + 10**10)  # so that all counts as settled
    project.write({"build/keep.txt": "1"})
    for command, saved in (
        ("add -A", False),
        ("add -f build", True),
        ("commit -qm x", True),
        ("rm -r --cached .", False),
    ):
        project.git(*command.split())
        assert bool(project.store.read(project.store.snapshot().id, ["build/keep.txt"])) == saved


def test_a_saved_file_that_is_ignored_now_goes_back_and_undo_returns_it(project):
    project.write({"settings.json": "old", "same.json": "same"})
    plan = project.goes_back(lambda: project.write({".gitignore": "*.json\n", "settings.json": "new and ignored"}))
    assert shown(plan) == {".gitignore": "M", "settings.json": "M"}


def test_an_ignored_file_in_the_way_stays_and_the_preview_says_so(project):
    project.write({"logs/a.txt": "1"})
    saved = project.checkpoint()
    (project.root / "app.py").unlink()
    shutil.rmtree(project.root / "logs")
    project.write({"app.py/run.log": "ignored", "logs": "ignored", ".git/info/exclude": "logs\n"})
    plan = project.restore(saved)
    assert plan.changes == ()
    assert plan.untouched == {
        "app.py": "app.py/run.log is in the way, and stays",
        "logs/a.txt": "logs is in the way, and stays",
    }


def test_our_own_folder_is_never_saved_or_restored(project):
    first = project.checkpoint()
    project.write({".kiro/refactor/decisions.log": "1"})
    assert project.store.snapshot() == first
    project.commit("Settings", {".kiro/refactor/config.json": "{}", ".kiro/specs/a.md": "theirs"})
    assert project.store.read(project.store.from_commit().id, [".kiro/refactor/config.json"]) == {}
    assert shown(project.restore(first)) == {".kiro/specs/a.md": "D"}


def test_a_file_over_the_cap_is_listed_and_never_touched(project):
    project.write({"grows.bin": "small", "limit.bin": bytes(SIZE_CAP)})
    for name in ("shrinks.bin", "vanishes.bin"):
        project.write_huge(name)
    saved = project.checkpoint()
    assert saved.skipped == dict.fromkeys(["shrinks.bin", "vanishes.bin"], "over the 20 MB size cap")
    for name in ("grows.bin", "new.bin"):
        project.write_huge(name)
    project.write({"shrinks.bin": "small", "app.py": "broken"})
    (project.root / "vanishes.bin").unlink()

    assert project.store.changed_paths(saved.id, project.store.snapshot().id) == ["app.py"]
    plan = project.restore(saved)
    assert shown(plan) == {"app.py": "M"}
    assert set(plan.untouched) == {"grows.bin", "shrinks.bin", "vanishes.bin", "new.bin"}


def test_what_cannot_be_read_is_listed_and_the_rest_is_saved(project, permissions_bind):
    project.write({"secret": "1", "vault/a": "1"})
    readable = project.checkpoint()
    os.mkfifo(project.root / "pipe")
    for name in ("secret", "vault"):
        (project.root / name).chmod(0)
    locked = project.checkpoint()
    denied = "unreadable: Permission denied"
    assert locked.skipped == {"secret": denied, "vault": denied, "pipe": "not a regular file"}
    project.write({"app.py": "broken"})
    assert project.store.apply(project.store.plan(readable.id)).paths == ("app.py",)

    for name in ("secret", "vault"):
        (project.root / name).chmod(0o700)
    plan = project.restore(locked)
    assert (plan.changes, set(plan.untouched)) == ((), {"secret", "vault", "pipe"})


def test_a_read_only_folder_is_named_in_the_preview(project, permissions_bind):
    saved = project.checkpoint()
    project.write({"lib/util.py": "changed", "app.py": "changed"})
    (project.root / "lib").chmod(0o555)
    plan = project.restore(saved)
    (project.root / "lib").chmod(0o755)
    assert (shown(plan), plan.untouched) == ({"app.py": "M"}, {"lib/util.py": "its folder is read-only"})


def test_the_users_repository_stays_byte_for_byte_the_same(project, tmp_path):
    project.write({"app.py": "stashed\n"})
    project.git("stash", "-q")
    project.write({"app.py": "staged\n"})
    project.git("add", "app.py")
    project.write({"app.py": "staged, and more\n", "private.txt": "never pushed"})
    before = on_disk(project.root / ".git", skip=["supervisor"])

    project.goes_back(lambda: project.write({"app.py": "broken", "junk": "x"}))
    project.store.from_commit()
    project.store.gc()
    repo = Repo(project.places)
    assert repo.staged() and repo.uncommitted() and repo.last_commit()
    assert on_disk(project.root / ".git", skip=["supervisor"]) == before

    mirror = make_repo(tmp_path / "mirror", {}, "--bare")
    project.git("push", "-q", "--mirror", str(mirror))
    assert git(mirror, "for-each-ref", "--format=%(refname)") == "refs/heads/main"
    assert "private.txt" not in project.git("rev-list", "--all", "--objects")


def test_commits_never_meet_a_lock_while_the_tree_is_watched_and_saved(project):
    stop, rounds, failures = threading.Event(), [], []

    def supervise():
        try:
            while not stop.is_set():
                rounds.append((project.store.snapshot(), Repo(project.places).uncommitted()))
        except Exception as error:
            failures.append(error)

    watcher, thread = Watcher(project.places, lambda _: None, failures.append), threading.Thread(target=supervise)
    watcher.start()
    thread.start()
    try:
        for number in range(40):
            project.commit("Edit", {"app.py": f"{number}\n"})
    finally:
        stop.set()
        thread.join()
        watcher.stop()
    assert rounds and not failures


def test_another_worktree_inside_this_one_is_not_ours_to_restore(project):
    saved = project.checkpoint()
    project.git("worktree", "add", "-q", ".agents/other")
    project.write({".agents/other/work.py": "another agent's", "app.py": "broken"})
    assert shown(project.restore(saved)) == {"app.py": "M"}


def test_a_git_folder_inside_the_tree_is_not_part_of_it(tmp_path):
    root = tmp_path / "shop"
    project = Project(make_repo(root, {}, f"--separate-git-dir={root}/history"))
    saved = project.checkpoint()
    project.write({"a": "1"})
    project.git("add", "a")
    assert shown(project.store.plan(saved.id)) == {"a": "D"}
