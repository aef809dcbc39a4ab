"""Plans a restore, its undo or its completion, and starts it if the plan still holds. The store's lock must be held."""

import os
from collections.abc import Collection
from typing import Literal

from msgspec.structs import replace

from supervisor.errors import BadInput, Refused, TreeMoved
from supervisor.text import count, show_path
from supervisor.tree import commit_advice, diffs, planner
from supervisor.tree.disk import covering
from supervisor.tree.files import Edits
from supervisor.tree.git import Git, GitFailed
from supervisor.tree.manifest import Manifests
from supervisor.tree.restore_log import RestoreLog, RestoreRecord
from supervisor.tree.restorer import Restorer
from supervisor.tree.shadow import Shadow
from supervisor.tree.snapshotter import Snapshotter
from supervisor.tree.types import FileSwap, Plan, Restore


class Restores:
    def __init__(self, shadow: Shadow, manifests: Manifests, restore_log: RestoreLog) -> None:
        self._shadow, self._manifests, self._restore_log = shadow, manifests, restore_log
        self._root = shadow.places.root

    def plan(self, snapshotter: Snapshotter, target_id: str, paths: tuple[str, ...]) -> Plan:
        plan = self._plan(snapshotter, "restore", target_id, paths)
        self._check_named(plan)
        self._check_stored(plan)
        then, now = plan.target.head, plan.current.head
        commits, advice, warnings = commit_advice.commits_since(Git(self._root), then, now)
        warnings = commit_advice.warnings_for(then, now) + warnings
        advice = [] if paths else advice  # the commands would take back more than these paths
        return replace(self._described(plan), warnings=tuple(warnings), commits=tuple(commits), advice=tuple(advice))

    def plan_again(self, snapshotter: Snapshotter, kind: Literal["undo", "finish"]) -> Plan:
        record = self.settled_record()
        if self._restore_log.is_damaged():
            hint = "`supervisor checkpoints` lists the files as they were before it; roll back to that"
            raise Refused("the record of the last restore is damaged", hint)
        if not record or (kind == "finish" and record.done):
            raise Refused(f"there is no restore to {kind}")
        plan = self._plan(snapshotter, kind, record.before if kind == "undo" else record.after)
        self._check_stored(plan)
        warnings = commit_advice.warnings_for(plan.target.head, plan.current.head)
        expected = {swap.path: (swap.before, swap.after) for swap in record.swaps}
        if edited := [s for s in plan.swaps if s.before not in expected[s.path] and s.path not in record.late]:
            warnings.append(f"Changed since the restore: {count(len(edited), 'file')}, which will be saved first.")
        return replace(self._described(plan), warnings=tuple(warnings), restore=record.id, label=record.label)

    def apply(self, snapshotter: Snapshotter, plan: Plan, keep: set[str], label: str, *, doubted: bool) -> Restore:
        """`doubted` says that the store may have lost something since the plan was made."""
        last = self.settled_record()
        if plan.kind != "restore" and not (last and last.id == plan.restore):
            raise TreeMoved
        now = self._plan(snapshotter, plan.kind, plan.target.id, plan.paths, [swap.path for swap in plan.swaps])
        shown, swaps = ([swap for swap in one.swaps if not covering(keep, swap.path)] for one in (plan, now))
        if swaps != shown or now.current.head != plan.current.head:
            raise TreeMoved
        if doubted:
            self._check_stored(replace(now, swaps=tuple(swaps)))
        swaps = planner.possible(self._root, swaps)[0]
        kept = sorted({swap.path for swap in plan.swaps} - {swap.path for swap in swaps})
        record = RestoreRecord(self._restore_log.next_id(), label, now.current.id, plan.target.id, swaps, kept)
        if last and plan.kind == "finish":
            record.label, record.before, record.swaps = label or last.label, last.before, _joined(last, record)
        if not record.swaps and (not last or last.done or plan.kind == "restore"):
            return replace(record.restore, id="")
        Restorer(self._shadow, self._manifests, self._restore_log, record).run(swaps)
        return record.restore

    def settled_record(self) -> RestoreRecord | None:
        """Of the last restore, with all that it left aside put back or saved."""
        if record := self._restore_log.last():
            restorer = Restorer(self._shadow, self._manifests, self._restore_log, record)
            restorer.save_stragglers()
            if not record.done:
                restorer.recover()
        return record

    def _plan(
        self,
        snapshotter: Snapshotter,
        kind: Literal["restore", "undo", "finish"],
        target_id: str,
        paths: tuple[str, ...] = (),
        hints: Collection[str] = (),
    ) -> Plan:
        target, now, writer = self._manifests.load(target_id), snapshotter.update(hints), self._shadow.writer()
        wanted: Edits
        if kind != "restore" and (record := self._restore_log.last()):
            wanted, untouched = record.undone() if kind == "undo" else record.finished(), dict[str, str]()
        else:
            try:
                differences = diffs.differences(self._shadow, now, target)
            except GitFailed:
                hint = "`supervisor doctor` says which checkpoints are whole"
                raise Refused("the store has lost a part of this checkpoint", hint) from None
            wanted, untouched = planner.wanted_from(differences, target.notes, paths)
            untouched = planner.unsaved(self._root, now.notes, target.notes, paths) | untouched
        draft = planner.draft(self._root, snapshotter.files, now.notes, wanted, writer)
        current = self._manifests.write(draft.files, now.notes, writer)
        result = self._manifests.write(draft.files.edited({s.path: s.after for s in draft.swaps}), now.notes, writer)
        for role, manifest in (("current", current), ("target", target), ("result", result)):
            if self._shadow.held(f"last/{role}") != manifest.id:
                self._shadow.hold(f"last/{role}", manifest.id)
        untouched |= draft.untouched
        swaps = tuple(draft.swaps)
        return Plan(current.snapshot, target.snapshot, (), untouched, paths, kind=kind, result=result.id, swaps=swaps)

    def _described(self, plan: Plan) -> Plan:
        current, result = self._manifests.load(plan.current.id), self._manifests.load(plan.result)
        return replace(plan, changes=tuple(diffs.describe(self._shadow, current, result, plan.swaps)))

    def _check_named(self, plan: Plan) -> None:
        """A mistyped path must not pass for one with nothing to restore."""
        if absent := [path for path in plan.paths if not os.path.lexists(f"{self._root}/{path}")]:
            target = self._manifests.load(plan.target.id)
            with self._shadow.git.reader() as reader:
                for path in absent:
                    if not reader.find(target.files, path)[0] and not covering(target.notes.skipped, path):
                        cause = f"{show_path(path)} is neither in the working tree nor in the checkpoint"
                        raise BadInput(cause, "check its spelling")

    def _check_stored(self, plan: Plan) -> None:
        lost = self._shadow.git.absent([swap.after.oid for swap in plan.swaps if swap.after])
        if paths := [show_path(swap.path) for swap in plan.swaps if swap.after and swap.after.oid in lost]:
            cause = f"the store has lost its copy of {', '.join(paths[:5])}{' and more' if paths[5:] else ''}"
            raise Refused(cause, "restore other files with `supervisor rollback ID -- PATH…`, or another checkpoint")


def _joined(first: RestoreRecord, rest: RestoreRecord) -> list[FileSwap]:
    """The swaps of an interrupted restore and of its completion, as one that a single undo takes back."""
    undone, now = first.undone(), {swap.path: swap for swap in rest.swaps}
    done = (FileSwap(path, undone[path], after) for path, after in first.finished().items() if path not in now)
    return sorted([*done, *rest.swaps], key=lambda swap: swap.path)
