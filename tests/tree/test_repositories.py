"""Whatever the repository, and whatever git has done to it."""

import os
import shutil

import pytest

from supervisor.errors import Refused
from supervisor.places import Places
from supervisor.tree.repo import Repo
from supervisor.tree.store import Store
from supervisor.tree.types import Head
from tests.support.git import git, make_repo
from tests.tree.project import Project, on_disk, shown


def ruin(project):
    return lambda: project.write({"app.py": "broken", "junk/x": "x"})


def test_no_commit_and_no_identity(tmp_path):
    project = Project(make_repo(tmp_path / "new", {}))
    project.git("config", "user.useConfigOnly", "true")
    assert project.goes_back(ruin(project)).target.head == Head("", "main")
    assert project.store.from_commit() is None


def test_a_detached_head(project):
    project.git("checkout", "-q", "--detach")
    assert project.goes_back(ruin(project)).target.head == Head(project.git("rev-parse", "HEAD"), "")


def test_sha256(tmp_path):
    project = Project(make_repo(tmp_path / "new", {f"f{n}": str(n) for n in range(150)}, "--object-format=sha256"))
    project.goes_back(ruin(project))
    assert shown(project.restore(project.store.from_commit())) == {"app.py": "D", "junk/x": "D"}
    project.check_store()
    project.store.gc()
    project.undo()


@pytest.mark.parametrize("flag", ["--no-sparse-index", "--sparse-index"])
def test_a_sparse_checkout(project, flag):
    project.git("sparse-checkout", "set", "--cone", flag, "docs")
    project.goes_back(ruin(project))
    project.restore(project.store.from_commit())
    assert not (project.root / "lib").exists()
    assert project.git("status", "--porcelain") == ""


def test_a_folder_whose_name_a_shell_or_git_would_read_into(tmp_path):
    project = Project(make_repo(tmp_path / "$HOME ~ [a]: é" / "-x", {"app.py": "1"}))
    project.goes_back(ruin(project))
    assert project.store.gc() >= 0
    project.undo()


def test_linked_worktrees_share_objects_and_nothing_else(project, tmp_path):
    project.git("worktree", "add", "-q", "-b", "side", str(tmp_path / "side"))
    side = Project(tmp_path / "side")
    assert side.goes_back(ruin(side)).current.head.branch == "side"
    assert project.store.load(side.store.snapshot().id).head.branch == "side"
    with pytest.raises(Refused, match="no restore"):
        project.store.plan_undo()


def test_git_variables_in_the_environment_are_ignored(project, tmp_path, monkeypatch):
    other = make_repo(tmp_path / "other", {"other.py": "1"})
    untouched, head = on_disk(other, skip=()), project.git("rev-parse", "HEAD")
    shutil.rmtree(project.places.store)
    for name, value in {
        "GIT_DIR": other / ".git",
        "GIT_COMMON_DIR": other / ".git",
        "GIT_WORK_TREE": other,
        "GIT_INDEX_FILE": other / ".git/index",
        "GIT_OBJECT_DIRECTORY": other / ".git/objects",
        "GIT_LITERAL_PATHSPECS": 1,
        "GIT_DEFAULT_HASH": "sha256",
        "GIT_EXTERNAL_DIFF": "false",
        "GIT_CONFIG_COUNT": "broken",
    }.items():
        monkeypatch.setenv(name, str(value))
    project.restart()
    project.write({".env": "ignored"})
    assert project.goes_back(ruin(project)).target.head.commit == head
    assert set(Repo(project.places).uncommitted()) == {"app.py", "junk/x"}
    project.store.gc()
    assert on_disk(other, skip=()) == untouched


def test_checkpoints_outlive_reset_clean_and_gc(project):
    project.commit("Soon gone", {"feature.py": "committed\n"})
    project.write({"app.py": "uncommitted\n", "notes": "untracked\n"})

    def wipe():
        for command in (
            "reset -q --hard HEAD~1",
            "clean -qfdx",
            "reflog expire --expire=now --all",
            "gc -q --prune=now",
        ):
            project.git(*command.split())
        project.restart()

    plan = project.goes_back(wipe)
    assert "rewritten or reset" in plan.warnings[0]
    assert plan.current.head == Head(project.git("rev-parse", "HEAD"), "main")


