"""Snapshots, their diffs, and the space that they take."""

import os
import stat
import threading

import pytest

from supervisor.errors import Refused
from supervisor.places import Places
from supervisor.tree import restore_log
from supervisor.tree.diffs import PATCH_LIMIT
from supervisor.tree.store import Store
from supervisor.tree.types import FileChange
from tests.support.git import make_repo
from tests.tree.project import Project, on_disk

MANY = {f"many/{n % 7}/{n}.txt": f"{n}\n" * n for n in range(250)}
MEGABYTE = 2**20


def test_making_a_store_writes_nothing_and_opening_it_makes_it_private(tmp_path):
    places = Places(make_repo(tmp_path / "shop", {"a": "1"}))
    store = Store(places)
    assert store.interrupted() is None
    assert not os.path.exists(places.store)
    assert store.open() is None
    assert stat.S_IMODE(os.stat(places.store).st_mode) == 0o700


def test_the_tree_follows_the_files_and_the_id_all_that_is_known(project):
    first = project.checkpoint()
    written = on_disk(project.places.store)
    assert project.store.snapshot() == first
    assert on_disk(project.places.store) == written

    project.write({".env": "ignored"})
    ignoring = project.store.snapshot()
    assert (ignoring.tree, ignoring.id != first.id) == (first.tree, True)
    mode = (project.root / "app.py").stat().st_mode
    (project.root / "app.py").chmod(0o604)
    assert project.store.snapshot().tree != first.tree
    (project.root / "app.py").chmod(mode)
    project.restart()
    assert project.store.snapshot() == ignoring == Store(project.places).load(ignoring.id)


def test_a_quick_snapshot_reads_hinted_and_new_files_and_obeys_ignore_rules(project):
    first = project.checkpoint()
    project.write({"app.py": "hinted", "lib/util.py": "not hinted", "new/a.py": "new", "new/b.log": "ignored"})
    quick = project.store.snapshot(["app.py", "new/b.log", "new", "gone", "../x", ".git/HEAD"], full=False)
    assert project.store.changed_paths(first.id, quick.id) == ["app.py", "new/a.py"]
    assert project.store.changed_paths(quick.id, project.store.snapshot().id) == ["lib/util.py"]


def test_a_first_snapshot_shows_progress_and_can_be_cancelled(project):
    project.write(MANY)
    seen = []

    def cancel(done, total):
        if done:
            raise InterruptedByPerson

    class InterruptedByPerson(Exception):
        pass

    with pytest.raises(InterruptedByPerson):
        project.store.snapshot(on_count=cancel)
    saved = project.store.snapshot(on_count=lambda done, total: seen.append((done, total)))
    assert seen == [(0, 253), (100, 253), (200, 253), (253, 253)]
    assert project.store.read(saved.id, MANY) == {path: text.encode() for path, text in MANY.items()}
    project.check_store()


@pytest.mark.parametrize("index", [None, "", "[1, 2]", '["abc", {"a": 1}]'])
def test_a_restart_sees_what_changed_meanwhile_whatever_became_of_the_index(project, index):
    project.write({**MANY, "large": os.urandom(70_000)})
    first = project.checkpoint()
    assert os.path.exists(f"{project.places.own}/index.json")
    if index is not None:
        project.write({f"{project.places.own}/index.json": index})
    project.write({"many/0/7.txt": "8\n" * 7})
    (project.root / "app.py").unlink()
    project.restart()
    assert project.store.changed_paths(first.id, project.store.snapshot().id) == ["app.py", "many/0/7.txt"]
    project.check_store()


