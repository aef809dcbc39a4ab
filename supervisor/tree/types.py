"""What the tree hands to the engine. Paths are relative to the root, decoded as `os.fsdecode` does."""

from typing import Literal, NamedTuple

from msgspec import Struct, field

SIZE_CAP = 20 * 2**20  # a larger file is listed as not saved, and never touched


class SavedFile(NamedTuple):
    """One saved file."""

    mode: int  # as `stat` gives it: the type and the permissions
    oid: str


class FileSwap(NamedTuple):
    """One path's file on each side of a comparison, or of a restore. None means that no file is there."""

    path: str
    before: SavedFile | None
    after: SavedFile | None


class Head(Struct, frozen=True):
    commit: str = ""  # empty before the first commit
    branch: str = ""  # empty when detached
    operation: str = ""  # "merge", "rebase", "cherry-pick" and the like, while one is under way


class Snapshot(Struct, frozen=True):
    id: str  # names the files and all that is known about them; what the store's methods take
    tree: str  # equal for two snapshots exactly when their files are
    head: Head = Head()
    skipped: dict[str, str] = field(default_factory=dict)  # path to why it is not saved


class FileChange(Struct, frozen=True):
    path: str
    status: Literal["A", "M", "D"]
    added: int = 0
    removed: int = 0
    note: str = ""  # "binary", "line endings", "mode", "symlink"


class Commit(Struct, frozen=True):
    id: str
    subject: str
    pushed: bool


class Plan(Struct, frozen=True):
    """Exactly what a restore will do."""

    current: Snapshot
    target: Snapshot
    changes: tuple[FileChange, ...]  # from current to target: `D` deletes, `A` brings back
    untouched: dict[str, str] = field(default_factory=dict)  # paths that differ and are left alone, and why
    paths: tuple[str, ...] = ()  # the limit that was asked for, if any
    warnings: tuple[str, ...] = ()
    commits: tuple[Commit, ...] = ()  # made since the target, newest first; they stay
    advice: tuple[str, ...] = ()  # commands that would take those commits back, for the person to copy
    kind: Literal["restore", "undo", "finish"] = "restore"
    restore: str = ""  # the id of the restore that is undone or finished
    label: str = ""  # of that restore
    result: str = ""  # the snapshot that the tree will equal: `patch(current.id, result)` is the exact diff
    swaps: tuple[FileSwap, ...] = ()


class Restore(Struct, frozen=True):
    """A restore that was carried out, or interrupted."""

    id: str
    label: str  # as given to `apply`
    paths: tuple[str, ...]
    kept: tuple[str, ...] = ()
    saved_late: tuple[str, ...] = ()  # written by someone else while it ran; `undo` brings those bytes back
