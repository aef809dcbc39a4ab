"""Runs the config's checks: the only commands from a file that we ever execute, so they are shown first."""

import asyncio
import contextlib
import os
import signal
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar, cast

from textual import work
from textual.binding import Binding, BindingType

from supervisor.errors import SupervisorError
from supervisor.rules.activity import MARKS, TONES
from supervisor.text import duration, show_path
from supervisor.ui.lines import Line, rule, verbatim, wrapped
from supervisor.ui.page import Page

if TYPE_CHECKING:
    from supervisor.ui.live.app import LiveApp

KEPT = 512 * 1024
EMPTY = """No checks are configured. Name them in .kiro/refactor/config.json:

{"checks": {"test": "pytest -q", "lint": "ruff check"}}"""


class RunChecksScreen(Page[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("y", "start", "run them", id="confirm")]

    def __init__(self, commands: dict[str, str]) -> None:
        super().__init__("Run the checks", self._build)
        self._commands = commands  # what is shown is what runs, whatever becomes of the file
        self._results: dict[str, tuple[str, str]] = {}
        self._output = bytearray()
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
        tail = verbatim(self._output[-4000:].decode(errors="replace").rstrip(), width, "muted")
        return [*lines, Line(), *tail[-max(self.body.size.height - len(lines) - 1, 3) :]]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "start" or bool(self._commands and not self._current)

    @work(exclusive=True)
    async def action_start(self) -> None:
        app, timer = cast("LiveApp", self.app), self.set_interval(0.25, self.body.show)
        try:
            for kind, command in self._commands.items():
                self._current, self._began = kind, time.monotonic()
                self.refresh_bindings()
                await self._check(app, kind, command)
        except SupervisorError as error:
            app.say(str(error), "error")
        finally:
            timer.stop()
            self._current = ""
        self.body.show()
        self.refresh_bindings()

    async def _check(self, app: "LiveApp", kind: str, command: str) -> None:
        tree = await app.ask(lambda commands: commands.before_check(by_agent=False))
        self._output, pipe = bytearray(), asyncio.subprocess
        child = await asyncio.create_subprocess_shell(
            command,
            stdin=pipe.DEVNULL,
            stdout=pipe.PIPE,
            stderr=pipe.STDOUT,
            cwd=app.places.root,
            start_new_session=True,
        )
        try:
            while child.stdout and (data := await child.stdout.read(65536)):
                self._output += data
                del self._output[KEPT:-KEPT]
            code = await child.wait()
        except asyncio.CancelledError:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
            await child.wait()
            raise
        output = self._output.decode(errors="replace")
        outcome = await app.ask(
            lambda commands: commands.after_check(tree, command, app.places.root, output, code, kind)
        )
        self._results[kind] = f"{MARKS[outcome]} {outcome}", TONES[outcome]