def test_changes_count_lines_and_name_what_lines_cannot_show(project):
    project.write({"dos": "a\r\nb\r\n", "both": "a\r\nb\r\nc\r\n", "image": b"\0\1", "tail": "a", "tab\there": "1\n"})
    first = project.checkpoint()
    project.write({"app.py": "print(2)\nprint(3)\n", "dos": "a\nb\n", "both": "a\nb\nd\n", "image": b"\0\2"})
    project.write({"tail": "a\nb\n"})
    (project.root / "lib/util.py").chmod(0o600)
    (project.root / "tab\there").unlink()
    os.symlink("app.py", project.root / "link")
    second = project.checkpoint()
    assert Store(project.places).changes(first.id, second.id) == [
        FileChange("app.py", "M", 2, 1),
        FileChange("both", "M", 3, 3, "line endings"),
        FileChange("dos", "M", 2, 2, "line endings"),
        FileChange("image", "M", note="binary"),
        FileChange("lib/util.py", "M", note="mode"),
        FileChange("link", "A", 1, 0, "symlink"),
        FileChange("tab\there", "D", 0, 1),
        FileChange("tail", "M", 2, 1),
    ]
    assert project.store.patch(first.id, second.id, ["app.py"]).endswith("-print(1)\n+print(2)\n+print(3)\n")
    assert project.store.patch(first.id, second.id, ["lib"]).endswith("new mode 100600\n")
    assert project.store.patch(first.id, first.id) == ""


def test_a_huge_patch_is_cut_and_says_so(project):
    first = project.checkpoint()
    project.write({"generated.txt": "line\n" * 600_000})
    patch = project.store.patch(first.id, project.checkpoint().id)
    assert len(patch) < PATCH_LIMIT + 100
    assert patch.endswith("+line\n[… the diff is cut at 1 MB …]\n")


@pytest.mark.parametrize("name", ["", "HEAD", "--all", "a\nb", "0" * 40])
def test_an_unknown_snapshot_is_refused(project, name):
    for use in (project.store.load, project.store.plan, lambda oid: project.store.keep("x", oid)):
        with pytest.raises(Refused, match="has no snapshot"):
            use(name)


def test_gc_frees_what_was_dropped_and_spares_what_is_kept(project):
    project.write(MANY)
    saved = {}
    for name in ("../session one/000", "session/001.lock"):
        project.write({"data": os.urandom(MEGABYTE)})
        saved[name] = project.store.snapshot(), project.files()
        project.store.keep(name, saved[name][0].id)
    (project.root / "data").unlink()
    project.restart()
    assert project.store.gc() < MEGABYTE

    project.store.drop(["../session one/000", "never kept"])
    size = project.store.size()
    assert project.store.gc() == size - project.store.size() > 0.99 * MEGABYTE
    with pytest.raises(Refused, match="pruned"):
        project.store.load(saved["../session one/000"][0].id)
    project.restore(saved["session/001.lock"][0])
    assert project.files() == saved["session/001.lock"][1]
    project.check_store()


def test_gc_spares_an_open_preview_and_the_way_back_from_it(project):
    project.write({"settings": "old"})
    saved = project.store.snapshot()
    project.write({".gitignore": "settings", "settings": "ignored now"})
    before, plan = project.files(), project.store.plan(saved.id)
    project.store.gc()
    project.carry_out(plan)
    project.restart()
    project.store.gc()
    project.undo()
    assert project.files() == before


def test_old_undo_points_go(project, monkeypatch):
    monkeypatch.setattr(restore_log, "KEPT_RESTORES", 1)
    saved = project.checkpoint()
    for content in (os.urandom(MEGABYTE), "small"):
        project.write({"data": content})
        project.restore(saved)
    assert project.store.gc() < MEGABYTE
    os.utime(f"{project.places.own}/restores/000001", (0, 0))
    assert project.store.gc() > 0.99 * MEGABYTE
    project.undo()
    assert (project.root / "data").read_text() == "small"


def test_gc_does_no_harm_to_an_engine_at_work_in_another_worktree(project, tmp_path):
    project.git("worktree", "add", "-q", str(tmp_path / "side"))
    side, taken, rounds = Project(tmp_path / "side"), [], []

    def collect():
        for _ in range(8):
            rounds.append(project.store.gc())

    thread = threading.Thread(target=collect)
    thread.start()
    while thread.is_alive() and len(taken) < 200:
        side.write({"app.py": f"{len(taken)}"})
        taken.append(side.store.snapshot())
    thread.join()
    assert len(rounds) == 8
    for number, snapshot in enumerate(taken):
        assert side.store.read(snapshot.id, ["app.py"]) == {"app.py": b"%d" % number}
    project.check_store()
