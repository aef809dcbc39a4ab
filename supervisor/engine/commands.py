"""All that a front end can ask of the engine. Each method runs on the engine's thread.

`session` says which task a command is for. Empty means the task that most needs attention.
"""

from typing import TYPE_CHECKING, Any

from supervisor.engine import direct_checks
from supervisor.engine.current_status import current_status
from supervisor.engine.engine import Engine
from supervisor.engine.status_json import stabilization_record
from supervisor.errors import BadInput, Refused
from supervisor.events import OUR_PREFIX, AnyEvent, Decided, Marked, Requested, Seen, Stabilized, Word
from supervisor.outgoing import shareable
from supervisor.rules import agent_messages, came_back, stabilization
from supervisor.rules.queries import checkpoint_at, open_proposal, task_of
from supervisor.rules.standing import Standing
from supervisor.rules.state import Task
from supervisor.text import head, one_line
from supervisor.workspace import documents, scopes
from supervisor.workspace.discarded import what_went
from supervisor.workspace.frame import Frame
from supervisor.workspace.outline import Outline, outline
from supervisor.workspace.recorder import checkpoint_record
from supervisor.workspace.results import (
    Answer,
    CommandResult,
    DiffScope,
    Keeping,
    Preview,
    Purpose,
    ScopeName,
    StabilizationChange,
)
from supervisor.workspace.review_marks import ReviewMarks
from supervisor.workspace.steps import step_records

if TYPE_CHECKING:
    from supervisor.bisect.case import Case
    from supervisor.verify import ChecklistItem


