"""The watcher, on real folders."""

import os
import shutil
import sys
import threading
from contextlib import suppress
from pathlib import Path

import pytest

from supervisor.places import Places
from supervisor.tree import watcher as watcher_module
from supervisor.tree.watcher import Watcher

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs inotify, or names that are not UTF-8")


class Listener:
    def __init__(self, places):
        self.paths, self.notices, self.scans, self.touches = set(), [], 0, 0
        self._news = threading.Condition()
        self.watcher = Watcher(places, self._changed, self._noticed)

    def _changed(self, paths):
        with self._news:
            self.paths |= paths
            self.scans += not paths
            self._news.notify_all()

    def _noticed(self, notice):
        with self._news:
            self.notices.append(notice)
            self._news.notify_all()

    def touched(self):
        with self._news:
            self.touches += 1
            self._news.notify_all()

    def until(self, condition):
        with self._news:
            assert self._news.wait_for(condition, timeout=60), (self.paths, self.notices)

    def hears(self, *paths):
        """Waits for the paths, and gives all that were reported since the last call."""
        self.until(lambda: self.paths >= set(paths))
        with self._news:
            payload, self.paths = self.paths, set()
        return payload


@pytest.fixture
def listen():
    listeners = []

    def start(places):
        listeners.append(listener := Listener(places))
        listener.watcher.start()
        if places.in_git:
            listener.until(lambda: listener.scans)
        return listener

    yield start
    for listener in listeners:
        listener.watcher.stop()


def watches():
    """The inodes that this process has inotify watches on."""
    lines = []
    for name in os.listdir("/proc/self/fdinfo"):
        with suppress(FileNotFoundError):
            lines += Path("/proc/self/fdinfo", name).read_text().splitlines()
    return {int(line.split()[2].removeprefix("ino:"), 16) for line in lines if line.startswith("inotify")}


@pytest.mark.parametrize("recursive", [False, True], ids=["as on Linux", "as on macOS"])
def test_edits_are_reported_and_noise_is_not(project, listen, monkeypatch, recursive):
    monkeypatch.setattr(watcher_module, "_RECURSIVE", recursive)
    project.write({"build/a.o": "1", ".kiro/refactor/decisions.log": "1"})
    listener = listen(project.places)
    project.write({"build/a.o": "2", "run.log": "1", ".kiro/refactor/decisions.log": "2", ".git/note": "1"})
    project.write({"app.py": "edited", ".kiro/refactor/config.json": "{}"})
    (project.root / "lib/util.py").unlink()
    wanted = {"app.py", "lib/util.py", ".kiro/refactor/config.json"}
    assert listener.hears(*wanted) == wanted
    assert listener.notices == []


def test_new_renamed_and_remade_folders_are_followed(project, listen):
    listener = listen(project.places)
    files = {f"new/{n}/deep/file": "1" for n in range(30)}
    project.write({**files, ".kiro/refactor/config.json": "{}"})
    listener.hears(*files, ".kiro/refactor/config.json")
    (project.root / "lib").rename(project.root / "src")
    listener.hears("lib/util.py", "src/util.py")
    for number in range(3):
        shutil.rmtree(project.root / "src")
        for name in "abc":  # the first may be found by listing the folder; the last needs a live watch
            project.write({f"src/{name}{number}": "1"})
            listener.hears(f"src/{name}{number}")


@pytest.mark.parametrize("rules", [".gitignore", ".git/info/exclude"])
def test_a_folder_is_watched_once_it_is_no_longer_ignored(project, listen, rules):
    project.write({rules: "data/", "data/a": "1"})
    listener = listen(project.places)
    project.write({rules: ""})
    listener.hears("data/a")
    project.write({"data/b": "1"})
    listener.hears("data/b")


@linux_only
def test_ignored_folders_cost_no_watch(project, listen):
    project.write({f"build/{n}/index.js": "" for n in range(50)})
    others = watches()
    listener = listen(project.places)
    assert watches() - others == {project.root.stat().st_ino, (project.root / "lib").stat().st_ino}
    listener.watcher.stop()
    assert not any(thread.name == "watcher" for thread in threading.enumerate())


def test_it_keeps_up_through_a_checkout_of_ten_thousand_files(project, listen):
    names = [f"pkg{n // 100}/{n}.py" for n in range(10_000)]
    blob = project.git("rev-parse", "HEAD:app.py")
    for start in range(0, len(names), 2000):
        project.git(
            "update-index",
            "--add",
            *(w for n in names[start : start + 2000] for w in ("--cacheinfo", f"100644,{blob},{n}")),
        )
    listener = listen(project.places)
    project.git("checkout", "--", ".")
    listener.hears(*names)
    project.write({"pkg99/after.py": "1"})
    listener.hears("pkg99/after.py")
    assert listener.notices == []


@linux_only
def test_a_name_that_is_not_utf8_makes_it_poll_and_say_so(project, listen):
    listener = listen(project.places)
    project.write({os.fsdecode(b"bad\xff"): "1"})
    listener.until(lambda: listener.scans > 1)
    assert listener.notices == ["Cannot watch for changes (a name is not UTF-8), so files are polled instead."]
    for content in ("1", "2"):
        project.write({os.fsdecode(b"bad\xff"): content})
        listener.hears(os.fsdecode(b"bad\xff"))


def test_at_the_watch_limit_it_polls_and_later_watches_again(project, listen, monkeypatch, tmp_path):
    armed, room = threading.Event(), threading.Event()

    def arm(folders, real=watcher_module._arm):
        if not room.is_set():
            raise OSError("OS file watch limit reached. about []")
        armed.set()
        return real(folders)

    monkeypatch.setattr(watcher_module, "_arm", arm)
    monkeypatch.setattr(watcher_module, "_RETRY_SECONDS", 1)
    listener = listen(project.places)
    listener.watcher.also([tmp_path], listener.touched)
    listener.until(lambda: listener.touches)
    scans = listener.scans
    project.write({"app.py": "edited"})
    listener.until(lambda: "app.py" in listener.paths or listener.scans > scans)
    room.set()
    assert armed.wait(60)
    (notice,) = listener.notices
    assert "max_user_watches" in notice


def test_a_callback_that_fails_does_not_end_the_watch(project, listen, tmp_path):
    listener = listen(project.places)
    listener.watcher.also([tmp_path], lambda: 1 / 0)
    listener.until(lambda: listener.notices)
    project.write({"app.py": "edited"})
    listener.hears("app.py")


def test_log_folders_are_watched_outside_a_repository_too(listen, tmp_path):
    (tmp_path / "work").mkdir()
    listener = listen(Places(tmp_path / "work"))
    logs = tmp_path / "logs"
    listener.watcher.also([logs], listener.touched)
    logs.mkdir()
    (tmp_path / "work/file").write_text("not watched")
    for _ in range(4):
        seen = listener.touches
        with open(logs / "session.jsonl", "a") as file:
            file.write("{}\n")
        listener.until(lambda seen=seen: listener.touches > seen)
    assert (listener.paths, listener.scans, listener.notices) == (set(), 0, [])
