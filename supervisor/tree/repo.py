"""The user's own repository. It is only ever read: no lock is taken, and no filter or hook runs."""

import os
import re
from collections.abc import Iterable

from supervisor.patches import Versions
from supervisor.places import Places, first_line, git_folders
from supervisor.tree.conversions import conversions, settings
from supervisor.tree.disk import Unsaved, parents, read_file
from supervisor.tree.git import SUBMODULE, Git
from supervisor.tree.types import SIZE_CAP, Head

_MOST_HELD, _LARGE = 32 * 2**20, 2**20  # bytes
_OPERATIONS = {
    "rebase-merge": "rebase",
    "rebase-apply/applying": "git am",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisect",
}


class Repo:
    """Files over the size cap are left out of the comparisons, and so are submodules."""

    def __init__(self, places: Places) -> None:
        self._places = places
        self.git = Git(places.root)

    def head(self) -> Head:
        if not self._places.in_git:
            return Head()
        own, common = git_folders(self._places.root)
        operation = next((name for mark, name in _OPERATIONS.items() if os.path.exists(f"{own}/{mark}")), "")
        # Every snapshot asks, so the usual case is read without starting git.
        line = first_line(f"{own}/HEAD")
        ref = line.removeprefix("ref: ") if line.startswith("ref: ") else ""
        commit = first_line(f"{common}/{ref}") if ref else line
        if not re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", commit):
            commit = self._resolve("HEAD")
            if ref.endswith("/.invalid"):  # what a repository with a reftable puts there
                ref = self.git.text("symbolic-ref", "--quiet", "HEAD", ok=(0, 1))
        return Head(commit, ref.removeprefix("refs/heads/"), operation)

    def message(self) -> str:
        commit = self.head().commit
        log = self.git.run("log", "-1", "--encoding=UTF-8", "--format=%B", commit, "--") if commit else b""
        return log.decode(errors="replace").strip()

    def read_head(self, paths: Iterable[str]) -> dict[str, bytes]:
        if not (commit := self.head().commit):
            return {}
        with self.git.reader() as reader:
            found = reader.files(f"{commit}^{{tree}}", paths, SIZE_CAP + 1)
        return {path: data for path, data in found.items() if len(data) <= SIZE_CAP}

    def staged(self) -> Versions:
        index = os.environ.get("GIT_INDEX_FILE")  # `git commit -a` hands its hooks an index of their own
        git = Git(self._places.root, {"GIT_INDEX_FILE": index}) if index else self.git
        return self._versions(git, "diff-index", "--cached", "--ita-invisible-in-index", self._or_nothing("HEAD"))

    def last_commit(self) -> Versions:
        commit = self.head().commit
        return self._versions(self.git, "diff-tree", "-r", self._or_nothing(f"{commit}~1"), commit) if commit else {}

    def uncommitted(self) -> Versions:
        config = settings(self.git)
        drivers = {key.rpartition(".")[0] for key in config if key.startswith("filter.")}
        unset = [word for d in drivers for key in ("clean", "process", "required") for word in ("-c", f"{d}.{key}=")]
        rows = self.git.fields(*unset, "status", "--porcelain", "-z", "-uall", "--no-renames", "--ignore-submodules")
        paths = sorted({row[3:] for row in rows if not row.endswith("/")})
        committed, rules = self.read_head(paths), conversions(self.git, config, paths)
        versions = _Bounded()
        for path in paths:
            try:
                linked = any(os.path.islink(f"{self._places.root}/{folder}") for folder in parents(path))
                found = None if linked else read_file(f"{self._places.root}/{path}")
            except Unsaved:
                continue
            before = committed.get(path)
            after = rules[path].as_stored(found[1], before) if found else None
            if before != after:
                versions.add(path, before, after)
        return versions.files

    def _resolve(self, name: str) -> str:
        return self.git.text("rev-parse", "--quiet", "--verify", name, ok=(0, 1))

    def _or_nothing(self, name: str) -> str:
        return self._resolve(name) or self.git.text("hash-object", "-t", "tree", "--stdin")

    def _versions(self, git: Git, command: str, *words: str) -> Versions:
        fields = git.fields(command, "-z", "--no-renames", "--diff-filter=u", "--ignore-submodules", *words, "--")
        versions = _Bounded()
        with git.reader() as reader:
            for header, path in zip(fields[::2], fields[1::2], strict=True):
                old_mode, new_mode, old, new, _ = header[1:].split()
                before, after = (
                    None if int(mode, 8) in (0, SUBMODULE) else reader.read(oid, SIZE_CAP + 1)
                    for mode, oid in ((old_mode, old), (new_mode, new))
                )
                if max(len(before or b""), len(after or b"")) <= SIZE_CAP:
                    versions.add(path, before, after)
        return versions.files


class _Bounded:
    """Once many bytes are held, a large file is listed with a stand-in, which is too large to be analysed as well."""

    def __init__(self) -> None:
        self.files: Versions = {}
        self._room = _MOST_HELD
        self._before, self._after = b" " * _LARGE, b"\t" * _LARGE

    def add(self, path: str, before: bytes | None, after: bytes | None) -> None:
        sizes = len(before or b""), len(after or b"")
        self._room -= sum(sizes)
        if self._room < 0 and max(sizes) >= _LARGE:
            before, after = before and self._before, after and self._after
        self.files[path] = before, after
