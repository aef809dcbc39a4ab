"""Previews, and the restores that a person confirms."""

import time
import uuid
from collections.abc import Collection
from typing import Literal, NamedTuple

from msgspec.structs import replace

from supervisor.bounded import remember
from supervisor.errors import Refused, TreeMoved
from supervisor.events import OUR_PREFIX, Decided, Restored, Stabilized
from supervisor.paths import is_test
from supervisor.rules import agent_messages
from supervisor.rules.authorship import not_the_tasks
from supervisor.rules.gatekeeper import due
from supervisor.rules.queries import open_proposal, task_of
from supervisor.rules.state import State, Task
from supervisor.rules.way_back import last_checkpoint
from supervisor.text import count, duration, one_line, show_path
from supervisor.tree.comparisons import Comparisons
from supervisor.tree.types import Plan, Restore
from supervisor.workspace import reverts
from supervisor.workspace.checkpointer import Checkpointer
from supervisor.workspace.results import CommandResult, Keeping, Preview, PreviewFile, Purpose, kept_hunks
from supervisor.workspace.workspace import Workspace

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
_REVERT = "revert of "  # starts a revert's label in the record of restores, where a rollback has its target


class Shown(NamedTuple):
    """A preview that can still be confirmed."""

    preview: Preview
    plan: Plan
    task: int
    reverted: str = ""  # for a revert, what was named
    answers: bool = False  # it is the person's answer to the dialog


