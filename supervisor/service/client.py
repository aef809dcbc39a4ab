"""The one way in for a front end: the engine's commands, and `subscribe`. Quick to import.

`engine/commands.py` says what each command does. A call blocks until the engine has answered, and raises the error
that the engine raised. By then a subscriber has the call's events, and the frame that shows its effect.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any, TypeVar, cast

from supervisor.errors import NotRunning
from supervisor.places import Places

if TYPE_CHECKING:
    from supervisor.bisect.case import Case
    from supervisor.events import AnyEvent, Word
    from supervisor.rules.standing import Standing
    from supervisor.rules.state import Emitted
    from supervisor.tree.hunks import FileHunks
    from supervisor.verify import ChecklistItem
    from supervisor.workspace.frame import Frame
    from supervisor.workspace.outline import Outline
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

T = TypeVar("T")
Record = dict[str, Any]


class Subscriber:
    """Each is called on another thread, and must not block."""

    def __init__(
        self,
        on_frame: Callable[[Frame], object] | None = None,
        on_event: Callable[[AnyEvent, list[Emitted]], object] | None = None,
        on_end: Callable[[BaseException], object] | None = None,
        attends: bool = False,
    ) -> None:
        self.attends = attends  # a person can answer the dialog there
        self.on_frame = on_frame  # of the task that most needs attention; the latest comes at once
        self.on_event = on_event
        self.on_end = on_end  # the engine has failed, or is gone


class Client:
    def __init__(self, places: Places) -> None:
        self.places = places

    def subscribe(self, subscriber: Subscriber) -> Callable[[], None]:
        """Returns what ends the subscription."""
        raise NotRunning("no supervisor runs in this tree", "start `supervisor`")

    def patch(self, before: str, after: str, paths: Collection[str] = ()) -> str:
        """Between two snapshots. It only reads the store, so it never waits for the engine."""
        from supervisor.tree.store import Store

        return Store(self.places).patch(before, after, paths)

    def hunks(self, before: str, after: str, paths: Collection[str] = (), *, listed: bool = False) -> list[FileHunks]:
        """Like `patch`. With `listed`, their ids will work in a later `preview_revert`."""
        from supervisor.tree.comparisons import Comparisons

        comparisons = Comparisons(self.places)
        files = comparisons.between(before, after, paths)
        if listed and files:
            comparisons.remember(before, after)
        return files

    def catch_up(self) -> None:
        self._send("catch_up")

    def status(self) -> Record:
        return cast(Record, self._send("status"))

    def frame(self, session: str = "") -> Frame:
        from supervisor.workspace.frame import Frame

        return self._typed(Frame, self._send("frame", session=session))

    def sessions(self) -> tuple[Standing, ...]:
        from supervisor.rules.standing import Standing

        return self._typed(tuple[Standing, ...], self._send("sessions"))

    def mark_seen(self, session: str) -> None:
        self._send("mark_seen", session=session)

    def evidence(self, key: str) -> AnyEvent | None:
        from supervisor.events import AnyEvent

        return self._typed(cast(type[AnyEvent], AnyEvent | None), self._send("evidence", key=key))

    def request(self, session: str = "") -> None:
        self._send("request", session=session)

    def answer(self, choice: Answer, text: str = "", session: str = "") -> CommandResult:
        return self._result(self._send("answer", choice=choice, text=text, session=session))

    def answer_question(self, question_id: str, allow: bool) -> None:
        self._send("answer_question", question_id=question_id, allow=allow)

    def failure_report(self, session: str = "") -> str:
        return str(self._send("failure_report", session=session))

    def fresh_prompt(self, session: str = "") -> CommandResult:
        return self._result(self._send("fresh_prompt", session=session))

    def mark(self, word: Word, text: str = "", session: str = "") -> Record:
        return cast(Record, self._send("mark", word=word, text=text, session=session))

    def checkpoint(self, name: str = "", session: str = "") -> Record:
        return cast(Record, self._send("checkpoint", name=name, session=session))

    def checkpoints(self) -> list[Record]:
        return cast(list[Record], self._send("checkpoints"))

    def steps(self) -> list[Record]:
        return cast(list[Record], self._send("steps"))

    def bisect_case(self, session: str = "") -> Case:
        from supervisor.bisect.case import Case

        return self._typed(Case, self._send("bisect_case", session=session))

    def history(self) -> Outline:
        from supervisor.workspace.outline import Outline

        return self._typed(Outline, self._send("history"))

    def compare(self, first: str = "", second: str = "", session: str = "") -> tuple[str, str]:
        return self._typed(tuple[str, str], self._send("compare", first=first, second=second, session=session))

    def scope(self, name: ScopeName, session: str = "") -> DiffScope:
        from supervisor.workspace.results import DiffScope

        return self._typed(DiffScope, self._send("scope", name=name, session=session))

    def looked_at(self, snapshot: str) -> None:
        self._send("looked_at", snapshot=snapshot)

    def set_viewed(self, path: str, fingerprint: str) -> None:
        self._send("set_viewed", path=path, fingerprint=fingerprint)

    def preview(
        self,
        purpose: Purpose,
        target: str = "",
        paths: tuple[str, ...] = (),
        keeping: Keeping = "all",
        session: str = "",
    ) -> Preview:
        sent = self._send("preview", purpose=purpose, target=target, paths=paths, keeping=keeping, session=session)
        return self._preview(sent)

    def preview_revert(
        self, ids: Collection[str], since: str = "", session: str = "", answers: bool = False
    ) -> Preview:
        return self._preview(
            self._send("preview_revert", ids=tuple(ids), since=since, session=session, answers=answers)
        )

    def preview_put_back(self, session: str = "") -> Preview:
        return self._preview(self._send("preview_put_back", session=session))

    def preview_bring_back(self, session: str = "") -> Preview:
        return self._preview(self._send("preview_bring_back", session=session))

    def restore(self, token: str, keep: tuple[str, ...] = (), violation: str = "") -> CommandResult:
        return self._result(self._send("restore", token=token, keep=keep, violation=violation))

    def gc(self) -> Record:
        return cast(Record, self._send("gc"))

    def stabilize(self, change: StabilizationChange, reason: str = "", tasks: int | None = None) -> Record:
        return cast(Record, self._send("stabilize", change=change, reason=reason, tasks=tasks))

    def directive(self, session: str = "") -> CommandResult:
        return self._result(self._send("directive", session=session))

    def for_copying(self, kind: str, text: str, session: str = "") -> CommandResult:
        return self._result(self._send("for_copying", kind=kind, text=text, session=session))

    def tests_item(self) -> ChecklistItem:
        from supervisor.verify import ChecklistItem

        return self._typed(ChecklistItem, self._send("tests_item"))

    def before_check(self, by_agent: bool = True, session: str = "") -> str:
        return str(self._send("before_check", by_agent=by_agent, session=session))

    def after_check(
        self, tree: str, command: str, cwd: str, output: str, exit_code: int | None, kind: str, session: str = ""
    ) -> str:
        ran = {"command": command, "cwd": cwd, "output": output, "exit_code": exit_code, "kind": kind}
        return str(self._send("after_check", tree=tree, session=session, **ran))

    def _send(self, command: str, /, **arguments: object) -> object:
        raise NotRunning("this tree's supervisor has not started yet", "try again in a moment")

    def _typed(self, kind: type[T], sent: object) -> T:
        """In one process, what was sent has its type already."""
        return cast(T, sent)

    def _result(self, sent: object) -> CommandResult:
        from supervisor.workspace.results import CommandResult

        return self._typed(CommandResult, sent)

    def _preview(self, sent: object) -> Preview:
        from supervisor.workspace.results import Preview

        return self._typed(Preview, sent)
