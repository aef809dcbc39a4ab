"""What a rollback brings back, byte for byte."""

import os
import shutil
import stat
import subprocess
import sys

import pytest

from supervisor.errors import BadInput, Refused, TreeMoved
from tests.support.git import git, make_repo
from tests.tree.project import on_disk, sentinel, shown


def shell(project, script):
    return lambda: subprocess.run(["sh", "-ec", script], cwd=project.root, check=True)


def test_uncommitted_and_untracked_work_comes_back_after_shell_edits(project):
    project.write({"app.py": "print('mine')\n", "notes.txt": "untracked\n", "big.bin": os.urandom(3 * 2**20)})
    script = "rm notes.txt big.bin; mv lib src; sed s/mine/its/ app.py > t; mv t app.py; echo junk > naïve.txt"
    plan = project.goes_back(shell(project, script))
    assert shown(plan) == {
        **dict.fromkeys(["notes.txt", "big.bin", "lib/util.py"], "A"),
        **dict.fromkeys(["src/util.py", "naïve.txt"], "D"),
        "app.py": "M",
    }
    project.check_store()


def test_folders_that_a_restore_empties_go_but_one_that_was_empty_stays(project):
    (project.root / "uploads").mkdir()
    saved = project.checkpoint()
    project.write({"uploads/a": "1", "new/deep/b": "2"})
    project.restore(saved)
    assert list((project.root / "uploads").iterdir()) == []
    assert not (project.root / "new").exists()


@pytest.mark.parametrize("rule", ["autocrlf", "* text=auto", "* text eol=crlf", "* ident"])
def test_line_endings_are_never_converted(project, rule):
    if rule == "autocrlf":
        project.git("config", "core.autocrlf", "true")
    else:
        project.write({".gitattributes": rule})
    project.write({"dos.txt": b"a\r\n$Id: x $\r\n", "unix.txt": b"a\nb\n", "mixed.txt": b"a\r\nb\n"})
    plan = project.goes_back(lambda: project.write({"dos.txt": b"a\n$Id: x $\n", "unix.txt": "", "mixed.txt": ""}))
    assert {change.path: change.note for change in plan.changes}["dos.txt"] == "line endings"


def test_no_filter_diff_driver_hook_or_monitor_ever_runs(project, tmp_path, home):
    script, mark = sentinel(tmp_path)
    keys = ["filter.x.clean", "filter.x.smudge", "diff.x.textconv", "diff.x.command", "diff.external"]
    for key in keys:
        project.git("config", "--global", key, script)
    project.commit("Add a model", {".gitattributes": "*.bin filter=x diff=x\n", "model.bin": "weights\n"})
    assert mark.exists(), "git itself does run it"
    mark.unlink()
    project.git("config", "--global", "core.fsmonitor", script)
    for hook in ("post-index-change", "reference-transaction", "post-checkout", "pre-auto-gc"):
        (project.root / ".git/hooks").mkdir(exist_ok=True)
        shutil.copy(script, project.root / ".git/hooks" / hook)

    plan = project.goes_back(lambda: project.write({"model.bin": "ruined!\n"}))
    assert "+weights" in project.store.patch(plan.current.id, plan.result)
    assert "model.bin" in project.store.from_commit().skipped
    project.store.gc()
    assert not mark.exists()


def test_a_tracked_file_is_saved_even_if_a_rule_ignores_it(project):
    project.write({"build/keep.txt": "tracked\n", "build/out.o": "not tracked"})
    project.git("add", "-f", "build/keep.txt")
    project.goes_back(lambda: project.write({"build/keep.txt": "ruined\n"}))


def test_links_come_back_as_links_and_nothing_is_written_through_one(project, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "util.py").write_text("not ours\n")
    untouched = on_disk(outside)
    os.symlink("app.py", project.root / "link")
    os.symlink("nowhere", project.root / "dangling")
    script = f"rm -r lib link dangling app.py; ln -s {outside} lib; ln -s {outside}/util.py app.py; echo x > link"
    project.goes_back(shell(project, script))
    assert on_disk(outside) == untouched


def test_a_hard_link_outside_the_tree_keeps_its_bytes(project, tmp_path):
    saved = project.checkpoint()
    project.write({"app.py": "changed\n"})
    os.link(project.root / "app.py", tmp_path / "other")
    project.restore(saved)
    assert (tmp_path / "other").read_text() == "changed\n"


