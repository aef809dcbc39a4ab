"""All that a front end can ask of the engine. Each method runs on the engine's thread."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import msgspec

from supervisor.config import config_files
from supervisor.engine import direct_checks
from supervisor.engine.engine import Engine
from supervisor.engine.status_json import stabilization_record, status_record
from supervisor.errors import BadInput, Refused
from supervisor.events import OUR_PREFIX, AnyEvent, Decided, Requested, Stabilized
from supervisor.places import Places
from supervisor.rules import agent_messages, stabilization
from supervisor.rules.queries import focus, open_proposal
from supervisor.rules.state import Checkpoint
from supervisor.rules.view import view
from supervisor.service import status_cache
from supervisor.service.client import Call
from supervisor.text import one_line
from supervisor.verify import ChecklistItem
from supervisor.workspace import documents, retention
from supervisor.workspace.recorder import checkpoint_record
from supervisor.workspace.rollback import CommandResult, Preview, Purpose

Answer = Literal["manual", "escalate", "tell", "mute", "dismiss", "extend"]


class Commands:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def status(self) -> dict[str, Any]:
        engine = self._engine
        engine.catch_up(wait=False)
        if not engine.resident and engine.state.gates:
            engine.checkpointer.try_refresh()  # a gate is stale once the files differ
        interrupted = engine.checkpointer.store.interrupted() if engine.places.in_git else None
        extras = {
            "running": engine.resident,
            "checkpoints": engine.places.in_git,
            "interrupted": interrupted is not None,
        }
        return status_record(view(engine.state)) | extras | {"warnings": engine.warnings()}

    def show_session(self, session: str) -> None:
        self._engine.chosen_session = session

    def evidence(self, key: str) -> AnyEvent | None:
        return self._engine.recorder.journal.evidence(key)

    def request(self) -> None:
        self._engine.catch_up(wait=False)
        self._engine.recorder.add(Requested(session=self._engine.chosen_session))
        self._engine.react()

    def answer(self, choice: Answer, text: str = "") -> CommandResult:
        """The answers that change no file."""
        engine = self._engine
        engine.catch_up(wait=False)
        task, outcome = focus(engine.state), CommandResult("")
        if choice == "extend" and not engine.state.spending.halted:
            raise Refused("the budget is not spent")
        if choice != "extend" and open_proposal(engine.state) is None:
            raise Refused("there is no open proposal", "`supervisor rollback` works without one")
        if choice == "escalate":
            command = one_line(engine.state.config.rollback_guard.escalation_command)
            brief, path = self._save("escalation-brief", documents.brief(engine.checkpointer, task))
            outcome, text = (
                CommandResult("Escalated", f"{command} {brief}".lstrip(), path),
                documents.short_brief(task, path),
            )
        elif choice == "tell":
            if not (text := one_line(text, 2000)):
                raise BadInput("there is nothing to tell the agent", "give one line of text")
            outcome = CommandResult(
                "Told", *self._save("line", f"{OUR_PREFIX} {agent_messages.told_by_user(task, text)}")
            )
        engine.recorder.add(Decided(session=task.session, choice=choice, text=text))
        return outcome

    def failure_report(self) -> str:
        task, proposal = focus(self._engine.state), open_proposal(self._engine.state)
        reason = proposal.alert.reason if proposal else "The attempts so far"
        return documents.failure_report(self._engine.checkpointer, task, reason)

    def fresh_prompt(self) -> CommandResult:
        return CommandResult(
            "Prompt for a fresh session", *self._save("fresh-prompt", documents.fresh_prompt(focus(self._engine.state)))
        )

    def checkpoint(self, name: str = "") -> dict[str, object]:
        self._engine.catch_up()
        snapshot = self._engine.checkpointer.refresh()
        checkpoint = self._engine.checkpointer.checkpoint(snapshot, "request", name)
        return {"id": checkpoint.id, "skipped": list(snapshot.skipped), "why_skipped": snapshot.skipped}

    def checkpoints(self) -> list[dict[str, Any]]:
        self._engine.checkpointer.require_git()
        return [checkpoint_record(checkpoint) for checkpoint in self._engine.state.checkpoints.values()]

    def history(self) -> tuple[list[Checkpoint], str]:
        """Copies, since another thread will draw them; and the snapshot of the files as they are."""
        self._engine.catch_up()
        current = self._engine.checkpointer.refresh()
        return copy.deepcopy(list(self._engine.state.checkpoints.values())), current.id

    def compare(self, first: str = "", second: str = "") -> tuple[str, str]:
        """The two snapshots that `diff` means."""
        engine = self._engine
        engine.catch_up()
        current = engine.checkpointer.refresh()
        before = engine.checkpointer.find(first).snapshot if first else engine.rollback.default_snapshot()
        return before, engine.checkpointer.find(second).snapshot if second else current.id

    def preview(self, purpose: Purpose, target: str = "", paths: tuple[str, ...] = ()) -> Preview:
        self._engine.catch_up()
        return self._engine.rollback.preview(purpose, target, paths)

    def preview_put_back(self) -> Preview:
        """The files of the failing tests that were removed, as they were when those tests last failed."""
        self._engine.catch_up()
        state = self._engine.state
        task = focus(state)
        trees = [t for track in task.tracks.values() if track.failure.id in task.removed for t in track.seen_trees]
        target = next((state.checkpoint_of[tree] for tree in trees if tree in state.checkpoint_of), "")
        if not task.removed:
            raise Refused("no failing test was removed")
        return self._engine.rollback.preview("specific", target, {finding.path for finding in task.removed.values()})

    def restore(self, token: str, keep: tuple[str, ...] = (), violation: str = "") -> CommandResult:
        self._engine.catch_up()
        outcome = self._engine.rollback.restore(token, keep, violation)
        self._engine.react()
        return outcome

    def gc(self) -> dict[str, int]:
        self._engine.catch_up()
        self._engine.checkpointer.open()
        pruned, freed = retention.prune(self._engine.checkpointer, always_gc=True)
        return {"pruned": pruned, "freed_bytes": freed, "bytes": self._engine.checkpointer.store.size()}

    def stabilize(
        self, change: Literal["on", "off", "approve", "waive", "status"], reason: str = "", tasks: int | None = None
    ) -> dict[str, Any]:
        engine = self._engine
        engine.catch_up()
        engine.checkpointer.try_refresh()
        engine.inspect()
        if change in ("approve", "waive") and engine.state.stabilization is None:
            raise Refused("stabilization is off")
        if change == "waive" and reason not in {finding.id for finding in stabilization.violations(engine.state)}:
            raise BadInput(
                f"there is no violation {one_line(reason)}", "`supervisor stabilize status --json` has the ids"
            )
        if change != "status":
            engine.recorder.add(
                Stabilized(change=change, reason=reason if change == "waive" else one_line(reason), tasks=tasks)
            )
            engine.react()
        return stabilization_record(engine.view())

    def directive(self) -> CommandResult:
        mode = self._engine.state.stabilization
        text = f"{OUR_PREFIX} {stabilization.directive(mode.tasks_left if mode else None)}"
        return CommandResult("Directive", *self._save("directive", text))

    def for_copying(self, kind: str, text: str) -> CommandResult:
        return CommandResult(kind, *self._save(kind, text))

    def tests_item(self) -> ChecklistItem:
        self._engine.checkpointer.require_git()
        self._engine.catch_up()
        self._engine.checkpointer.try_refresh()
        criterion = stabilization.gate_criterion(self._engine.state, "test", "")
        return ChecklistItem(
            "tests", "unknown" if criterion.outcome == "blocked" else criterion.outcome, criterion.detail
        )

    def before_check(self, by_agent: bool = True) -> str:
        return direct_checks.before_check(self._engine, by_agent)

    def after_check(
        self, tree: str, command: str, cwd: str, output: str, exit_code: int | None, kind: str = "test"
    ) -> str:
        return direct_checks.after_check(self._engine, tree, command, cwd, output, exit_code, kind)

    def _save(self, kind: str, text: str) -> tuple[str, str]:
        return self._engine.recorder.save_document(self._engine.checkpointer.session, kind, text)


def dispatch(commands: Commands, name: str, arguments: dict[str, Any]) -> Any:
    method = None if name.startswith("_") else getattr(commands, name, None)
    if method is None:
        raise Refused(
            f"the running supervisor does not know `{one_line(name, 40)}`", "it is another version: restart it"
        )
    return msgspec.to_builtins(method(**arguments))


@contextmanager
def in_process(places: Places) -> Iterator[Call]:
    """For a command that holds the tree's lock."""
    status_cache.forget(places)
    engine = Engine(places, resident=False)
    commands = Commands(engine)

    def call(name: str, /, **arguments: object) -> Any:
        if name != "status":
            status_cache.forget(places)
            return dispatch(commands, name, arguments)
        # Stamped before the logs are read, so that what arrives meanwhile spoils the copy.
        engine.follower.search(now=True)
        watched = [
            *engine.follower.folders(),
            *(log.path for log in engine.follower.logs),
            *config_files(Path(places.root)),
        ]
        sources = status_cache.stamps(map(str, watched))
        status = commands.status()
        status_cache.save(places, status, sources)
        return status

    try:
        engine.start()
        yield call
        engine.inspect()
    finally:
        engine.close()
