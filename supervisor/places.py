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
        self.root, git_dir = _find_git(start)
        self.in_git = bool(git_dir)
        if self.root in ("/", os.path.realpath(os.path.expanduser("~"))):
            raise Refused(f"{self.root} is too wide to supervise", "cd into a project's own repository")
        if git_dir:
            common = os.path.realpath(os.path.join(git_dir, _first_line(os.path.join(git_dir, "commondir"))))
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


def _find_git(start: str) -> tuple[str, str]:
    folder = start
    while True:
        entry = os.path.join(folder, ".git")
        if os.path.isfile(entry):
            entry = os.path.join(folder, _first_line(entry).removeprefix("gitdir: "))
        if os.path.isfile(os.path.join(entry, "HEAD")):
            return folder, os.path.realpath(entry)
        if folder == os.path.dirname(folder):
            return start, ""
        folder = os.path.dirname(folder)


def _first_line(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.readline().rstrip(b"\r\n"))
    except OSError:
        return ""


def _digest(text: str) -> str:
    import hashlib

    return hashlib.sha256(os.fsencode(text)).hexdigest()[:16]