def test_permissions_come_back(project):
    project.write({"keys/id": "secret", "run.sh": "true\n", "frozen": "x"})
    shell(project, "chmod 600 keys/id; chmod 700 keys; chmod 750 run.sh; chmod 444 frozen")()
    project.git("config", "core.filemode", "false")
    saved = project.checkpoint()
    plan = project.goes_back(shell(project, "rm -rf keys frozen; chmod 644 run.sh; chmod 640 app.py"))
    assert {change.path for change in plan.changes if change.note == "mode"} == {"run.sh", "app.py"}
    project.restore(saved)
    assert stat.S_IMODE((project.root / "keys").stat().st_mode) == 0o700


def test_permissions_do_not_depend_on_the_umask_at_the_time_of_the_restore(project):
    before = os.umask(0o077)
    try:
        project.goes_back((project.root / "app.py").unlink)
    finally:
        os.umask(before)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_a_restore_by_root_leaves_files_with_their_owner(project):
    saved = project.checkpoint()
    project.write({"app.py": "changed\n"})
    os.chown(project.root / "app.py", 1234, 1234)
    project.restore(saved)
    assert (project.root / "app.py").stat().st_uid == 1234


def test_a_file_that_became_a_folder_and_the_reverse(project):
    project.goes_back(shell(project, "rm -r app.py lib; mkdir -p app.py/a/empty; echo 1 > app.py/a/b; echo 2 > lib"))
    project.check_store()


def test_odd_names(project):
    names = ["new\nline", "-rf", "--", ":(top)magic", "*", "a b\tc", 'q"uote', "back\\slash", "$HOME", "-d/\n/x", "é"]
    names += ["n" * 255, *([os.fsdecode(b"bad\xff/\xfe")] if sys.platform == "linux" else [])]
    project.write({name: f"{number}\n" for number, name in enumerate(names)})
    first = project.checkpoint()
    plan = project.goes_back(lambda: project.write({name + "2" * (len(name) < 9): "x" for name in names}))
    assert project.store.read(first.id, [*names, "absent", "lib"]) == {n: b"%d\n" % i for i, n in enumerate(names)}
    assert project.store.patch(plan.current.id, plan.result, ["*2"]).count("diff --git") == 1
    project.goes_back(lambda: [(project.root / name).unlink() for name in names])


def test_same_size_edits_within_a_second_are_seen_even_with_the_mtime_put_back(project):
    path = project.root / "app.py"
    times = path.stat()
    for number in range(30):
        path.write_text(f"print({number % 10})\n")
        os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
        assert project.store.read(project.store.snapshot().id, ["app.py"]) == {"app.py": path.read_bytes()}


