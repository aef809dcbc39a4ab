"""What macOS and other set-ups of git do differently, imitated."""

import fcntl
import os
import subprocess
import unicodedata

import pytest

from supervisor.service.check_run import signal_group
from supervisor.tree import watcher
from supervisor.tree.git import Git
from supervisor.tree.watcher import Watcher

COMPOSED, DECOMPOSED = (unicodedata.normalize(form, "café.txt") for form in ("NFC", "NFD"))


@pytest.fixture
def accents_are_one_name(monkeypatch):
    """As on APFS: a name keeps its spelling, and either spelling finds the file."""
    real_lstat = os.lstat

    def spelled(path, folder):
        for form in ("NFC", "NFD") if isinstance(path, str) and not path.isascii() else ():
            try:
                return real_lstat(other := unicodedata.normalize(form, path), dir_fd=folder) and other
            except OSError:
                continue
        return path

    def wrap(name, *folders):
        real = getattr(os, name)

        def call(*given, **options):
            paths = [spelled(path, options.get(folder)) for path, folder in zip(given, folders, strict=False)]
            return real(*paths, *given[len(paths) :], **options)

        monkeypatch.setattr(os, name, call)

    for name in ("lstat", "open", "unlink"):
        wrap(name, "dir_fd")
    for name in ("rename", "link"):
        wrap(name, "src_dir_fd", "dst_dir_fd")


def test_going_back_to_the_last_commit_leaves_an_accented_file_that_the_disk_spells_differently(project, request):
    project.commit("menu", {COMPOSED: "menu"})
    os.rename(project.root / COMPOSED, project.root / DECOMPOSED)
    project.write({"app.py": "broken"})
    request.getfixturevalue("accents_are_one_name")
    plan = project.restore(project.store.from_commit())
    assert [change.path for change in plan.changes] == ["app.py"]
    assert (project.root / DECOMPOSED).read_text() == "menu"


def test_a_name_that_changed_only_its_spelling_goes_back(project, request):
    project.write({COMPOSED: "menu"})
    saved = project.checkpoint()
    os.rename(project.root / COMPOSED, project.root / DECOMPOSED)
    request.getfixturevalue("accents_are_one_name")
    project.restore(saved)
    assert (project.root / COMPOSED).read_text() == "menu"


@pytest.mark.parametrize("supported", [True, False])
def test_a_restore_flushes_the_drive_itself_where_fsync_does_not(project, monkeypatch, supported):
    saved, flushes = project.checkpoint(), []

    def full(handle, command):
        if not supported:
            raise OSError("not on this file system")
        flushes.append(command)

    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", full)
    monkeypatch.setattr(os, "fsync", lambda _: flushes.append("fsync"))
    project.write({"app.py": "broken"})
    project.restore(saved)
    assert set(flushes) == ({51} if supported else {"fsync"})


def test_where_a_watch_covers_all_below_it_the_home_folder_gets_none(project, home, monkeypatch):
    logs = home / ".claude/projects/shop"
    logs.mkdir(parents=True)
    monkeypatch.setattr(watcher, "_RECURSIVE", True)
    watching = Watcher(project.places, print, print)
    watching.also([home, home / ".claude/projects", logs], print, [logs, home])
    assert [folder for folder in watching._folders() if folder.startswith(str(home))] == [str(logs)]


def test_ending_a_check_survives_a_group_of_dead_processes(monkeypatch):
    asked = []

    def refuse(*given):
        asked.append(given[0])
        raise PermissionError

    monkeypatch.setattr(os, "killpg", refuse)
    with subprocess.Popen(["true"], start_new_session=True) as child:
        signal_group(child)
    assert asked == [child.pid]


def test_of_gits_settings_in_the_environment_only_the_trusted_folders_are_passed_on(project, monkeypatch):
    given = {"COUNT": "2", "KEY_0": "core.pager", "VALUE_0": "x", "KEY_1": "safe.directory", "VALUE_1": "/srv/a b"}
    for name, value in (given | {"PARAMETERS": "'safe.directory'='/srv/c' 'core.editor'='y'"}).items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    settings = Git(str(project.root)).text("config", "--list").splitlines()
    assert {"safe.directory=/srv/a b", "safe.directory=/srv/c"} <= set(settings)
    assert not {"core.pager=x", "core.editor=y"} & set(settings)
