"""What one repository, outer or nested, tracks or does not ignore. Git decides, and its answers are remembered."""

import os
import time

from supervisor.places import git_folders
from supervisor.tree.disk import ABSENT, parents, settled_stamp, stamp_at
from supervisor.tree.git import Git, GitFailed

# Running a test rewrites it, so with it no tree would ever equal an earlier one.
_CACHE = "__pycache__"
_EXCLUDED = ("--exclude-standard", f"--exclude={_CACHE}")
_TRACKED_BUT_IGNORED = ("ls-files", "-z", "--cached", "--ignored", *_EXCLUDED)


class IgnoreRules:
    """`verdicts` says of a path whether to save it. There, a folder's path ends with a slash."""

    def __init__(self, root: str, prefix: str, since: int) -> None:
        self.prefix = prefix
        self.sources: dict[str, int | None] = {}  # the files that the verdicts depend on, with their stamps
        self._index, self._exceptions = "", b""
        self._index_stamp: int | None = None
        folder = os.path.join(root, prefix).rstrip("/")
        try:
            self._git = Git(folder)
            listed = self._list(folder, since)
        except GitFailed:
            if not prefix:
                raise
            # A broken nested repository: its files count as plain untracked ones.
            own = git_folders(root)[0]
            nothing = os.path.join(own, "supervisor-no-index")
            self._git = Git(folder, {"GIT_DIR": own, "GIT_WORK_TREE": ".", "GIT_INDEX_FILE": nothing})
            listed = self._list(root, since)
        self.verdicts = {prefix + path: True for path in listed}
        for inner in {path.rpartition("/")[0] for path in listed} - {""}:
            self.verdicts.update((f"{prefix}{name}/", True) for name in (inner, *parents(inner)))

    def depend(self, path: str, since: int) -> None:
        self.sources[path] = _stamp(path, since)

    def stale(self) -> bool:
        if any(known != stamp_at(path, follow=True) for path, known in self.sources.items()):
            return True
        if self._index_stamp == stamp_at(self._index, follow=True):
            return False
        # Most git commands rewrite the index, and hardly any changes what is to be saved.
        latest = _stamp(self._index, time.time_ns())
        try:
            if self._git.run(*_TRACKED_BUT_IGNORED) != self._exceptions:
                return True
        except GitFailed:
            return True
        self._index_stamp = latest
        return False

    def judge(self, paths: list[str]) -> None:
        names = [path.removeprefix(self.prefix).removesuffix("/") for path in paths]
        ignored = self._git.ignored(names) | {name for name in names if _CACHE in name.split("/")}
        for path, name in zip(paths, names, strict=True):
            self.verdicts[path] = name not in ignored or self._is_submodule(name)

    def _is_submodule(self, name: str) -> bool:
        """Git lists one as it does a file. Like any tracked path, it counts even if a rule matches it."""
        return self.verdicts.get(self.prefix + name, False) and os.path.lexists(f"{self._git.folder}/{name}/.git")

    def _list(self, folder: str, since: int) -> list[str]:
        own, common = git_folders(folder)
        settings = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
        excludes = self._git.text("config", "--path", "core.excludesFile", ok=(0, 1)) or f"{settings}/git/ignore"
        configs = f"{common}/config", f"{settings}/git/config", os.path.expanduser("~/.gitconfig")
        for path in (f"{common}/info/exclude", os.path.join(folder, excludes), *configs):
            self.depend(path, since)
        self._index = f"{own}/index"
        self._index_stamp = _stamp(self._index, since)
        with self._git.meanwhile(*_TRACKED_BUT_IGNORED) as exceptions:
            listed = self._git.fields("ls-files", "-z", "--cached", "--others", *_EXCLUDED)
            self._exceptions = exceptions()
        return listed


def _stamp(path: str, since: int) -> int | None:
    try:
        return settled_stamp(os.stat(path), since)
    except OSError:
        return ABSENT
