"""Puts a frame together from the state and the store."""

import time
from collections.abc import Iterable
from contextlib import suppress

from msgspec.structs import replace

from supervisor.bounded import remember
from supervisor.errors import Refused
from supervisor.places import branch_of, project_name
from supervisor.rules.activity import Row
from supervisor.rules.queries import attempt, lead_track, open_proposal, reason_given, task_of, whole_error
from supervisor.rules.standing import Standing, is_present, standing_of
from supervisor.rules.state import Task
from supervisor.rules.view import View, gate_words, view
from supervisor.rules.way_back import last_checkpoint
from supervisor.text import count, one_line
from supervisor.tree.types import FileChange
from supervisor.workspace.frame import Changes, Frame, Question, Tried
from supervisor.workspace.workspace import Workspace

MOST_TRIED = 5


class FrameMaker:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._changes: dict[tuple[str, str, str], Changes] = {}  # the latest few, since each takes git
        self._attempts: dict[tuple[str, str], list[FileChange]] = {}

    def frame(self, session: str) -> Frame:
        """All that the workspace knows. The engine adds how its own work stands."""
        workspace = self._workspace
        shown, current, interrupted = view(workspace.state, session), workspace.current, workspace.interrupted
        return Frame(
            view=shown,
            project=project_name(workspace.places),
            branch=self._branch(),
            rows=self._rows_of(shown),
            changes=self._changes_of(task_of(workspace.state, session)),
            tried=self._tried(task_of(workspace.state, session)) if shown.proposal else (),
            in_git=workspace.places.in_git,
            unsaved=tuple(current.skipped.items()) if current else (),
            interrupted=f"A rollback of {count(len(interrupted.paths), 'file')} was interrupted" if interrupted else "",
        )

    def board(self, questions: Iterable[Question] = ()) -> tuple[Standing, ...]:
        state, places, now = self._workspace.state, self._workspace.places, time.time()
        gates, asking, rows = gate_words(state), {question.session: question for question in questions}, []
        for session in state.sessions.values():
            if is_present(state, session) and (row := standing_of(state, session, gates)).is_listed(now):
                files = self._changes_of(state.tasks[session.task]).files
                added, removed = sum(file.added for file in files), sum(file.removed for file in files)
                row = replace(
                    row,
                    root=places.root,
                    project=project_name(places),
                    branch=self._branch(),
                    added=added,
                    removed=removed,
                )
                if question := asking.get(session.id):
                    row = replace(
                        row, state="waiting", since=row.call_since, doing=question.text, dialog=question.id, alerted=now
                    )
                rows.append(row)
        return tuple(rows)

    def _tried(self, task: Task) -> tuple[Tried, ...]:
        track, found = lead_track(task), []
        for number, made in list(enumerate(track.history if track else (), 1))[-MOST_TRIED:]:
            files = self._files_of(made.tree_before, made.tree)
            size = (sum(file.added for file in files), sum(file.removed for file in files)) if files else None
            changed = [file.path for file in files] or made.approach.paths
            paths = dict.fromkeys([*(path for path in made.approach.paths[::-1] if path in changed), *changed])
            words = reason_given(self._workspace.state, made, number)
            found.append(Tried(number, tuple(paths), size, one_line(words), whole_error(made.message), made.failing))
        return tuple(found)

    def _files_of(self, tree_before: str, tree: str) -> list[FileChange]:
        ends = self._workspace.snapshot_of(tree_before), self._workspace.snapshot_of(tree)
        if all(ends) and ends not in self._attempts:
            with suppress(Refused):
                remember(self._attempts, ends, self._workspace.store.changes(*ends), 2 * MOST_TRIED)
        return self._attempts.get(ends, [])

    def _branch(self) -> str:
        if current := self._workspace.current:
            return current.head.branch or current.head.commit[:8]
        return branch_of(self._workspace.places)

    def _rows_of(self, shown: View) -> tuple[Row, ...]:
        """Less those of the other sessions that are at work here."""
        others = set(shown.sessions) - {shown.session}
        rows = self._workspace.recorder.rows
        return tuple(row for row in rows if row.session not in others) if others else tuple(rows)

    def _changes_of(self, task: Task) -> Changes:
        """While something fails, what a rollback would discard; otherwise all that the task has done."""
        workspace = self._workspace
        if workspace.current is None:
            return Changes()
        try:
            failing = attempt(workspace.state, task) or open_proposal(workspace.state, task)
            if failing and (last := last_checkpoint(workspace.state, task)):
                base, since = workspace.state.checkpoints[last.checkpoint].snapshot, last.checkpoint
            else:
                base, since = workspace.task_base(task)
            now = workspace.current.id
            if (known := self._changes.get((base, now, since))) is None:
                files = workspace.store.changes(base, now) if base and base != now else []
                checkpoint = workspace.state.checkpoints.get(since)
                known = Changes(since, tuple(files), (base, now), checkpoint.created if checkpoint else 0.0)
            remember(self._changes, (base, now, since), known, len(workspace.state.tasks) + 1)
        except Refused as error:
            return Changes(f"? ({error.cause})")
        return known
