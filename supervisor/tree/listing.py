"""Which names are in the working tree, and which of them git ignores. A folder is read again only once it changes."""

import os
import stat
import sys
import time

from msgspec import Struct, field

from supervisor.errors import Refused
from supervisor.places import git_folders
from supervisor.progress import progress
from supervisor.tree.disk import GONE, OURS, settled_stamp, stamp, unreadable
from supervisor.tree.git import GitFailed
from supervisor.tree.ignore_rules import IgnoreRules

ASIDE = ".supervisor-restore-"  # starts the names that a restore uses for a moment
_DEEPEST = 200
_TRIES = 5  # git fails if a folder is removed, or turns into a link, while it is asked about it


class FolderListing(Struct):
    """One folder."""

    rules: IgnoreRules
    stamp: int | None = None
    mode: int = 0
    files: set[str] = field(default_factory=set)
    folders: set[str] = field(default_factory=set)
    ignored: set[str] = field(default_factory=set)
    error: str = ""
    has_git: bool = False
    worktree: bool = False  # another worktree of this repository: it has an engine of its own, and is left alone


class _RulesChanged(Exception):
    pass


class TreeListing:
    """`folders` maps each folder that is not ignored, as "" or "a/b/", to what is in it. No link is followed."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.folders: dict[str, FolderListing] = {}
        self._rules: dict[str, IgnoreRules] = {}
        self._repository = git_folders(root)[1]
        # The git folder can have any name, and be inside the tree.
        self._never = {OURS, f"{OURS}/", f"{os.path.relpath(self._repository, root)}/"}

    def stale(self) -> bool:
        """Whether what git tracks or ignores may have changed."""
        return not self._rules or any(rules.stale() for rules in self._rules.values())

    def refresh(self) -> None:
        afresh = self.stale()
        for tries_left in reversed(range(_TRIES)):
            try:
                self._walk({} if afresh else self.folders, {} if afresh else dict(self._rules))
                return
            except (_RulesChanged, GitFailed):
                if not tries_left:
                    raise
                afresh = True

    def covers(self, path: str) -> bool:
        """Whether the path is directly in a folder that is not ignored."""
        return path.removesuffix(path.rpartition("/")[2]) in self.folders

    def lists(self, path: str, before: dict[str, FolderListing]) -> bool:
        """Whether this is a file to save, or was one in the earlier `folders`."""
        name = path.rpartition("/")[2]
        listings = (folders.get(path.removesuffix(name)) for folders in (self.folders, before))
        return any(listing and name in listing.files for listing in listings)

    def files_unlike(self, before: dict[str, FolderListing]) -> set[str]:
        """The files that came or went since the earlier `folders`."""
        found = set()
        for prefix in self.folders.keys() | before.keys():
            old, new = before.get(prefix), self.folders.get(prefix)
            if old is not new:
                found |= {prefix + name for name in (old.files if old else set()) ^ (new.files if new else set())}
        return found

    def _walk(self, old: dict[str, FolderListing], rules: dict[str, IgnoreRules]) -> None:
        """Level by level, so that git is asked about new names once for each."""
        since = time.time_ns()
        settled = set(rules.values())
        found: dict[str, FolderListing] = {}
        if "" not in rules:
            rules[""] = IgnoreRules(self.root, "", since)
        level = [("", rules[""])]
        while level:
            fresh = []
            for prefix, outer in level:
                progress()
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
                    rules[prefix] = IgnoreRules(self.root, prefix, since)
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

    def _read(
        self, prefix: str, before: FolderListing | None, rules: IgnoreRules, since: int
    ) -> tuple[FolderListing | None, list[str]]:
        """The listing from before if it still holds, or else an empty one and the names to sort into it."""
        path = f"{self.root}/{prefix}"[:-1]
        try:
            info = os.lstat(path)
            if before and before.stamp == stamp(info):
                return before, []
            if not stat.S_ISDIR(info.st_mode):
                return None, []
            if prefix.count("/") > _DEEPEST:
                return FolderListing(rules, error="nested too deeply"), []
            with os.scandir(path) as entries:
                names = [sys.intern(f"{e.name}/" if e.is_dir(follow_symlinks=False) else e.name) for e in entries]
        except GONE:
            return None, []
        except OSError as error:
            return FolderListing(rules, error=unreadable(error)), []
        listing = FolderListing(rules, settled_stamp(info, since), stat.S_IMODE(info.st_mode))
        listing.has_git = ".git" in names or ".git/" in names
        names = [name for name in names if name not in (".git", ".git/") and not name.startswith(ASIDE)]
        if prefix and listing.has_git and git_folders(path)[1] == self._repository:
            listing.worktree = True
            return listing, []
        return listing, [name for name in names if prefix + name not in self._never]


def _is_repository(prefix: str, listing: FolderListing, names: list[str]) -> bool:
    """Whether the outer repository stops at this folder. It goes on if it already lists files in it."""
    return listing.has_git and not any(listing.rules.verdicts.get(prefix + name) for name in names)


def _sort_out(fresh: list[tuple[str, FolderListing, list[str]]]) -> None:
    """Files each name as wanted or ignored, with one question to git for all that are new."""
    unknown: dict[IgnoreRules, list[str]] = {}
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
