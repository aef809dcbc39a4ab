"""The search for the breaking edit, in the pane: consent, progress, and what to do with the answer."""

import time
from collections.abc import Awaitable, Callable, Sequence
from typing import ClassVar, Literal

from textual import work
from textual.binding import Binding, BindingType

from supervisor.bisect import wording
from supervisor.bisect.case import Case
from supervisor.bisect.isolation import Isolation, find_isolation
from supervisor.bisect.job import Job
from supervisor.bisect.reports import MOST_RUNS, Conclusion, Place, Progress
from supervisor.bisect.search import without_running
from supervisor.errors import SupervisorError
from supervisor.service.client import Client
from supervisor.text import count, duration, plain
from supervisor.ui.base import BaseApp
from supervisor.ui.lines import Line, chop, keep_end, rule, text_line, verbatim, wrapped
from supervisor.ui.live.link import EngineLink, in_background
from supervisor.ui.page import Page
from supervisor.workspace.results import CommandResult, Preview

Next = Literal["revert", "tell"]
_RESULTS = {
    "found": ("✓ found", "pass"),
    "step-only": ("◐ step only", "warn"),
    "never-passed": ("○ never passed", "muted"),
    "flaky": ("? flaky", "warn"),
    "cannot-reproduce": ("? cannot reproduce", "warn"),
}


async def find_breaking_edit(
    app: BaseApp,
    link: EngineLink,
    restore: Callable[[Callable[[Client], Preview]], Awaitable[bool]],
    hand_over: Callable[[CommandResult, str], None],
) -> None:
    session = link.session
    case = await link.ask(lambda client: client.bisect_case(session))
    isolation = await in_background(find_isolation) if case.starts else "fence"
    screen = BisectScreen(case, isolation, without_running(case))

    def preview(client: Client) -> Preview:
        assert screen.conclusion
        ids = tuple(hunk.id for hunk in screen.conclusion.hunks)
        return client.preview_revert(ids, screen.conclusion.since, session, answers=True)

    while (chosen := await app.push_screen_wait(screen)) and screen.conclusion:
        if chosen == "tell":
            line = wording.for_the_agent(case, screen.conclusion)
            hand_over(await link.ask(lambda client: client.answer("tell", line, session)), "The finding")  # noqa: B023
            return
        try:
            if await restore(preview):
                return
        except SupervisorError as error:
            app.say(str(error), "error")
        screen = BisectScreen(case, isolation, screen.conclusion)  # the answer took minutes, so it stays


class BisectScreen(Page[Next]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "start", "run it", id="confirm"),
        Binding("r", "dismiss('revert')", "revert", tooltip="Revert the hunks that were found", id="revert-found"),
        Binding("t", "dismiss('tell')", "tell the agent", id="tell"),
    ]

    def __init__(self, case: Case, isolation: Isolation, conclusion: Conclusion | None) -> None:
        super().__init__("Find the breaking edit", self._build)
        self._case, self._isolation, self.conclusion = case, isolation, conclusion
        self._commands = wording.commands(case)
        self._job: Job | None = None
        self._progress: list[Progress] = []  # the search's thread appends to it
        self._began, self._trouble = 0.0, ""

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "dismiss":
            found = self.conclusion
            return bool(found and (found.hunks if "revert" in parameters else wording.for_the_agent(self._case, found)))
        return action != "start" or not (self._began or self.conclusion)

    def action_start(self) -> None:
        self._began = time.monotonic()
        self.refresh_bindings()
        self._search()

    def on_unmount(self) -> None:
        if self._job:
            self._job.cancel()

    @work
    async def _search(self) -> None:
        timer = self.set_interval(0.2, self.body.show)
        try:
            self._job = job = Job(self._case, self._isolation)
            self.conclusion = await in_background(lambda: job.wait(self._progress.append))
        except SupervisorError as error:
            self._trouble = str(error)
        timer.stop()
        self.body.show()
        self.refresh_bindings()

    def _build(self, width: int) -> Sequence[Line]:
        lines = wrapped(f"✗ {wording.failing(self._case, self.conclusion)}", width, "fail")
        gap = [Line()] if self.app.size.height >= 20 else []
        if self._trouble:
            return [*lines, *gap, *wrapped(self._trouble, width, "warn")]
        if self.conclusion:
            return [*lines, *gap, *_concluded(self.conclusion, width, gap)]
        if self._began:
            return [*lines, *gap, *self._under_way(width, gap)]
        parts = [[*wrapped(why, width, "muted"), *verbatim(f"$ {line}", width, "bold")] for why, line in self._commands]
        # In a small pane, the warning must not be what is scrolled away.
        parts.insert(len(parts) if gap else 1, wrapped(wording.warning(self._isolation), width, "warn"))
        parts.append(wrapped("Your own files stay as they are.", width, "muted"))
        return [*lines, *(line for part in parts for line in (*gap, *part))]

    def _under_way(self, width: int, gap: list[Line]) -> list[Line]:
        reports = self._progress[:] or [Progress("Starting")]
        now, spent = reports[-1], duration(time.monotonic() - self._began)
        lines = [rule(f"run {now.runs} of at most {MOST_RUNS}", [(f"{spent}; esc stops", "accent")])]
        if now.step:
            lines += [*wrapped(wording.began(now.step), width, "bold"), *gap]
        for report in reports[-max(self.body.size.height - len(lines) - 3, 1) :]:
            mark, style = ("●", "accent") if report is now else ("·", "muted")
            lines.append(text_line(f" {mark} {report.doing}", style))
        return lines


def _concluded(conclusion: Conclusion, width: int, gap: list[Line]) -> list[Line]:
    word, tone = _RESULTS[conclusion.result]
    runs = [(count(conclusion.runs, "run") + " ", "muted")] if conclusion.runs else []
    lines = [Line([(f" {word}", f"{tone} bold")], runs), *wrapped(conclusion.why, width)]
    if conclusion.suspects:
        lines += wrapped("The best so far, not confirmed:", width, "muted")
    for hunk in conclusion.hunks or conclusion.suspects:
        lines += [*gap, *_hunk(hunk, width)]
    if conclusion.step:
        lines += [*gap, *wrapped(wording.began(conclusion.step), width, "muted")]
    return [*lines, *gap, *verbatim(conclusion.output, width, "muted")] if conclusion.output else lines


def _hunk(hunk: Place, width: int) -> list[Line]:
    lines = [rule(keep_end(wording.place(hunk), width - 17), [(hunk.id, "muted")])]
    for change in hunk.changes:
        tone = {"+": "pass", "-": "fail"}.get(change[0], "muted")
        for number, piece in enumerate(chop(plain(change[1:]).expandtabs(4), width - 4)):
            lines.append(text_line(f" {' ' if number else change[0]} {piece}", tone))
    return lines
