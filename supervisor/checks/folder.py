"""Where a command runs, and the root-relative name of any path that it mentions. Nothing here touches the disk."""

import posixpath
from functools import lru_cache

from msgspec import Struct

from supervisor.lazy_regex import pattern

_HOME = pattern(r"/(?:home|Users)/[^/]+|/root(?=/|$)")
_TEMPORARY = pattern(r"\$\{?(?:TMPDIR|TMP|TEMP|RUNNER_TEMP)\b[^/]*|\$\(mktemp\b[^)]*\)")
_FOREIGN = ("node_modules/", "site-packages/", "dist-packages/", ".venv/", "/pkg/mod/", ".cargo/registry/", "node:")


class Folder(Struct, frozen=True):
    cwd: str
    root: str

    def absolute(self, path: str) -> str:
        path = path.removeprefix("file://")
        if path.startswith(("~", "$")):
            path = self._expanded(path)
        path = posixpath.normpath(posixpath.join(self.cwd, path))
        # macOS reaches /tmp and /var through links, and tools print either spelling.
        if path.startswith("/private/") != self.root.startswith("/private/"):
            other = path[8:] if path.startswith("/private/") else f"/private{path}"
            if f"{other}/".startswith(f"{self.root}/"):
                return other
        return path

    def relative(self, path: str = ".") -> str:
        """Empty for the root itself; absolute for a path outside it."""
        return _relative(self, path)

    def inside(self, path: str = ".") -> bool:
        return not self.relative(path).startswith("/")

    def own(self, path: str) -> str:
        """The path of one of the project's files; empty for a library's, or for `<string>` and the like."""
        if path.startswith("<") or any(mark in path for mark in _FOREIGN):
            return ""
        relative = self.relative(path)
        return "" if relative.startswith("/") else relative

    def enter(self, path: str) -> "Folder":
        return Folder(self.absolute(path), self.root)

    def _expanded(self, path: str) -> str:
        if found := _TEMPORARY.match(path):
            return "/tmp/temporary" + path[found.end() :]
        for start in ("~", "$HOME", "${HOME}"):
            if path.startswith(start):
                home = _HOME.match(self.root)
                return (home[0] if home else "/~") + path[len(start) :]
        for start, folder in (
            ("$PWD", self.cwd),
            ("$(pwd)", self.cwd),
            ("$(git rev-parse --show-toplevel)", self.root),
        ):
            if path.startswith(start):
                return folder + path[len(start) :]
        return path


@lru_cache(maxsize=2048)
def _relative(folder: Folder, path: str) -> str:
    full, prefix = folder.absolute(path), folder.root.rstrip("/") + "/"
    return full[len(prefix) :] if f"{full}/".startswith(prefix) else full
