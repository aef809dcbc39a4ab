"""What the person's own repository holds: its commits and stashes. It only reads."""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress

from supervisor.places import git_folders
from supervisor.tree.disk import stamp_at
from supervisor.tree.git import Git, GitFailed
from supervisor.tree.types import SIZE_CAP

_LFS_POINTER = b"version https://git-lfs"


def uncommitted(root: str, files: dict[str, bytes], commits: Iterable[str]) -> list[str]:
    """Those of the files that none of these commits has as they are, whatever their line endings."""
    left = dict(files)
    with Git(root).reader() as reader:
        for commit in dict.fromkeys(filter(None, commits)):
            with suppress(GitFailed):  # a stash has a third parent only for untracked files
                for path, data in reader.files(f"{commit}^{{tree}}", list(left), SIZE_CAP).items():
                    if data.startswith(_LFS_POINTER) or _unix(data) == _unix(left[path]):
                        del left[path]
    return list(left)


def latest(root: str) -> list[str]:
    """The commits that a command may just have made: on the newest branches, and as a stash."""
    newest = Git(root).text(
        "for-each-ref", "--sort=-committerdate", "--count=3", "--format=%(objectname)", "refs/heads"
    )
    return [*newest.split(), "refs/stash", "refs/stash^3"]


def stash_stamp(root: str) -> tuple[int, ...]:
    """Differs whenever the stashes may."""
    common = git_folders(root)[1]
    return tuple(stamp_at(os.path.join(common, name)) for name in ("logs/refs/stash", "reftable/tables.list"))


def stashes(root: str) -> list[str]:
    with suppress(GitFailed):
        return Git(root).text("rev-list", "--walk-reflogs", "refs/stash", "--").split()
    return []


def stashed_files(root: str, stash: str, most: int) -> dict[str, tuple[bytes, int, bytes]]:
    """By path: the file before the work, then its git mode and bytes with it. A dropped stash stays for a while."""
    git, found = Git(root), dict[str, tuple[bytes, int, bytes]]()
    changed = git.fields("diff-tree", "-r", "-z", "--name-only", "--no-renames", f"{stash}^1", stash)
    parts: list[tuple[str, Collection[str]]] = [(f"{stash}^{{tree}}", changed[:most])]
    with suppress(GitFailed):
        parts.append((f"{stash}^3^{{tree}}", git.fields("ls-tree", "-r", "-z", "--name-only", f"{stash}^3")[:most]))
    with git.reader() as reader:
        for tree, paths in parts:
            for path in paths:
                if (data := reader.files(tree, [path], SIZE_CAP + 1).get(path)) and len(data) <= SIZE_CAP:
                    base = reader.files(f"{stash}^1^{{tree}}", [path], SIZE_CAP).get(path, b"")
                    found[path] = base, reader.find(tree, path)[0], data
    return found


def _unix(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n")
