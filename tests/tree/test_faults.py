"""Kills, a full disk and other writers, at every step of a checkpoint and of a restore."""

import errno
import itertools
import os
import shutil
import signal
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from supervisor.errors import Refused
from tests.tree.project import folders_in, on_disk, shown

CHANGING_CALLS = ("write", "rename", "replace", "link", "symlink", "unlink", "mkdir", "rmdir", "fchmod", "fsync")
NEEDING_SPACE = ("write", "rename", "replace", "link", "symlink", "mkdir")


@contextmanager
def before_each(calls, action):
    """Runs `action` before each of these system calls, but not before those that it makes itself."""
    busy = []

    def wrap(real):
        def call(*arguments, **options):
            if not busy:
                busy.append(True)
                try:
                    action()
                finally:
                    busy.clear()
            return real(*arguments, **options)

        return call

    with pytest.MonkeyPatch.context() as patch:
        for name in calls:
            patch.setattr(os, name, wrap(getattr(os, name)))
        yield


def killed_at(step, work):
    """Does the work in a child that gets SIGKILL before its nth change to the disk. False if it ended first."""
    if not (child := os.fork()):
        count = itertools.count()
        try:
            with before_each(CHANGING_CALLS, lambda: next(count) == step and os.kill(os.getpid(), signal.SIGKILL)):
                work()
            os._exit(0)
        finally:
            os._exit(1)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL)
    return status != 0


def out_of_disk_at(step, work):
    """The disk fills up at the nth call that needs space, and stays full. False if the work ended first."""
    count = itertools.count()

    def fill():
        if next(count) >= step:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    try:
        with before_each(NEEDING_SPACE, fill):
            work()
    except Refused as error:
        assert "No space left on device" in str(error)
        return True
    return False


@pytest.fixture
def story(project):
    """A checkpoint, then one of each kind of damage."""
    project.write({"gone/key": "secret", "settings": "old"})
    (project.root / "gone/key").chmod(0o600)
    good = SimpleNamespace(id=project.checkpoint().id, files=project.files(), folders=folders_in(project.root))
    for name in ("gone", "lib"):
        shutil.rmtree(project.root / name)
    (project.root / "app.py").unlink()
    os.symlink("app.py", project.root / "lib")
    project.write({"app.py/inner": "a folder now", ".gitignore": "settings", "settings": "ignored", "junk/x": "1"})
    return good, SimpleNamespace(files=project.files(), folders=folders_in(project.root))


def is_as(project, state):
    return (project.files(), folders_in(project.root)) == (state.files, state.folders)


@pytest.mark.parametrize("way_out", ["finish", "undo"])
@pytest.mark.parametrize("fault", [killed_at, out_of_disk_at])
def test_a_restore_stopped_at_any_step_can_be_finished_or_undone(project, story, fault, way_out):
    good, broken = story
    repository, interruptions = on_disk(project.root / ".git", skip=["supervisor"]), 0
    project.restore(good)
    project.undo()  # so that each round below makes the same calls
    plan = project.store.plan(good.id)
    for step in itertools.count():
        if not fault(step, lambda: project.store.apply(plan, label="001-green")):
            break
        stopped = project.restart()
        for path, found in project.files().items():
            assert found in (good.files.get(path), broken.files.get(path)), (step, path)
        if stopped:
            interruptions += 1
            assert (stopped.label, set(stopped.paths)) == ("001-green", set(shown(plan)))
            if way_out == "finish":
                project.carry_out(project.store.plan_finish())
                assert is_as(project, good), step
            project.undo()
        assert is_as(project, broken), step
        assert project.store.interrupted() is None
    assert is_as(project, good)
    assert interruptions > 2 * len(plan.changes)
    assert on_disk(project.root / ".git", skip=["supervisor"]) == repository
    project.check_store()


def test_a_kill_during_the_recovery_from_a_kill(project):
    saved = project.checkpoint()
    project.write({"app.py": "broken"})
    broken, plan = project.files(), project.store.plan(saved.id)

    def die_with_the_file_aside():
        with before_each(["link"], lambda: os.kill(os.getpid(), signal.SIGKILL)):
            project.store.apply(plan)

    for step in itertools.count():
        assert killed_at(-1, die_with_the_file_aside)
        assert "app.py" not in project.files()
        again = killed_at(step, project.restart)
        assert project.restart()
        assert project.files() == broken
        if not again:
            break


