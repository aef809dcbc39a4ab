"""Where a tree's files live. It runs no git and imports little, so that `status` starts at once."""

import os

from supervisor.errors import BadInput, Refused


class Places:
    """The folders of the working tree around `folder`."""

    def __init__(self, folder: str | os.PathLike[str] = ".") -> None:
        try:
            start = os.path.realpath(folder)
        except FileNotFoundError:
            raise BadInput("the current folder no longer exists", "cd into the project") from None
        root = _find_root(start)
        self.root, self.in_git = root or start, bool(root)
        if self.root in ("/", os.path.realpath(os.path.expanduser("~"))):
            raise Refused(f"{self.root} is too wide to supervise", "cd into a project's own repository")
        if self.in_git:
            git_dir, common = git_folders(root)
            self.name = "main" if common == git_dir else f"worktree-{_digest(os.path.basename(git_dir))}"
            self.store = os.path.join(common, "supervisor")
        else:
            import platformdirs

            self.name = "main"
            self.store = os.path.join(platformdirs.user_state_dir("supervisor"), "folders", _digest(start))
        self.database = os.path.join(self.store, "supervisor.db")
        self.own = os.path.join(self.store, "trees", self.name)  # what one tree does not share with its worktrees
        self.lock = os.path.join(self.own, "lock")
        self.address = os.path.join(self.own, "address")  # holds the path of a running engine's socket
        self.kiro = os.path.join(self.root, ".kiro", "refactor")

    def create(self) -> None:
        try:
            os.makedirs(os.path.dirname(self.store), exist_ok=True)
            for folder in (self.store, os.path.dirname(self.own), self.own):
                os.makedirs(folder, mode=0o700, exist_ok=True)
        except OSError as error:
            raise Refused(f"cannot create {self.store}: {error.strerror}", "it must be writable by you") from None


def git_folders(root: str) -> tuple[str, str]:
    """A working tree's own git folder, and the one that it shares with its worktrees."""
    own = os.path.join(root, ".git")
    if os.path.isfile(own):
        own = os.path.join(root, first_line(own).removeprefix("gitdir: "))
    return os.path.realpath(own), os.path.realpath(os.path.join(own, first_line(os.path.join(own, "commondir"))))


def is_linked_worktree(folder: str) -> bool:
    """Going by its `.git` file, so also when the repository has forgotten it."""
    linked = os.path.isfile(os.path.join(folder, ".git"))
    return linked and os.path.basename(os.path.dirname(git_folders(folder)[0])) == "worktrees"


def _find_root(start: str) -> str:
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