class Commands:
    def __init__(self, engine: Engine) -> None:
        self._engine, self._workspace, self._checkpointer = engine, engine.workspace, engine.checkpointer

    def catch_up(self) -> None:
        self._engine.catch_up()

    def status(self) -> dict[str, Any]:
        return current_status(self._engine)

    def frame(self, session: str = "") -> Frame:
        return self._engine.frame(session)

    def sessions(self) -> tuple[Standing, ...]:
        self._engine.catch_up(wait=False)
        if not self._engine.resident and self._engine.state.gates:
            self._checkpointer.try_refresh()
        return self._engine.board()

    def mark_seen(self, session: str) -> None:
        self._workspace.record(Seen(session=session))

    def evidence(self, key: str) -> AnyEvent | None:
        return self._workspace.evidence(key)

    def request(self, session: str = "") -> None:
        self._engine.catch_up(wait=False)
        self._workspace.record(Requested(session=self._task(session).session))
        self._engine.react()

    def answer(self, choice: Answer, text: str = "", session: str = "") -> CommandResult:
        """The answers that change no file."""
        self._engine.catch_up(wait=False)
        state, task, result = self._workspace.state, self._task(session), CommandResult("")
        if choice == "extend" and not state.spending.halted:
            raise Refused("the budget is not spent")
        if choice != "extend" and open_proposal(state, task) is None:
            raise Refused("there is no open proposal", "`supervisor rollback` works without one")
        if choice == "escalate":
            command = one_line(state.config.rollback_guard.escalation_command)
            saved = self._save(task, "Escalated", "escalation-brief", documents.brief(self._workspace, task))
            result = CommandResult(saved.summary, f"{command} {saved.note}".lstrip(), saved.note_file)
            text = documents.short_brief(task, saved.note_file)
        elif choice == "tell":
            if not (text := one_line(text, 2000)):
                raise BadInput("there is nothing to tell the agent", "give one line of text")
            result = self._save(task, "Told", "line", f"{OUR_PREFIX} {agent_messages.told_by_user(task, text)}")
        self._workspace.record(Decided(session=task.session, choice=choice, text=text))
        return result

    def mark(self, word: Word, text: str = "", session: str = "") -> dict[str, Any]:
        """The person's verdict on the files as they are."""
        self._engine.catch_up()
        task, text = self._task(session), one_line(shareable(head(text, 4000)), 2000)
        if word in ("same", "different") and not came_back.is_asking(task):
            raise Refused("the question is no longer open")
        snapshot = self._checkpointer.try_refresh() if word in ("works", "broken") else None
        self._checkpointer.try_checkpoint(snapshot, "check", word, task.session)
        tree = snapshot.tree if snapshot else ""
        self._workspace.record(Marked(session=self._workspace.session_of(task), word=word, text=text, tree=tree))
        self._engine.react()
        saved = checkpoint_at(self._workspace.state, tree)
        return {"checkpoint": saved.id if saved else None}

    def answer_question(self, question_id: str, allow: bool) -> None:
        self._engine.questions.answer(question_id, allow)

    def failure_report(self, session: str = "") -> str:
        task = self._task(session)
        proposal = open_proposal(self._workspace.state, task)
        reason = proposal.alert.reason if proposal else "The attempts so far"
        return documents.failure_report(self._workspace, task, reason)

    def fresh_prompt(self, session: str = "") -> CommandResult:
        task = self._task(session)
        return self._save(task, "Prompt for a fresh session", "fresh-prompt", documents.fresh_prompt(task))

    def checkpoint(self, name: str = "", session: str = "") -> dict[str, Any]:
        self._engine.catch_up()
        snapshot = self._checkpointer.refresh()
        checkpoint = self._checkpointer.checkpoint(snapshot, "request", name, self._task(session).session)
        return {"id": checkpoint.id, "skipped": list(snapshot.skipped), "why_skipped": snapshot.skipped}

    def checkpoints(self) -> list[dict[str, Any]]:
        self._workspace.require_git()
        return [checkpoint_record(checkpoint) for checkpoint in self._workspace.state.checkpoints.values()]

    def steps(self) -> list[dict[str, Any]]:
        self._workspace.require_git()
        self._engine.catch_up()
        self._checkpointer.try_refresh()
        return step_records(self._workspace)

    def bisect_case(self, session: str = "") -> "Case":
        from supervisor.bisect.case import case_of

        self._engine.catch_up()
        return case_of(self._workspace, self._checkpointer, self._task(session))

    def history(self) -> Outline:
        self._engine.catch_up()
        return outline(self._workspace, self._checkpointer.refresh())

    def compare(self, first: str = "", second: str = "", session: str = "") -> tuple[str, str]:
        """The two snapshots that `diff` means."""
        self._engine.catch_up()
        current, find = self._checkpointer.refresh(), self._workspace.find_checkpoint
        before = find(first).snapshot if first else self._engine.rollback.default_snapshot(self._task(session))
        return before, find(second).snapshot if second else current.id

    def scope(self, name: ScopeName, session: str = "") -> DiffScope:
        self._engine.catch_up()
        current, task = self._checkpointer.refresh(), self._task(session)
        since, start = scopes.start_of(self._workspace, task, name)
        return DiffScope(name, since, (start, current.id), ReviewMarks(self._workspace).viewed)

    def looked_at(self, snapshot: str) -> None:
        ReviewMarks(self._workspace).look_at(snapshot)

    def set_viewed(self, path: str, fingerprint: str) -> None:
        """An empty fingerprint takes the mark away."""
        ReviewMarks(self._workspace).set_viewed(path, fingerprint)

    def preview(
        self,
        purpose: Purpose,
        target: str = "",
        paths: tuple[str, ...] = (),
        keeping: Keeping = "all",
        session: str = "",
    ) -> Preview:
        self._engine.catch_up()
        return self._engine.rollback.preview(self._task(session), purpose, target, paths, keeping)

    def preview_revert(
        self, ids: tuple[str, ...], since: str = "", session: str = "", answers: bool = False
    ) -> Preview:
        """With `answers`, the revert is the person's answer to the dialog."""
        self._engine.catch_up()
        return self._engine.rollback.preview_revert(self._task(session), ids, since, answers)

    def preview_put_back(self, session: str = "") -> Preview:
        self._engine.catch_up()
        return self._engine.rollback.preview_put_back(self._task(session))

    def preview_bring_back(self, session: str = "") -> Preview:
        self._engine.catch_up()
        task = self._task(session)
        return self._engine.rollback.preview_bring_back(task, *what_went(self._workspace, task))

    def restore(self, token: str, keep: tuple[str, ...] = (), violation: str = "") -> CommandResult:
        """It is for the task that its preview was for."""
        self._engine.restoring = True
        try:
            self._engine.catch_up()
            result = self._engine.rollback.restore(token, keep, violation)
        finally:
            self._engine.restoring = False
        self._engine.react()
        return result

    def gc(self) -> dict[str, Any]:
        self._engine.catch_up()
        self._checkpointer.open()
        retention = self._engine.retention
        retention.announcement = ""
        pruned, freed = retention.gc()
        size = self._workspace.store.size()
        return {"pruned": pruned, "freed_bytes": freed, "bytes": size, "early": retention.announcement}

    def stabilize(self, change: StabilizationChange, reason: str = "", tasks: int | None = None) -> dict[str, Any]:
        engine = self._engine
        engine.catch_up()
        self._checkpointer.try_refresh()
        engine.inspect()
        if change in ("approve", "waive") and engine.state.stabilization is None:
            raise Refused("stabilization is off")
        if change == "waive" and reason not in {finding.id for finding in stabilization.violations(engine.state)}:
            hint = "`supervisor stabilize status --json` has the ids"
            raise BadInput(f"there is no violation {one_line(reason)}", hint)
        if change != "status":
            reason = reason if change == "waive" else one_line(reason)
            self._workspace.record(Stabilized(change=change, reason=reason, tasks=tasks))
            engine.react()
        return stabilization_record(engine.view())

    def directive(self, session: str = "") -> CommandResult:
        mode = self._workspace.state.stabilization
        text = f"{OUR_PREFIX} {stabilization.directive(mode.tasks_left if mode else None)}"
        return self._save(self._task(session), "Directive", "directive", text)

    def for_copying(self, kind: str, text: str, session: str = "") -> CommandResult:
        return self._save(self._task(session), kind, kind, text)

    def tests_item(self) -> "ChecklistItem":
        from supervisor.engine.tests_item import tests_item

        self._workspace.require_git()
        self._engine.catch_up()
        self._checkpointer.try_refresh()
        return tests_item(self._workspace.state)

    def before_check(self, by_agent: bool = True, session: str = "") -> str:
        self._engine.catch_up()
        return direct_checks.before_check(self._engine, self._task(session), by_agent)

    def after_check(
        self, tree: str, command: str, cwd: str, output: str, exit_code: int | None, kind: str, session: str = ""
    ) -> str:
        return direct_checks.after_check(self._engine, self._task(session), tree, command, cwd, output, exit_code, kind)

    def _task(self, session: str) -> Task:
        if session and session not in self._workspace.state.sessions:
            raise Refused(f"the session {one_line(session, 80)} is no longer known", "look at the present one")
        return task_of(self._workspace.state, session)

    def _save(self, task: Task, summary: str, kind: str, text: str) -> CommandResult:
        return CommandResult(summary, *self._workspace.save_document(task, kind, text))
