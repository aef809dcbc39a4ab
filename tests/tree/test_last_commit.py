"""The last commit as the place to go back to."""

import hashlib
import os

import pytest

from tests.support.git import make_repo
from tests.tree.project import shown


def test_a_clean_tree_equals_its_commit(project):
    os.symlink("app.py", project.root / "link")
    (project.root / "lib/util.py").chmod(0o700)
    (project.root / "app.py").chmod(0o600)
    project.commit("More", {".env": "ignored"})
    assert project.store.from_commit().tree == project.store.snapshot().tree


def test_going_back_discards_what_is_uncommitted_until_undo(project):
    clean = project.files()
    project.write({"app.py": "edited", "new.py": "untracked"})
    (project.root / "app.py").chmod(clean["app.py"][0] | 0o111)
    (project.root / "lib/util.py").unlink()
    dirty = project.files()
    project.restore(project.store.from_commit())
    assert project.files() == clean
    project.undo()
    assert project.files() == dirty


@pytest.mark.parametrize(
    ("setting", "attributes"),
    [
        ("core.autocrlf=true", ""),
        ("core.autocrlf=input", ""),
        ("core.autocrlf=true", "*.txt -text"),
        ("core.autocrlf=true", "*.txt eol=lf"),
        ("core.eol=crlf", "*.txt text=auto"),
        ("core.eol=crlf", ""),
        ("core.eol=lf", "*.txt text eol=crlf"),
    ],
)
def test_files_come_back_with_the_line_endings_that_git_would_give_them(project, setting, attributes):
    files = {"unix.txt": b"a\nb\n", "dos.txt": b"a\r\nb\r\n", "mixed.txt": b"a\r\nb\n", "data.txt": b"\0\n"}
    project.commit("Texts", files)
    project.write({".git/info/attributes": attributes})
    project.git("config", *setting.split("="))
    for name in files:
        (project.root / name).unlink()
    project.restore(project.store.from_commit())
    ours = project.files()
    for name in files:
        (project.root / name).unlink()
    project.git("checkout", "--", *files)
    assert ours == project.files()


def test_files_that_git_calls_unchanged_keep_their_line_endings(project):
    project.git("config", "core.autocrlf", "true")
    project.commit("Texts", {"dos.txt": b"a\r\n", "unix.txt": b"a\n"})
    assert project.store.plan(project.store.from_commit().id).changes == ()


def test_what_only_a_filter_or_another_repository_could_give_is_left_alone(project, tmp_path):
    pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 7\n"
    pointer = pointer.format(hashlib.sha256(b"weights").hexdigest())
    project.git("submodule", "add", "-q", str(make_repo(tmp_path / "library", {"lib.c": "1"})), "sub")
    project.commit("Models", {".gitattributes": "*.bin filter=lfs", "same.bin": pointer, "edited.bin": pointer})
    make_repo(project.root / "nested", {"n": "1"})
    project.write({"same.bin": "weights", "edited.bin": "trained", "sub/lib.c": "edited", "app.py": "edited"})

    commit = project.store.from_commit()
    assert set(commit.skipped) == {"edited.bin", "sub", "nested"}
    assert project.store.changed_paths(commit.id, project.store.snapshot().id) == ["app.py"]
    assert shown(project.restore(commit)) == {"app.py": "M"}


def test_what_the_commit_ignores_outlives_an_emptied_gitignore(project):
    project.write({".gitignore": "", ".env": "KEY=1", "build/a/b.o": "object", "new.py": "1"})
    assert shown(project.restore(project.store.from_commit())) == {".gitignore": "M", "new.py": "D"}


def test_a_local_file_that_git_is_told_to_skip_stays(project):
    project.git("update-index", "--skip-worktree", "app.py")
    project.write({"app.py": "my own settings"})
    assert project.restore(project.store.from_commit()).changes == ()
