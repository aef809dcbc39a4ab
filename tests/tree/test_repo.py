"""Reading the user's own repository."""

import os
import subprocess
import sys

from supervisor.places import Places
from supervisor.tree.repo import Repo
from supervisor.tree.types import Head
from tests.support.git import make_repo
from tests.tree.project import sentinel


def test_staged_uncommitted_and_last_commit(project):
    repo = Repo(project.places)
    project.commit("Second\n\nWhy.", {"app.py": "two\n", "new\nline": "1"})
    project.write({"app.py": "staged\n", "added": "1", "intended": "1"})
    project.git("add", "app.py", "added")
    project.git("add", "-N", "intended")
    project.git("rm", "-q", "lib/util.py")
    project.write({"app.py": "working\n", "deep/untracked": "1", ".env": "ignored"})
    project.write_huge("huge")

    common = {"added": (None, b"1"), "lib/util.py": (b"x = 1\n", None)}
    assert repo.staged() == {"app.py": (b"two\n", b"staged\n"), **common}
    new = dict.fromkeys(["intended", "deep/untracked"], (None, b"1"))
    assert repo.uncommitted() == {"app.py": (b"two\n", b"working\n"), **common, **new}
    assert repo.last_commit() == {"app.py": (b"print(1)\n", b"two\n"), "new\nline": (None, b"1")}
    assert repo.message() == "Second\n\nWhy."
    assert repo.read_head(["new\nline", "lib", "added", "app.py/x"]) == {"new\nline": b"1"}


def test_before_and_at_the_first_commit(tmp_path):
    root = make_repo(tmp_path / "new", {})
    repo = Repo(Places(root))
    (root / "a").write_text("1")
    assert (repo.head(), repo.message(), repo.last_commit(), repo.read_head(["a"])) == (Head("", "main"), "", {}, {})
    assert (repo.staged(), repo.uncommitted()) == ({}, {"a": (None, b"1")})
    make_repo(root, {"a": "1"})
    assert repo.last_commit() == {"a": (None, b"1")}


def test_a_packed_branch(project):
    project.git("switch", "-qc", "feature/x")
    project.git("pack-refs", "--all")
    assert Repo(project.places).head() == Head(project.git("rev-parse", "HEAD"), "feature/x")


def test_autocrlf_makes_no_false_differences(project):
    project.git("config", "core.autocrlf", "true")
    project.write({"app.py": b"print(1)\r\n", "lib/util.py": b"x = 1\r\ny = 2\r\n"})
    assert Repo(project.places).uncommitted() == {"lib/util.py": (b"x = 1\n", b"x = 1\ny = 2\n")}


def test_no_filter_or_monitor_runs(project, tmp_path):
    script, mark = sentinel(tmp_path)
    project.commit("Model", {".gitattributes": "*.bin filter=x.y\n", "a.bin": "1111"})
    for key in ("filter.x.y.clean", "filter.x.y.process", "core.fsmonitor"):
        project.git("config", key, script)
    project.git("config", "filter.x.y.required", "true")
    project.write({"a.bin": "2222"})
    repo = Repo(project.places)
    assert (repo.uncommitted(), repo.staged()) == ({"a.bin": (b"1111", b"2222")}, {})
    assert not mark.exists()


def test_a_file_behind_a_link_is_not_read(project, tmp_path):
    (project.root / "lib").rename(tmp_path / "outside")
    os.symlink("../outside", project.root / "lib")
    assert Repo(project.places).uncommitted() == {"lib": (None, b"../outside"), "lib/util.py": (b"x = 1\n", None)}


def test_in_a_pre_commit_hook_staged_is_what_is_being_committed(project, tmp_path):
    code = "from supervisor.places import Places; from supervisor.tree.repo import Repo; print(Repo(Places()).staged())"
    project.write({".git/hooks/pre-commit": f"#!/bin/sh\n'{sys.executable}' -c '{code}' > '{tmp_path}/seen'\n"})
    (project.root / ".git/hooks/pre-commit").chmod(0o755)
    project.write({"app.py": "not staged"})
    command = ["git", "-c", "user.name=Dev", "-c", "user.email=dev@example.com", "commit", "-qam", "All"]
    subprocess.run(command, cwd=project.root, env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}, check=True)
    assert (tmp_path / "seen").read_text().strip() == repr({"app.py": (b"print(1)\n", b"not staged")})
