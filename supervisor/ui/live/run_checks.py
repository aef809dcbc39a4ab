"""Runs the config's checks: the only commands from a file that we ever execute, so they are shown first."""

import asyncio
import time
from collections.abc import Sequence
from typing import ClassVar

from textual import work
from textual.binding import Binding, BindingType

from supervisor.errors import Refused, SupervisorError
from supervisor.rules.activity import MARKS, TONES
from supervisor.service.check_run import CheckRun, signal_group
from supervisor.text import duration, show_path
from supervisor.ui.lines import Line, rule, verbatim, wrapped
from supervisor.ui.live.link import EngineLink, in_background
from supervisor.ui.messages import say
from supervisor.ui.page import Page

EMPTY = """No checks are configured. Name them in .kiro/refactor/config.json:

{"checks": {"test": "pytest -q", "lint": "ruff check"}}"""


class RunChecksScreen(Page[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("y", "start", "run them", id="confirm")]

    def __init__(self, commands: dict[str, str], link: EngineLink) -> None:
        super().__init__("Run the checks", self._build)
        self._commands = commands  # what is shown is what runs, whatever becomes of the file
        self._results: dict[str, tuple[str, str]] = {}
        self._link, self._session = link, link.session
        self._run: CheckRun | None = None
        self._current = ""
        self._began = 0.0

    def _build(self, width: int) -> Sequence[Line]:
        if not self._commands:
            return wrapped(EMPTY, width, "muted")
        lines = []
        for kind, command in self._commands.items():
            running = (f"running, {duration(time.monotonic() - self._began)}; esc cancels", "accent")
            lines.append(
                rule(kind, [running if kind == self._current else self._results.get(kind, ("not run", "muted"))])
            )
            # Spelled out, so that no control character can hide a part of it.
            lines += verbatim(f"$ {show_path(command)}", width)
        tail = verbatim(self._run.output(4000).rstrip() if self._run else "", width, "muted")
        return [*lines, Line(), *tail[-max(self.body.size.height - len(lines) - 1, 3) :]]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "start" or bool(self._commands and not self._current)

    @work(exclusive=True)
    async def action_start(self) -> None:
        timer = self.set_interval(0.25, self.body.show)
        try:
            for kind, command in self._commands.items():
                self._current, self._began = kind, time.monotonic()
                self.refresh_bindings()
                await self._check(kind, command)
        except SupervisorError as error:
            say(self, str(error), "error")
        finally:
            timer.stop()
            self._current = ""
        self.body.show()
        self.refresh_bindings()

    async def _check(self, kind: str, command: str) -> None:
        root, session = self._link.client.places.root, self._session
        tree = await self._link.ask(lambda client: client.before_check(by_agent=False, session=session))
        try:
            self._run = run = CheckRun(["/bin/sh", "-c", command], root, detached=True)
        except OSError as error:
            raise Refused(f"cannot run the {kind} check: {error.strerror}") from None
        try:
            code = await in_background(run.wait)
        except asyncio.CancelledError:
            signal_group(run.child)
            raise
        outcome = await self._link.ask(
            lambda client: client.after_check(tree, command, root, run.output(), code, kind, session)
        )
        self._results[kind] = f"{MARKS[outcome]} {outcome}", TONES[outcome]
