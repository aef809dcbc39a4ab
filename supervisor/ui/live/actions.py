"""Carries out what the person chooses. Each method is one conversation: ask the engine, show, confirm.

A conversation is about the session that was on screen when it began.
"""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from typing import cast

from supervisor.events import Finding
from supervisor.rules.activity import Row
from supervisor.service.client import Client
from supervisor.ui.base import BaseApp
from supervisor.ui.box import ConfirmBox, TellBox
from supervisor.ui.live.document import DocumentScreen
from supervisor.ui.live.history import HistoryScreen
from supervisor.ui.live.link import EngineLink
from supervisor.ui.live.requests import PaneAction
from supervisor.ui.live.review import ReviewScreen
from supervisor.ui.messages import act
from supervisor.ui.preview import patch_or_why, preview_and_restore
from supervisor.workspace.results import Answer, CommandResult, Preview, ScopeName


class Actions:
    def __init__(self, app: BaseApp, link: EngineLink, ticks: dict[str, set[str]]) -> None:
        self._app, self._link, self._ticks = app, link, ticks
        self._ask, self._session = link.ask, link.session
        self._patch = patch_or_why(link.client)

    async def do(self, action: PaneAction) -> None:
        session = self._session
        conversations: dict[PaneAction, Callable[[], Awaitable[object]]] = {
            "approve": lambda: self._ask(lambda client: client.stabilize("approve")),
            "bring-back": lambda: self._restore(lambda client: client.preview_bring_back(session)),
            "broken": lambda: self._ask(lambda client: client.mark("broken", session=session)),
            "checkpoint": self._checkpoint,
            "copy-directive": lambda: self._copy(lambda client: client.directive(session)),
            "diff": self.diff,
            "different": lambda: self._ask(lambda client: client.mark("different", session=session)),
            "errors": self._errors,
            "extend": lambda: self.answer("extend"),
            "finish": lambda: self._restore(lambda client: client.preview("finish", session=session)),
            "history": self._history,
            "keep-stabilizing": lambda: self._ask(lambda client: client.stabilize("on", "the user keeps it")),
            "put-back": lambda: self._restore(lambda client: client.preview_put_back(session)),
            "report": self._report,
            "run-checks": self._run_checks,
            "same": lambda: self._ask(lambda client: client.mark("same", session=session)),
            "stabilize": self._toggle_stabilization,
            "undo": lambda: self._restore(lambda client: client.preview("undo", session=session)),
            "verify": self._verify,
            "works": lambda: self._ask(lambda client: client.mark("works", session=session)),
        }
        await conversations[action]()

    async def answer(self, choice: str) -> None:
        """A key of the dialog."""
        conversations: dict[str, Callable[[], Awaitable[object]]] = {
            "last": lambda: self._restore(lambda client: client.preview("last", session=self._session)),
            "specific": self._history,
            "tell": self._tell,
            "bisect": self._bisect,
            "escalate": self._escalate,
            "report": self._report,
            "diff": self.diff,
        }
        if choice in conversations:
            await conversations[choice]()
        else:
            await self._ask(lambda client: client.answer(cast(Answer, choice), session=self._session))

    async def diff(self, path: str = "") -> None:
        """It opens on the scope that the pane sums up."""
        view = self._link.frame.view
        scope: ScopeName = "good" if view.last and (view.attempt or view.proposal) else "task"
        self._app.push_screen(ReviewScreen(self._link, scope, self.take_out, path))

    async def take_out(self, ids: Collection[str]) -> bool:
        """Reverts steps and hunks. Returns whether the person went ahead."""
        return await self._restore(lambda client: client.preview_revert(ids, session=self._session))

    async def evidence(self, row: Row) -> None:
        from supervisor.ui.evidence import EvidenceScreen

        self._app.push_screen(EvidenceScreen(row, await self._ask(lambda client: client.evidence(row.key))))

    async def waive(self, finding: Finding) -> None:
        await self._ask(lambda client: client.stabilize("waive", finding.id))

    async def revert(self, finding: Finding) -> None:
        if mode := self._link.frame.view.stabilization:
            paths, session = (finding.path,), self._session
            await self._restore(
                lambda client: client.preview("specific", mode.base, paths, session=session), finding.id
            )

    async def _restore(self, plan: Callable[[Client], Preview], violation: str = "") -> bool:
        """Returns whether the person went ahead."""
        result = await preview_and_restore(
            self._app,
            lambda: self._ask(plan),
            lambda preview, kept: self._ask(lambda client: client.restore(preview.token, tuple(kept), violation)),
            self._patch,
            self._copy_command,
            self._link.client.hunks,
        )
        if result:
            self._hand_over(result, f"{result.summary}. Note for the agent")
        return result is not None

    async def _history(self) -> None:
        while True:
            outline = await self._ask(lambda client: client.history())
            last = self._link.frame.view.last
            screen = HistoryScreen(outline, last.checkpoint if last else "", self._patch)
            chosen = await self._app.push_screen_wait(screen)
            if chosen is None:
                return
            if await (self._restore_to(chosen) if isinstance(chosen, str) else self.take_out([chosen.step])):
                return

    async def _restore_to(self, checkpoint: str) -> bool:
        return await self._restore(lambda client: client.preview("specific", checkpoint, session=self._session))

    async def _bisect(self) -> None:
        from supervisor.ui.live.bisect import find_breaking_edit

        await find_breaking_edit(self._app, self._link, self._restore, self._hand_over)

    async def _checkpoint(self) -> None:
        saved = await self._ask(lambda client: client.checkpoint(session=self._session))
        self._app.say(f"Saved {saved['id']}")

    async def _tell(self) -> None:
        if text := await self._app.push_screen_wait(TellBox()):
            self._hand_over(await self._ask(lambda client: client.answer("tell", text, self._session)), "Your line")

    async def _escalate(self) -> None:
        app, result = self._app, await self._ask(lambda client: client.answer("escalate", session=self._session))
        command, mark, rest = result.note.partition("[supervisor]")
        brief = mark + rest
        app.copy("Brief", result.note, result.note_file)
        lead = "Paste it into the agent."
        if command:
            lead += f" It starts with {command.strip()}; {app.key_for('copy', 'c')} copies it without that."
        app.push_screen(
            DocumentScreen("Escalation brief", brief, lambda: app.copy("Brief", brief, result.note_file), f"{lead}\n")
        )

    async def _report(self) -> None:
        def copy() -> None:
            act(self._app, self._copy(lambda client: client.fresh_prompt(self._session)))

        text = await self._ask(lambda client: client.failure_report(self._session))
        self._app.push_screen(DocumentScreen("Failure report", text, copy))

    async def _toggle_stabilization(self) -> None:
        if not self._link.frame.view.stabilization:
            await self._ask(lambda client: client.stabilize("on"))
            return
        unmet = (await self._ask(lambda client: client.stabilize("status")))["unmet"]
        detail = "\n".join([*(f"Not met: {label}" for label in unmet), "It is logged as an override."])
        sure = await self._app.push_screen_wait(ConfirmBox("Leave stabilization early?", detail)) if unmet else True
        if sure:
            await self._ask(lambda client: client.stabilize("off"))

    async def _errors(self) -> None:
        from supervisor.ui.live.memory import MemoryScreen

        self._app.push_screen(MemoryScreen(self._link.client.places))

    async def _run_checks(self) -> None:
        from supervisor.ui.live.run_checks import RunChecksScreen

        self._app.push_screen(RunChecksScreen(self._link.frame.view.config.checks.commands(), self._link))

    async def _verify(self) -> None:
        from supervisor.ui.live.checklist import ChecklistScreen
        from supervisor.verify import checklist

        tests = await self._ask(lambda client: client.tests_item())
        view = self._link.frame.view
        items = await asyncio.to_thread(checklist, self._link.client.places, view.config, tests)
        if view.tree not in self._ticks:
            self._ticks.clear()  # a tick holds for the files that it was made on
        self._app.push_screen(ChecklistScreen(items, self._ticks.setdefault(view.tree, set())))

    def _copy_command(self, text: str) -> None:
        act(self._app, self._copy(lambda client: client.for_copying("command", text, self._session), "Command"))

    async def _copy(self, request: Callable[[Client], CommandResult], what: str = "") -> None:
        result = await self._ask(request)
        self._app.copy(what or result.summary, result.note, result.note_file)

    def _hand_over(self, result: CommandResult, what: str) -> None:
        """Text for the agent goes by hook, or else by clipboard."""
        if not result.note:
            self._app.say(result.summary)
        elif self._link.frame.view.hooked:
            self._app.say(f"{what} goes by hook.")
        else:
            self._app.copy(what, result.note, result.note_file)