def test_edits_are_seen_on_a_file_system_that_counts_whole_seconds(project, monkeypatch):
    def coarse(*arguments, real=os.lstat, **options):
        info = real(*arguments, **options)
        return os.stat_result(info, {f"st_{t}time_ns": getattr(info, f"st_{t}time_ns") // 10**9 * 10**9 for t in "cm"})

    monkeypatch.setattr(os, "lstat", coarse)
    for number in range(10):
        files = {"app.py": b"print(%d)" % number, f"lib/{number}.py": b""}
        project.write(files)
        assert project.store.read(project.store.snapshot().id, files) == files


def test_python_does_not_take_a_restored_file_for_the_one_that_it_replaced(project):
    def run():
        return subprocess.check_output([sys.executable, "-S", "-c", "import app"], cwd=project.root)

    saved = project.checkpoint()
    project.write({"app.py": "print(2)\n"})
    assert run() == b"2\n"
    project.restore(saved, "app.py")
    assert run() == b"1\n"


def test_files_in_submodules_and_nested_repositories(project, tmp_path):
    library = make_repo(tmp_path / "library", {"lib.c": "int a;\n", ".gitignore": "*.o\n"})
    project.git("submodule", "add", "-q", "-f", str(library), "build/sub")
    make_repo(project.root / "nested", {"n.txt": "1\n"})
    make_repo(project.root / "nested/unborn", {})
    project.write({"nested/unborn/u.txt": "1\n", "nested/kept.log": "its rules differ", "build/sub/lib.o": "object"})
    project.write({"broken/.git": "gitdir: /nowhere\n", "broken/b.txt": "1\n"})
    paths = ["build/sub/lib.c", "build/sub/new.c", "nested/n.txt", "nested/kept.log", "nested/unborn/u.txt"]
    inner = on_disk(project.root / "nested/.git")

    plan = project.goes_back(lambda: project.write(dict.fromkeys([*paths, "broken/b.txt"], "ruined")))
    assert project.store.read(plan.target.id, ["build/sub/lib.o", "build/sub/.git"]) == {}
    assert on_disk(project.root / "nested/.git") == inner
    assert git(project.root / "build/sub", "log", "--format=%s") == "Start"


def test_the_files_of_a_deleted_submodule_come_back_and_go_on_being_saved(project, tmp_path):
    project.git("submodule", "add", "-q", str(make_repo(tmp_path / "library", {"lib.c": "int a;\n"})), "sub")
    saved = project.checkpoint()
    shutil.rmtree(project.root / "sub")
    project.restore(saved)
    assert project.store.snapshot().tree == saved.tree


def test_chosen_paths_only(project):
    saved = project.checkpoint()
    project.write({"app.py": "stays", "lib/util.py": "goes", "lib/new.py": "goes", "library.py": "stays"})
    assert shown(project.restore(saved, "./lib/")) == {"lib/util.py": "M", "lib/new.py": "D"}
    assert shown(project.restore(saved, str(project.root / "app.py"))) == {"app.py": "M"}


@pytest.mark.parametrize("path", ["../outside", "/etc", "", "ap.py"])
def test_a_path_that_is_outside_or_mistyped_is_an_error(project, path):
    with pytest.raises(BadInput):
        project.store.plan(project.checkpoint().id, [path])


def test_kept_files_stay_and_so_does_what_they_stand_in_the_way_of(project):
    saved = project.checkpoint()
    shell(project, "rm -r lib; echo mine > lib; echo its > app.py; echo mine > test_a.py")()
    before = project.files()
    done = project.store.apply(project.store.plan(saved.id), keep=["lib", "test_a.py"], label="001-green")
    assert (done.label, done.paths, done.kept) == ("001-green", ("app.py",), ("lib", "lib/util.py", "test_a.py"))
    assert project.files() == before | {"app.py": (before["app.py"][0], b"print(1)\n")}


@pytest.mark.parametrize("script", ["echo more >> app.py", "echo x > new", "chmod 600 lib/util.py", "git switch -qc b"])
def test_a_preview_that_is_out_of_date_touches_nothing(project, script):
    saved = project.checkpoint()
    project.write({"app.py": "broken\n"})
    plan = project.store.plan(saved.id)
    shell(project, script)()
    before = project.files()
    with pytest.raises(TreeMoved):
        project.store.apply(plan)
    assert project.files() == before


def test_a_change_that_the_restore_would_not_touch_does_not_spoil_the_preview(project):
    saved = project.checkpoint()
    project.write({"app.py": "broken\n"})
    plan = project.store.plan(saved.id, ["app.py"])
    project.write({"lib/util.py": "mine", "server.log": "noise"})
    assert project.store.apply(plan).paths == ("app.py",)


def test_undo_takes_back_only_the_restore_and_can_itself_be_undone(project):
    with pytest.raises(Refused, match="no restore to undo"):
        project.store.plan_undo()
    saved = project.checkpoint()
    project.write({"app.py": "attempt\n"})
    project.restore(saved)
    project.restore(saved)  # has nothing to do, and does not cost the way back
    project.write({"app.py": "second thoughts\n", "later.py": "new work\n"})
    edited = project.files()
    project.restart()

    plan = project.undo()
    assert shown(plan) == {"app.py": "M"}
    assert "Changed since the restore: 1 file" in plan.warnings[0]
    assert (project.root / "app.py").read_text() == "attempt\n"
    project.undo()
    assert project.files() == edited


def test_a_plan_to_undo_cannot_be_used_twice(project):
    project.goes_back(lambda: project.write({"app.py": "broken"}))
    plan = project.store.plan_undo()
    project.store.apply(plan)
    with pytest.raises(TreeMoved):
        project.store.apply(plan)
