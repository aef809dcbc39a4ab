"""Previews, and the restores that a person confirms."""

import time
import uuid
from collections.abc import Collection
from typing import Literal

from msgspec import Struct

from supervisor.errors import Refused
from supervisor.events import OUR_PREFIX, Decided, Restored, Stabilized
from supervisor.paths import is_test
from supervisor.rules import agent_messages
from supervisor.rules.authorship import not_the_tasks
from supervisor.rules.checkpoints import last_checkpoint
from supervisor.rules.queries import focus, remember
from supervisor.rules.state import State
from supervisor.text import count, duration, one_line, show_path
from supervisor.tree.types import Plan, TreeMoved
from supervisor.workspace.checkpointer import Checkpointer

Purpose = Literal["last", "specific", "undo", "finish"]
QUESTIONS = {
    "migration": "A migration was applied. Should I create rollback migration?",
    "data": "Data was changed. Is it production data? If so, halt and escalate.",
    "deploy": "A service was deployed. Revert to previous version?",
    "install": "Packages were installed. They stay installed.",
    "add-dependency": "Packages were installed. They stay installed.",
    "push": "Commits were pushed. They stay on the remote: revert them there?",
    "force-push": "The remote's history was rewritten. It stays so.",
}
STILL_WORKING = 120.0


class PreviewFile(Struct, frozen=True):
    path: str
    status: str  # what the restore does: `A` brings back, `D` deletes
    added: int
    removed: int
    note: str
    outside: bool  # it changed outside this task's calls, so it may be the person's or another session's
    edited: bool  # this task's agent wrote it, whoever else did
    test: bool


class Preview(Struct, frozen=True):
    token: str
    purpose: Purpose
    target: str
    title: str
    cost: str
    files: tuple[PreviewFile, ...]
    untouched: dict[str, str]
    warnings: tuple[str, ...]
    advice: tuple[str, ...]
    paths: tuple[str, ...]
    snapshots: tuple[str, str]  # current and target, for the diff


class CommandResult(Struct, frozen=True):
    summary: str
    note: str = ""  # for the agent
    note_file: str = ""


def cost_of(files: int, lines: int, since: float) -> str:
    parts = [count(files, "file"), count(lines, "line"), *([duration(time.time() - since)] if since else [])]
    return f"discards {', '.join(parts)}"


class Rollback:
    def __init__(self, checkpointer: Checkpointer) -> None:
        self.checkpointer, self.recorder = checkpointer, checkpointer.recorder
        self._open: dict[str, tuple[Preview, Plan]] = {}

    def preview(self, purpose: Purpose, wanted: str = "", paths: Collection[str] = ()) -> Preview:
        self.checkpointer.refresh()
        store, since = self.checkpointer.store, 0.0
        if purpose == "undo":
            plan, target, title = store.plan_undo(), "", "Undo the last rollback"
        elif purpose == "finish":
            plan, title = store.plan_finish(), "Finish the interrupted rollback"
            target = self.checkpointer.interrupted.label if self.checkpointer.interrupted else ""
        else:
            target, snapshot, since = self._target(wanted)
            plan, title = store.plan(snapshot, tuple(paths)), f"Rollback to {target}"
        state = self.recorder.state
        marks_outside = purpose in ("last", "specific") and any(session.calls for session in state.sessions.values())
        files = tuple(
            PreviewFile(
                *(change.path, change.status, change.added, change.removed, change.note),
                outside=marks_outside and not_the_tasks(state, focus(state), change.path, since),
                edited=change.path in focus(state).edited,
                test=is_test(change.path),
            )
            for change in plan.changes
        )
        cost = cost_of(len(files), sum(file.added + file.removed for file in files), since)
        warnings = tuple(_warnings(state, plan, target, since))
        snapshots = plan.current.id, plan.result
        token = uuid.uuid4().hex
        preview = Preview(
            token, purpose, target, title, cost, files, plan.untouched, warnings, plan.advice, plan.paths, snapshots
        )
        remember(self._open, token, (preview, plan), 8)
        return preview

    def restore(self, token: str, keep: Collection[str] = (), violation: str = "") -> CommandResult:
        """Raises TreeMoved, with nothing touched, when the preview is no longer true."""
        if token not in self._open:
            raise TreeMoved()
        preview, plan = self._open[token]
        if preview.files and {file.path for file in preview.files} <= set(keep):
            raise Refused("every file is kept, so nothing went back", "`decide --all` rolls back those too")
        del self._open[token]
        self.checkpointer.checkpoint(self.checkpointer.refresh(), "restore", "before-rollback")
        try:
            done = self.checkpointer.store.apply(plan, keep, preview.target)
        finally:
            self.checkpointer.interrupted = self.checkpointer.store.interrupted()
        after = self.checkpointer.refresh(done.paths, ours=True)
        task = focus(self.recorder.state)
        restored = Restored(
            session=task.session, target=preview.target, tree=after.tree, paths=done.paths, kept=done.kept
        )
        note = f"{OUR_PREFIX} {agent_messages.after_restore(task, restored)}" if done.paths and task.session else ""
        if preview.purpose != "undo" and not preview.paths:
            choice: Literal["last", "specific"] = "last" if preview.purpose == "last" else "specific"
            self.recorder.add(Decided(session=task.session, choice=choice, checkpoint=preview.target), restored)
        elif violation:
            self.recorder.add(restored, Stabilized(change="revert", reason=violation))
        else:
            self.recorder.add(restored)
        summary = f"Restored {count(len(done.paths), 'file')}" + (f" to {preview.target}" if preview.target else "")
        if done.saved_late:
            late = ", ".join(map(show_path, done.saved_late))
            summary += f". Written meanwhile, and saved (undo brings it back): {late}"
        if not note:
            return CommandResult(summary)
        return CommandResult(summary, *self.recorder.save_document(self.checkpointer.session, "note", note))

    def default_snapshot(self) -> str:
        return self._target("")[1]

    def _target(self, wanted: str) -> tuple[str, str, float]:
        state = self.recorder.state
        if wanted:
            checkpoint = self.checkpointer.find(wanted)
            return checkpoint.id, checkpoint.snapshot, checkpoint.at
        if last := last_checkpoint(state, focus(state)):
            return last.checkpoint, state.checkpoints[last.checkpoint].snapshot, last.at
        commit = self.checkpointer.last_commit()
        if commit is None:
            raise Refused("there is no checkpoint of this task, and no commit", "name one of `supervisor checkpoints`")
        return self.checkpointer.checkpoint(commit, "commit", "last-commit").id, commit.id, 0.0


def _warnings(state: State, plan: Plan, target: str, since: float) -> list[str]:
    now, warnings = time.time(), []
    if any(s.working and not s.hooked and now - s.at < STILL_WORKING for s in state.sessions.values()):
        warnings.append("The agent may still be working, and without hooks it cannot be held. Stop it first.")
    if target and not since and target in state.checkpoints and "commit" in state.checkpoints[target].marks:
        warnings.append("This is the last commit: all uncommitted work goes, even from before this task.")
    warnings += plan.warnings
    for commit in plan.commits[:10]:
        warnings.append(
            f"Commit {commit.id[:8]} stays ({'pushed' if commit.pushed else 'not pushed'}): {commit.subject}"
        )
    if len(plan.commits) > 10:
        warnings.append(f"{len(plan.commits) - 10} more commits stay.")
    lasting = {effect.command: effect.kind for at, effect in state.lasting if target and (at >= since or not at)}
    warnings += [f"Not undone: `{one_line(command, 120)}`. {QUESTIONS[kind]}" for command, kind in lasting.items()]
    return warnings
