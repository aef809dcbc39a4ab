"""Where a tree's files live. It runs no git and imports little, so that `status` starts at once."""

import errno
import os

from supervisor.errors import BadInput, Refused

# In a linked worktree's git folder. Git removes it with the worktree, so a later one cannot inherit its name.
NAME_FILE = "supervisor-tree"


class Places:
    """The folders of the working tree around `folder`. With `only_read`, nothing is ever written in that folder."""

    def __init__(self, folder: str | os.PathLike[str] = ".", *, only_read: bool = False) -> None:
        try:
            start = os.path.realpath(folder)
        except FileNotFoundError:
            raise BadInput("the current folder no longer exists", "cd into the project") from None
        root = "" if only_read else find_root(start)
        self.root, self.in_git, self.only_read = root or start, bool(root), only_read
        if is_too_wide(self.root) and not only_read:
            raise Refused(f"{self.root} is too wide to supervise", "cd into a project's own repository")
        self.identity, self._name_file = identity_of(self.root), ""
        if self.in_git:
            git_dir, common = git_folders(root)
            self.name = "main" if common == git_dir else worktree_name(git_dir, common)
            if common != git_dir and _is_copy(root, git_dir):
                self.name = f"worktree-{_digest(root)}"
            elif common != git_dir:
                self._name_file = os.path.join(git_dir, NAME_FILE)
            self.store = os.path.join(common, "supervisor")
        else:
            import platformdirs

            self.name = "main"
            self.store = os.path.join(platformdirs.user_state_dir("supervisor"), "folders", _digest(start))
        self.database = os.path.join(self.store, "supervisor.db")
        self.own = os.path.join(self.store, "trees", self.name)  # what one tree does not share with its worktrees
        self.lock = os.path.join(self.own, "lock")
        self.address = os.path.join(self.own, "address")  # holds the path of a running engine's socket
        self.owner = os.path.join(self.own, "owner")  # and this, the identity of that engine's tree
        self.kiro = os.path.join(self.root, ".kiro", "refactor")

    def open_root(self) -> int:
        """A descriptor to write through. Raises OSError if the tree was renamed, since another may have its path."""
        folder = os.open(self.root, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        if identity_of(folder) != self.identity:
            os.close(folder)
            raise OSError(errno.ESTALE, "the tree has moved")
        return folder

    def create(self) -> None:
        try:
            if self.in_git:
                os.close(self.open_root())
            os.makedirs(os.path.dirname(self.store), exist_ok=True)
            for folder in (self.store, os.path.dirname(self.own), self.own):
                os.makedirs(folder, mode=0o700, exist_ok=True)
            if self._name_file and first_line(self._name_file) != self.name:
                with open(self._name_file, "w") as file:
                    file.write(f"{self.name}\n")
        except OSError as error:
            raise Refused(f"cannot create {self.store}: {error.strerror}", "it must be writable by you") from None


def places_of(root: str) -> Places:
    """Of a tree that was found by its session. Outside git it is only read."""
    return Places(root, only_read=is_too_wide(root) or find_root(root) != root)


def project_name(places: Places) -> str:
    """The repository's name, in a linked worktree too."""
    common = os.path.dirname(places.store)
    if places.name == "main":
        return os.path.basename(places.root) or places.root
    return os.path.basename(common.removesuffix("/.git").removesuffix("/.bare")).removesuffix(".git")


def branch_of(places: Places) -> str:
    """Without running git. Empty where only git can tell."""
    head = first_line(os.path.join(git_folders(places.root)[0], "HEAD")) if places.in_git else ""
    branch = head.removeprefix("ref: refs/heads/") if head.startswith("ref: ") else head[:8]
    return "" if branch == ".invalid" else branch


def is_too_wide(root: str) -> bool:
    return root in ("/", os.path.realpath(os.path.expanduser("~")))


def identity_of(root: str | int) -> str:
    """It stays with a folder that is renamed, and differs for a copy. Empty if the folder is gone."""
    try:
        info = os.stat(root)
    except OSError:
        return ""
    return f"{info.st_dev}:{info.st_ino}"


def worktree_name(git_dir: str, common: str) -> str:
    """Under which the store knows the linked worktree that has this git folder."""
    name = first_line(os.path.join(git_dir, NAME_FILE))
    if name.startswith("worktree-") and name[len("worktree-") :].isalnum():
        return name
    # The first release went by the folder's name alone. What it stored before this worktree was made is another's.
    made, older = _modified(os.path.join(git_dir, "commondir")), f"worktree-{_digest(os.path.basename(git_dir))}"
    if _modified(os.path.join(common, "supervisor", "trees", older, "lock")) >= made:
        return older
    return f"worktree-{_digest(f'{os.path.basename(git_dir)} {made}')}"


def git_folders(root: str) -> tuple[str, str]:
    """A working tree's own git folder, and the one that it shares with its worktrees."""
    own = os.path.join(root, ".git")
    if os.path.isfile(own):
        own = os.path.join(root, first_line(own).removeprefix("gitdir: "))
    return os.path.realpath(own), os.path.realpath(os.path.join(own, first_line(os.path.join(own, "commondir"))))


def worktrees_of(root: str) -> list[str]:
    """The root of each working tree of its repository, its own first."""
    common = git_folders(root)[1]
    try:
        git_dirs = [os.path.join(common, "worktrees", name) for name in os.listdir(os.path.join(common, "worktrees"))]
    except OSError:
        return [root]
    entries = [common, *(os.path.join(git_dir, first_line(os.path.join(git_dir, "gitdir"))) for git_dir in git_dirs)]
    others = {os.path.realpath(os.path.dirname(entry)) for entry in entries if os.path.basename(entry) == ".git"}
    return [root, *sorted(other for other in others - {root} if same_repository(other, root))]


def same_repository(root: str, other: str) -> bool:
    return git_folders(root)[1] == git_folders(other)[1]


def is_linked_worktree(folder: str) -> bool:
    """Going by its `.git` file, so also when the repository has forgotten it."""
    linked = os.path.isfile(os.path.join(folder, ".git"))
    return linked and os.path.basename(os.path.dirname(git_folders(folder)[0])) == "worktrees"


def _is_copy(root: str, git_dir: str) -> bool:
    """A copy of a linked worktree points to the git folder of the original, which does not point back to it."""
    original = os.path.dirname(os.path.join(git_dir, first_line(os.path.join(git_dir, "gitdir"))))
    return identity_of(original) != identity_of(root) and git_folders(original)[0] == git_dir


def _modified(path: str) -> int:
    try:
        return os.stat(path).st_mtime_ns
    except OSError:
        return 0


def find_root(start: str) -> str:
    """Empty outside git."""
    folder = start
    while not os.path.isfile(os.path.join(git_folders(folder)[0], "HEAD")):
        if folder == os.path.dirname(folder):
            return ""
        folder = os.path.dirname(folder)
    return folder


def first_line(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.readline(4096).rstrip(b"\r\n"))
    except (OSError, ValueError):
        return ""


def _digest(text: str) -> str:
    import hashlib

    return hashlib.sha256(os.fsencode(text)).hexdigest()[:16]
