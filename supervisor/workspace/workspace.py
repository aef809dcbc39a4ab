"""One working tree: its places, its journal and state, and its saved files."""

import time
from collections.abc import Collection

from msgspec.structs import replace

from supervisor.errors import BadInput, Refused
from supervisor.events import AnyEvent, CallFinished
from supervisor.patches import Versions
from supervisor.places import Places
from supervisor.rules.queries import snapshot_at, step_named
from supervisor.rules.state import Checkpoint, State, Task
from supervisor.text import one_line
from supervisor.tree.store import Store
from supervisor.tree.types import Restore, Snapshot
from supervisor.workspace.recorder import Recorder
from supervisor.workspace.versions import read_versions, readable


class Workspace:
    """A *tree* is the hash of a set of files, and a *snapshot* is a copy of them in the store."""

    def __init__(self, places: Places) -> None:
        self.places = places
        self.recorder = Recorder(places)
        self.journal = self.recorder.journal
        self.store = Store(places)
        self.current: Snapshot | None = None  # the files as the checkpointer last saw them
        self.interrupted: Restore | None = None
        self.own_session = time.strftime("refactor-%Y%m%d-%H%M%S", time.gmtime())  # until an agent shows up
        self._commit: tuple[str, Snapshot | None] | None = None

    @property
    def state(self) -> State:
        return self.recorder.state

    def record(self, *events: AnyEvent) -> None:
        self.recorder.record(*events)

    def evidence(self, key: str) -> AnyEvent | None:
        """Without the diffs of ignored files such as `.env`, since documents and the error memory are made of it."""
        event = self.journal.evidence(key)
        if not isinstance(event, CallFinished):
            return event
        edits = (replace(edit, diff="") if edit.path in self.state.private else edit for edit in event.edits)
        return replace(event, edits=tuple(edits))

    def session_of(self, task: Task) -> str:
        return task.session or self.own_session

    def save_document(self, task: Task, kind: str, text: str) -> tuple[str, str]:
        """Returns the text as saved, with secrets masked, and its path from the root."""
        return self.recorder.save_document(self.session_of(task), kind, text)

    def require_git(self) -> None:
        if not self.places.in_git:
            raise Refused("checkpoints need a git repository", "run `git init`")

    def snapshot_of(self, tree: str) -> str:
        """Empty when no checkpoint holds that tree."""
        return snapshot_at(self.state, tree)

    def changed_paths(self, before: str, after: str) -> list[str]:
        return self.store.changed_paths(before, after) if before != after else []

    def files_between(self, before: str, after: str, paths: Collection[str]) -> Versions:
        """Less those that are too large to analyse."""
        return read_versions(self.store, before, after, list(readable(self.store, before, after, paths)))

    def patch(self, before: str, after: str, paths: Collection[str] = ()) -> str:
        return self.store.patch(before, after, paths)

    def task_base(self, task: Task) -> tuple[str, str]:
        """The snapshot that the task's changes are measured from, and what to call it."""
        checkpoints = self.state.checkpoints
        if task.start and task.start.checkpoint in checkpoints:
            return checkpoints[task.start.checkpoint].snapshot, task.start.checkpoint
        if commit := self.last_commit():
            return commit.id, "the last commit"
        first = next((checkpoints[mark.checkpoint] for mark in task.marks if mark.checkpoint in checkpoints), None)
        return (first.snapshot, first.id) if first else ("", "")

    def last_commit(self) -> Snapshot | None:
        commit = self.current.head.commit if self.current else ""
        if commit and (self._commit is None or self._commit[0] != commit):
            self._commit = commit, self.store.from_commit()
        return self._commit[1] if commit and self._commit else None

    def forget_last_commit(self) -> None:
        self._commit = None

    def find_checkpoint(self, wanted: str) -> Checkpoint:
        """By id, with or without `checkpoint-`; by number; or by the name that a person gave it.

        A step's id stands for the files just after it, and with `before-` in front for those just before.
        """
        if step := step_named(self.state, wanted.removeprefix("before-")):
            if wanted.startswith("before-"):
                return Checkpoint(
                    f"before-{step.id}", step.tree_before, step.before, step.session, step.began, step.began
                )
            return Checkpoint(step.id, step.tree, step.after, step.session, step.at, step.at)
        short = wanted.removeprefix("checkpoint-")
        for checkpoint in reversed(self.state.checkpoints.values()):
            number = checkpoint.id.split("-")[1]
            by_number = short.isascii() and short.isdigit() and short.zfill(len(number)) == number
            if checkpoint.id == f"checkpoint-{short}" or by_number or wanted in checkpoint.names:
                return checkpoint
        if wanted.removeprefix("before-").startswith("step-"):
            raise BadInput(f"there is no step {one_line(wanted, 80)}", "`supervisor steps` lists them")
        raise BadInput(f"there is no checkpoint {one_line(wanted, 80)}", "`supervisor checkpoints` lists them")