@pytest.mark.parametrize("many", [3, 120], ids=["loose", "packed"])
@pytest.mark.parametrize("fault", [killed_at, out_of_disk_at])
def test_a_first_checkpoint_stopped_at_any_step_does_not_spoil_the_next(project, fault, many):
    files = {f"new/{n}": b"%d" % n for n in range(many)}
    project.write(files)
    for step in itertools.count():
        shutil.rmtree(project.places.store, ignore_errors=True)
        if not fault(step, project.checkpoint):
            break
        if fault is killed_at:
            assert project.restart() is None
        assert project.store.read(project.checkpoint().id, files) == files
    assert step > 10


def test_a_checkpoint_leaves_the_last_of_the_disk_to_the_agent(project, monkeypatch):
    project.write({f"new/{n}": str(n) for n in range(120)})
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(total=2**40, free=2**20))
    with pytest.raises(Refused, match="the checkpoint failed: the disk is nearly full"):
        project.store.snapshot()


@pytest.mark.parametrize("path", ["app.py", "junk", "lib/util.py"], ids=["replaced", "deleted", "brought back"])
def test_a_file_written_at_any_moment_of_a_restore_is_not_lost(project, path):
    saved, saved_late = project.checkpoint(), 0
    for step in itertools.count():
        project.write({"app.py": "broken", "junk": "junk"})
        (project.root / "lib/util.py").unlink(missing_ok=True)
        plan, count, late = project.store.plan(saved.id), itertools.count(), b"late %d" % step

        def write_late(step=step, count=count, late=late):
            if next(count) == step:
                project.write({path: late})

        with before_each(["rename", "link", "unlink", "fchmod"], write_late):
            done = project.store.apply(plan)
        if next(count) <= step:
            break
        if done.saved_late:
            assert done.saved_late == (path,)
            saved_late += 1
            project.undo()
        assert (project.root / path).read_bytes() == late
    assert saved_late


def test_what_a_program_writes_to_a_file_that_it_had_open_comes_back_with_undo(project):
    saved = project.checkpoint()
    with open(project.root / "results.csv", "ab", buffering=0) as file:
        file.write(b"1\n")
        project.restore(saved)
        file.write(b"2\n")
    project.store.gc()
    project.undo()
    assert (project.root / "results.csv").read_bytes() == b"1\n2\n"
    shadow = f"--git-dir={project.places.store}/shadow"
    assert project.git(shadow, "show", "main/restores/000001:late/1/results.csv") == "1\n2"


def test_what_gets_in_the_way_at_the_last_moment_and_cannot_be_saved_stays(project, tmp_path):
    saved = project.checkpoint()
    project.write({"app.py": "broken", "lib/util.py": "broken", "junk": "junk", tmp_path / "outside/util.py": "theirs"})
    plan, once = project.store.plan(saved.id), itertools.count()

    def interfere():
        if not next(once):
            project.write_huge("app.py")
            shutil.rmtree(project.root / "lib")
            os.symlink(tmp_path / "outside", project.root / "lib")
            (project.root / "junk").unlink()
            project.write({"junk/work": "a folder now"})

    with before_each(["fsync"], interfere):
        done = project.store.apply(plan)
    assert (done.paths, done.kept) == ((), ("app.py", "junk", "lib/util.py"))
    assert set(project.files()) == {".gitignore", "app.py", "junk/work", "lib"}
    assert (project.root / "app.py").stat().st_size > 2**20
    assert (tmp_path / "outside/util.py").read_text() == "theirs"


def test_a_tree_on_another_file_system_than_the_store_and_without_hard_links(project, story, monkeypatch):
    def rename(source, target, real=os.rename, **options):
        if "src_dir_fd" in options and "dst_dir_fd" not in options:
            raise OSError(errno.EXDEV, os.strerror(errno.EXDEV))
        real(source, target, **options)

    def link(*arguments, **options):
        raise OSError(errno.EPERM, os.strerror(errno.EPERM))

    monkeypatch.setattr(os, "rename", rename)
    monkeypatch.setattr(os, "link", link)
    project.restore(story[0])
    assert is_as(project, story[0])
    project.undo()
    assert is_as(project, story[1])


def test_a_damaged_checkpoint_is_refused_before_anything_is_touched(project):
    saved = project.checkpoint()
    oid = project.git("rev-parse", "HEAD:app.py")
    os.unlink(f"{project.places.store}/shadow/objects/{oid[:2]}/{oid[2:]}")
    project.write({"app.py": "newer"})
    with pytest.raises(Refused, match=r"lost its copy of app\.py"):
        project.store.plan(saved.id)