class Rollback:
    def __init__(self, workspace: Workspace, checkpointer: Checkpointer) -> None:
        self._workspace, self._checkpointer = workspace, checkpointer
        self._open: dict[str, Shown] = {}  # by token

    def preview(self, task: Task, purpose: Purpose, wanted: str, paths: Collection[str], keeping: Keeping) -> Preview:
        self._checkpointer.refresh()
        store, since = self._workspace.store, 0.0
        if purpose == "undo":
            plan, target = store.plan_undo(), ""
            title = f"Undo the {plan.label}" if plan.label.startswith(_REVERT) else "Undo the last rollback"
        elif purpose == "finish":
            plan, title = store.plan_finish(), "Finish the interrupted rollback"
            if (target := plan.label).startswith(_REVERT):
                preview = self._show(task, purpose, plan, f"Finish the interrupted {target}")
                return self._as_revert(preview, target.removeprefix(_REVERT))
        else:
            target, snapshot, since = self._target(task, wanted)
            plan, title = store.plan(snapshot, tuple(paths)), f"Rollback to {target}"
        return self._show(task, purpose, plan, title, target, since, keeping)

    def preview_revert(self, task: Task, ids: Collection[str], since: str = "", answers: bool = False) -> Preview:
        """`ids` name steps and hunks. `since` is what the hunks were listed against, where the caller knows."""
        plan, named = reverts.plan(self._workspace, self._checkpointer.refresh(), task, ids, since)
        return self._as_revert(self._show(task, "revert", plan, f"Revert {named}"), named, answers)

    def preview_bring_back(self, task: Task, wanted: str, paths: Collection[str]) -> Preview:
        """These paths, as they were before a command of the agent discarded their changes."""
        self._checkpointer.refresh()
        target, snapshot, since = self._target(task, wanted)
        plan = self._workspace.store.plan(snapshot, tuple(paths))
        return self._show(task, "bring-back", plan, "Bring back discarded work", target, since)

    def _as_revert(self, preview: Preview, named: str, answers: bool = False) -> Preview:
        self._open[preview.token] = self._open[preview.token]._replace(reverted=named, answers=answers)
        return preview

    def _show(
        self,
        task: Task,
        purpose: Purpose,
        plan: Plan,
        title: str,
        target: str = "",
        since: float = 0.0,
        keeping: Keeping = "none",
    ) -> Preview:
        state = self._workspace.state
        marks_outside = purpose in ("last", "specific", "bring-back") and any(
            session.calls for session in state.sessions.values()
        )
        files = tuple(
            PreviewFile(
                *(change.path, change.status, change.added, change.removed, change.note),
                outside=marks_outside and not_the_tasks(state, task, change.path, since),
                edited=change.path in task.edited,
                test=is_test(change.path),
            )
            for change in plan.changes
        )
        preview = Preview(
            token=uuid.uuid4().hex,
            purpose=purpose,
            target=target,
            title=title,
            age=duration(time.time() - since) if since else "",
            files=files,
            untouched=plan.untouched,
            warnings=tuple(_warnings(state, plan, target, since)),
            advice=plan.advice,
            paths=plan.paths,
            snapshots=(plan.current.id, plan.result),
            session=task.session,
            kept=() if plan.paths else tuple(file.path for file in files if _starts_kept(file, keeping)),
        )
        remember(self._open, preview.token, Shown(preview, plan, task.id), 8)
        return preview

    def preview_put_back(self, task: Task) -> Preview:
        """The files of the failing tests that were removed or bent, as they were when those tests last failed."""
        tracks = [track for track in task.tracks.values() if track.failure.id in task.removed or track.bent]
        paths = {finding.path for finding in task.removed.values()} | {p for track in tracks for p in track.bent or ()}
        if not paths:
            raise Refused("no failing test was removed or bent")
        kept = self._workspace.state.checkpoint_of
        trees = [tree for track in tracks for tree in (track.seen.tree, track.seen.tree_after)]
        target = next((kept[tree] for tree in trees if tree in kept), "")
        return self.preview(task, "specific", target, paths, "none")

    def restore(self, token: str, keep: Collection[str] = (), violation: str = "") -> CommandResult:
        """Raises TreeMoved, with nothing touched, when the preview is no longer true.

        `keep` holds paths, and hunks as `hunk_to_keep` names them.
        """
        if token not in self._open:
            raise TreeMoved()
        shown, state = self._open[token], self._workspace.state
        preview, plan = shown.preview, shown.plan
        hunks, keep = kept_hunks(keep), {name for name in keep if "//" not in name}
        if hunks:
            plan, whole = self._keeping_hunks(shown, hunks)
            keep |= whole
        if preview.files and {file.path for file in preview.files} <= set(keep):
            raise Refused("every file is kept, so nothing went back", "`decide --all` rolls back those too")
        del self._open[token]
        label = _REVERT + shown.reverted if shown.reverted else preview.target
        self._checkpointer.checkpoint(self._checkpointer.refresh(), "restore", "before-rollback", preview.session)
        try:
            done = self._workspace.store.apply(plan, keep, label)
        finally:
            self._workspace.interrupted = self._workspace.store.interrupted()
        after = self._checkpointer.refresh(done.paths, ours=True)
        task = state.tasks.get(shown.task) or task_of(state, preview.session)
        if shown.reverted:
            return self._reverted(shown, task, plan, done, after.tree)
        restored = Restored(
            session=task.session,
            target=preview.target,
            tree=after.tree,
            paths=done.paths,
            kept=done.kept,
            partly=tuple(path for path in done.paths if path in hunks),
        )
        note = f"{OUR_PREFIX} {agent_messages.after_restore(task, restored)}" if done.paths and task.session else ""
        if preview.purpose != "undo" and not preview.paths:
            choice: Literal["last", "specific"] = "last" if preview.purpose == "last" else "specific"
            self._workspace.record(Decided(session=task.session, choice=choice, checkpoint=preview.target), restored)
        elif violation:
            self._workspace.record(restored, Stabilized(change="revert", reason=violation))
        else:
            self._workspace.record(restored)
        summary = f"Restored {count(len(done.paths), 'file')}" + (f" to {preview.target}" if preview.target else "")
        return self._result(task, summary, done, note)

    def _reverted(self, shown: Shown, task: Task, plan: Plan, done: Restore, tree: str) -> CommandResult:
        workspace, written = self._workspace, set(done.paths)
        taken_out = reverts.in_words(workspace, [swap for swap in plan.swaps if swap.path in written])
        if shown.answers and open_proposal(workspace.state, task):
            workspace.record(Decided(session=task.session, choice="revert", text=shown.reverted))
        event = Restored(
            session=task.session,
            target="",
            tree=tree,
            paths=done.paths,
            kept=done.kept,
            reverted=shown.reverted,
            taken_out=taken_out,
        )
        workspace.record(event)
        # Where notes go by clipboard, the last one copied must tell of every revert since the agent last worked.
        session = workspace.state.sessions.get(task.session)
        waiting = [message for message in due(workspace.state, task.session) if message.kind == "note"]
        notes = [note.text for note in waiting if session and (note is waiting[-1] or note.at >= session.at)]
        summary = f"Reverted {shown.reverted} in {count(len(done.paths), 'file')}"
        return self._result(task, summary, done, "\n\n".join(notes))

    def _keeping_hunks(self, shown: Shown, hunks: dict[str, set[str]]) -> tuple[Plan, set[str]]:
        """The plan, with these hunks left in their files, and the files of which that keeps all."""
        plan, comparisons = shown.plan, Comparisons(self._workspace.places)
        if not shown.preview.by_hunk:
            raise Refused(f"this {shown.preview.purpose} can keep only whole files")
        files = comparisons.between(plan.result, plan.current.id, hunks)
        ids = {file.path: {hunk.id for hunk in file.hunks} for file in files}
        if any(not kept <= ids.get(path, set()) for path, kept in hunks.items()):
            raise TreeMoved("a hunk to keep is not in the preview")
        contents = {file.path: file.without(ids[file.path] - hunks[file.path]) for file in files}
        whole = {file.path for file in files if contents[file.path] == file.after}
        partly = {path: content for path, content in contents.items() if path not in whole}
        target = self._workspace.store.with_files(plan.target.id, partly)
        saved = {swap.path: swap.after for swap in comparisons.differences(plan.target.id, target.id)}
        swaps = tuple(swap._replace(after=saved.get(swap.path, swap.after)) for swap in plan.swaps)
        return replace(plan, target=target, swaps=swaps), whole

    def _result(self, task: Task, summary: str, done: Restore, note: str) -> CommandResult:
        if done.saved_late:
            late = ", ".join(map(show_path, done.saved_late))
            summary += f". Written meanwhile, and saved (undo brings it back): {late}"
        if not note:
            return CommandResult(summary)
        return CommandResult(summary, *self._workspace.save_document(task, "note", note))

    def default_snapshot(self, task: Task) -> str:
        return self._target(task, "")[1]

    def _target(self, task: Task, wanted: str) -> tuple[str, str, float]:
        state = self._workspace.state
        if wanted:
            checkpoint = self._workspace.find_checkpoint(wanted)
            return checkpoint.id, checkpoint.snapshot, checkpoint.at
        if last := last_checkpoint(state, task):
            return last.checkpoint, state.checkpoints[last.checkpoint].snapshot, last.at
        commit = self._workspace.last_commit()
        if commit is None:
            raise Refused("there is no checkpoint of this task, and no commit", "name one of `supervisor checkpoints`")
        return self._checkpointer.checkpoint(commit, "commit", "last-commit").id, commit.id, 0.0


def _starts_kept(file: PreviewFile, keeping: Keeping) -> bool:
    """What may be the person's, or another session's. A restore of named paths keeps none."""
    return file.outside and (keeping == "all" or (keeping == "never-edited" and not file.edited))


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
