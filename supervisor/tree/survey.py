"""Which names are in the working tree, and which of them git ignores. A folder is read again only once it changes."""

import os
import stat
import time
from dataclasses import dataclass, field

from supervisor.errors import Refused
from supervisor.tree.disk import GONE, OURS, parents, settled_stamp, stamp, unreadable
from supervisor.tree.git import Git, GitFailed
from supervisor.tree.repo import git_folders

ASIDE = ".supervisor-restore-"  # starts the names that a restore uses for a moment
_ABSENT = 0
_DEEPEST = 200


@dataclass(slots=True)
class Listing:
    """One folder."""

    rules: "Rules"
    stamp: int | None = None
    mode: int = 0
    files: set[str] = field(default_factory=set)
    folders: set[str] = field(default_factory=set)
    ignored: set[str] = field(default_factory=set)
    error: str = ""
    has_git: bool = False
    worktree: bool = False  # another worktree of this repository: it has an engine of its own, and is left alone


class Rules:
    """What one repository, outer or nested, wants saved. In `verdicts`, a folder's path ends with a slash."""

    def __init__(self, root: str, prefix: str, since: int) -> None:
        self.prefix = prefix
        self.sources: dict[str, int | None] = {}  # the files that the verdicts depend on
        folder = os.path.join(root, prefix).rstrip("/")
        try:
            self.git = Git(folder)
            listed = self._list(folder, since)
        except GitFailed:
            if not prefix:
                raise
            # A broken nested repository: its files count as plain untracked ones.
            own = git_folders(root)[0]
            nothing = os.path.join(own, "supervisor-no-index")
            self.git = Git(folder, {"GIT_DIR": own, "GIT_WORK_TREE": ".", "GIT_INDEX_FILE": nothing})
            listed = self._list(root, since)
        self.verdicts = {prefix + path: True for path in listed}
        for inner in {path.rpartition("/")[0] for path in listed} - {""}:
            self.verdicts.update((f"{prefix}{name}/", True) for name in (inner, *parents(inner)))

    def _list(self, folder: str, since: int) -> list[str]:
        own, common = git_folders(folder)
        settings = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
        excludes = self.git.text("config", "--path", "core.excludesFile", ok=(0, 1)) or f"{settings}/git/ignore"
        for path in (f"{own}/index", f"{common}/info/exclude", f"{common}/config", os.path.join(folder, excludes)):
            self.depend(path, since)
        for path in (f"{settings}/git/config", os.path.expanduser("~/.gitconfig")):
            self.depend(path, since)
        return self.git.fields("ls-files", "-z", "--cached", "--others", "--exclude-standard")

    def depend(self, path: str, since: int) -> None:
        try:
            self.sources[path] = settled_stamp(os.stat(path), since)
        except OSError:
            self.sources[path] = _ABSENT

    def stale(self) -> bool:
        return any(known != stamp_at(path, follow=True) for path, known in self.sources.items())

    def judge(self, paths: list[str]) -> None:
        names = [path.removeprefix(self.prefix).removesuffix("/") for path in paths]
        ignored = self.git.ignored(names)
        for path, name in zip(paths, names, strict=True):
            self.verdicts[path] = name not in ignored or self._is_submodule(name)

    def _is_submodule(self, name: str) -> bool:
        """Git lists one as it does a file. Like any tracked path, it counts even if a rule matches it."""
        return self.verdicts.get(self.prefix + name, False) and os.path.lexists(f"{self.git.folder}/{name}/.git")


class _RulesChanged(Exception):
    pass