def test_a_held_index_lock_is_no_obstacle_and_is_not_removed(project):
    project.write({".git/index.lock": ""})
    project.restart()
    project.goes_back(ruin(project))
    assert (project.root / ".git/index.lock").exists()


@pytest.mark.parametrize("operation", ["merge", "rebase", "cherry-pick"])
def test_the_preview_warns_of_an_operation_under_way(project, operation):
    project.git("switch", "-qc", "side")
    project.commit("Theirs", {"app.py": "theirs\n"})
    project.git("switch", "-q", "main")
    project.commit("Ours", {"app.py": "ours\n"})
    plan = project.goes_back(lambda: project.git(operation, "side", check=False))
    assert f"A {operation} is under way" in plan.warnings[0]
    assert plan.advice == ()


def test_the_preview_warns_of_another_branch(project):
    saved = project.checkpoint()
    project.git("switch", "-qc", "side")
    project.commit("Aside", {"app.py": "side\n"})
    plan = project.restore(saved)
    assert "from main to side" in plan.warnings[0]
    assert (plan.advice, project.git("branch", "--show-current")) == ((), "side")


def test_commits_stay_and_the_soft_reset_that_is_offered_takes_them_back(project):
    saved = project.checkpoint()
    project.commit("First try", {"app.py": "1\n"})
    project.commit("Second try", {"new.py": "2\n"})
    plan = project.restore(saved)
    assert [(commit.subject, commit.pushed) for commit in plan.commits] == [("Second try", False), ("First try", False)]
    assert project.git("rev-parse", "HEAD") == plan.commits[0].id
    assert plan.advice == (f"git reset --soft {saved.head.commit[:12]}",)
    project.git(*plan.advice[0].split()[1:])
    assert project.store.snapshot() == saved


def test_pushed_commits_are_told_apart_and_the_revert_that_is_offered_works(project, tmp_path):
    saved = project.checkpoint()
    project.git("switch", "-qc", "side")
    project.commit("Aside", {"side.py": "1\n"})
    project.git("switch", "-q", "main")
    project.git("merge", "-q", "--no-ff", "-m", "Merged", "side")
    project.git("remote", "add", "origin", str(make_repo(tmp_path / "origin", {}, "--bare")))
    project.git("push", "-q", "origin", "main")
    project.commit("Local", {"side.py": "2\n"})
    plan = project.store.plan(saved.id)
    assert [(c.subject, c.pushed) for c in plan.commits] == [("Local", False), ("Merged", True), ("Aside", True)]
    (command,) = plan.advice
    assert command.startswith("git revert ")
    project.git(*command.split()[1:])
    assert project.store.snapshot().tree == saved.tree
    assert git(tmp_path / "origin", "log", "-1", "--format=%s", "main") == "Merged"


def test_the_home_folder_and_the_root_are_refused(home):
    make_repo(home, {})
    for folder in (home, "/"):
        with pytest.raises(Refused, match="too wide"):
            Store(Places(folder))


def test_outside_a_repository_there_are_no_checkpoints(tmp_path):
    places = Places(tmp_path)
    with pytest.raises(Refused, match="not in a git repository"):
        Store(places).open()
    assert Repo(places).head() == Head()


def test_a_deleted_store_is_made_again_and_a_deleted_project_is_not(project):
    saved = project.checkpoint()
    shutil.rmtree(f"{project.places.store}/shadow")
    assert project.store.snapshot() == saved
    project.goes_back(ruin(project))
    shutil.rmtree(project.root)
    with pytest.raises(Refused, match="the checkpoint failed"):
        project.store.snapshot()
    assert not os.path.exists(project.root)


def test_without_git_the_error_says_so(project, monkeypatch):
    monkeypatch.setenv("PATH", "/nowhere")
    with pytest.raises(Refused, match="git"):
        project.store.snapshot()