class Survey:
    """`folders` maps each folder that is not ignored, as "" or "a/b/", to what is in it. No link is followed."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.folders: dict[str, Listing] = {}
        self._rules: dict[str, Rules] = {}
        self._repository = os.path.realpath(git_folders(root)[1])
        # The git folder can have any name, and be inside the tree.
        self._never = {OURS, f"{OURS}/", f"{os.path.relpath(self._repository, root)}/"}

    def stale(self) -> bool:
        """Whether what git tracks or ignores may have changed."""
        return not self._rules or any(rules.stale() for rules in self._rules.values())

    def refresh(self) -> None:
        try:
            if self.stale():
                raise _RulesChanged
            self._walk(self.folders, dict(self._rules))
        except (_RulesChanged, GitFailed):  # git also fails when a folder turns into a link under it
            self._walk({}, {})

    def covers(self, path: str) -> bool:
        """Whether the path is directly in a folder that is not ignored."""
        return path.removesuffix(path.rpartition("/")[2]) in self.folders

    def lists(self, path: str, before: dict[str, Listing]) -> bool:
        """Whether this is a file to save, or was one in the earlier `folders`."""
        name = path.rpartition("/")[2]
        listings = (folders.get(path.removesuffix(name)) for folders in (self.folders, before))
        return any(listing and name in listing.files for listing in listings)

    def files_unlike(self, before: dict[str, Listing]) -> set[str]:
        """The files that came or went since the earlier `folders`."""
        found = set()
        for prefix in self.folders.keys() | before.keys():
            old, new = before.get(prefix), self.folders.get(prefix)
            if old is not new:
                found |= {prefix + name for name in (old.files if old else set()) ^ (new.files if new else set())}
        return found

    def _walk(self, old: dict[str, Listing], rules: dict[str, Rules]) -> None:
        """Level by level, so that git is asked about new names once for each."""
        since = time.time_ns()
        settled = set(rules.values())
        found: dict[str, Listing] = {}
        if "" not in rules:
            rules[""] = Rules(self.root, "", since)
        level = [("", rules[""])]
        while level:
            fresh = []
            for prefix, outer in level:
                before = old.get(prefix)
                listing, names = self._read(prefix, before, outer, since)
                if not listing:
                    continue
                found[prefix] = listing
                if listing is before:
                    continue
                if before and before.has_git != listing.has_git:
                    raise _RulesChanged
                if prefix not in rules and _is_repository(prefix, listing, names):
                    rules[prefix] = Rules(self.root, prefix, since)
                listing.rules = rules.get(prefix, outer)
                if ".gitignore" in names and (source := f"{self.root}/{prefix}.gitignore") not in listing.rules.sources:
                    if listing.rules in settled:
                        raise _RulesChanged
                    listing.rules.depend(source, since)
                fresh.append((prefix, listing, names))
            _sort_out(fresh)
            level = [(f"{p}{name}/", found[p].rules) for p, _ in level if p in found for name in found[p].folders]
        if "" not in found or found[""].error:
            raise Refused(f"cannot read {self.root}", "check that it is still there, and its permissions")
        self.folders = found
        self._rules = {prefix: value for prefix, value in rules.items() if prefix in found}

    def _read(self, prefix: str, before: Listing | None, rules: Rules, since: int) -> tuple[Listing | None, list[str]]:
        """The listing from before if it still holds, or else an empty one and the names to sort into it."""
        path = f"{self.root}/{prefix}"[:-1]
        try:
            info = os.lstat(path)
            if before and before.stamp == stamp(info):
                return before, []
            if not stat.S_ISDIR(info.st_mode):
                return None, []
            if prefix.count("/") > _DEEPEST:
                return Listing(rules, error="nested too deeply"), []
            with os.scandir(path) as entries:
                names = [f"{e.name}/" if e.is_dir(follow_symlinks=False) else e.name for e in entries]
        except GONE:
            return None, []
        except OSError as error:
            return Listing(rules, error=unreadable(error)), []
        listing = Listing(rules, settled_stamp(info, since), stat.S_IMODE(info.st_mode))
        listing.has_git = ".git" in names or ".git/" in names
        names = [name for name in names if name not in (".git", ".git/") and not name.startswith(ASIDE)]
        if prefix and listing.has_git and os.path.realpath(git_folders(path)[1]) == self._repository:
            listing.worktree = True
            return listing, []
        return listing, [name for name in names if prefix + name not in self._never]


def _is_repository(prefix: str, listing: Listing, names: list[str]) -> bool:
    """Whether the outer repository stops at this folder. It goes on if it already lists files in it."""
    return listing.has_git and not any(listing.rules.verdicts.get(prefix + name) for name in names)


def _sort_out(fresh: list[tuple[str, Listing, list[str]]]) -> None:
    """Files each name as wanted or ignored, with one question to git for all that are new."""
    unknown: dict[Rules, list[str]] = {}
    for prefix, listing, names in fresh:
        if new := [path for name in names if (path := prefix + name) not in listing.rules.verdicts]:
            unknown.setdefault(listing.rules, []).extend(new)
    for rules, paths in unknown.items():
        rules.judge(paths)
    for prefix, listing, names in fresh:
        verdicts = listing.rules.verdicts
        for name in names:
            if not verdicts[prefix + name]:
                listing.ignored.add(name.removesuffix("/"))
            elif name.endswith("/"):
                listing.folders.add(name[:-1])
            else:
                listing.files.add(name)


def stamp_at(path: str, *, follow: bool = False) -> int:
    try:
        return stamp(os.stat(path, follow_symlinks=follow))
    except OSError:
        return _ABSENT
