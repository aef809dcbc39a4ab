"""From what a log says to what the rules need: checks, effects, findings, batch markers and cost."""

import posixpath
import zlib
from collections.abc import Iterable
from functools import lru_cache
from typing import TypeVar

from msgspec.structs import replace

from supervisor import checks
from supervisor.agents.table import HOME_FOLDERS, TEST_TOOLS
from supervisor.bounded import remember
from supervisor.config import Config, price_for
from supervisor.events import (
    PERSON_SHELL,
    AnyEvent,
    BatchMarked,
    Call,
    CallFinished,
    CallStarted,
    Deed,
    Edit,
    Effect,
    Finding,
    Said,
    SessionStarted,
    Totalled,
    Used,
)
from supervisor.ingest import prices
from supervisor.ingest.writes import Writes
from supervisor.lazy_regex import lazy
from supervisor.rules.steady import steady
from supervisor.text import head_and_tail

C = TypeVar("C", bound=Call)
WRITES = ("write", "revert", "stash", "unstash", "add-dependency")
_BATCH = lazy(r"REFACTOR_BATCH_([\w.-]{1,80}?)_COMPLETE\b")
_PRINTS = lazy(r"\b(?:echo|printf|print)\b")
_TEMPORARY = ("/tmp/", "/var/folders/")


def writes(deeds: Iterable[Deed]) -> bool:
    return any(isinstance(deed, Effect) and deed.kind in WRITES for deed in deeds)


def inside(path: str, root: str) -> bool:
    return path == root or path.startswith(root.rstrip("/") + "/")


class Enricher:
    """`root` is the working tree, if there is one. A session from elsewhere is judged from its own folder."""

    def __init__(self, root: str, config: Config, *, priced: bool = True) -> None:
        self.root, self.priced = root, priced
        self.configure(config)
        self.folders: dict[str, str] = {}  # by session, where it started
        self._writes = Writes()

    def configure(self, config: Config) -> None:
        self.configured, self._prices = config.checks.commands(), config.prices

    def take(self, events: Iterable[AnyEvent]) -> list[AnyEvent]:
        taken: list[AnyEvent] = []
        for event in events:
            spoken = ""
            if type(event) is CallStarted:
                event = self.started(event)
            elif type(event) is CallFinished:
                event = self._finished(event)
                spoken = event.output if _says_marker(event) else ""
            elif type(event) is Said:
                spoken = event.text
            elif type(event) is Used:
                event = prices.priced(event, self._prices) if self.priced else event
            elif isinstance(event, Totalled) and any(price_for(model, self._prices) for model in event.models):
                event = replace(event, cost_known=False)
            elif isinstance(event, SessionStarted) and event.cwd and event.session not in self.folders:
                remember(self.folders, event.session, event.cwd, 200)
            marker = _BATCH.search(spoken) if "REFACTOR_BATCH_" in spoken else None
            if marker:
                # Before its call's result, so that `echo MARKER && pytest` counts that check.
                taken.append(BatchMarked(key=f"batch:{event.key}", at=event.at, session=event.session, name=marker[1]))
            taken.append(event)
        return taken

    def started(self, call: CallStarted) -> CallStarted:
        call, root = self._located(call)
        if call.action == "shell":
            return replace(call, deeds=checks.plan(call.command, call.cwd, root, self.configured))
        return replace(call, deeds=self._file_deeds(call, root))

    def _finished(self, call: CallFinished) -> CallFinished:
        call, root = self._located(call)
        if call.status == "denied":
            return call
        deeds: tuple[Deed, ...] = ()
        if call.action == "shell":
            configured = {**self.configured, "test": call.command} if call.tool in TEST_TOOLS else self.configured
            code = None if call.status == "interrupted" else call.exit_code
            deeds = checks.judge(call.command, call.cwd, root, configured, call.output, code, call.cut)
        elif call.status == "ok":
            deeds = self._file_deeds(call, root)
        by_person = call.by_person or call.tool == PERSON_SHELL
        call = replace(call, deeds=self._writes.described(call, deeds), by_person=by_person)
        if call.edits:
            edits = tuple([replace(edit, path=_relative(edit.path, call.cwd, root)) for edit in call.edits])
            call = replace(call, edits=edits, findings=tuple([item for edit in edits for item in _findings(edit)]))
        return _diagnosed(call) if call.failed() else call

    def _located(self, call: C) -> tuple[C, str]:
        folder = self.folders.get(call.session) or call.cwd or self.root or "/"
        root = self.root if self.root and any(inside(path, self.root) for path in (folder, *call.paths)) else folder
        cwd = call.cwd or folder
        if call.paths or not call.cwd:
            call = replace(call, cwd=cwd, paths=tuple([_relative(path, cwd, root) for path in call.paths]))
        return call, root

    def _file_deeds(self, call: Call, root: str) -> tuple[Deed, ...]:
        if call.action not in ("edit", "read"):
            return ()
        # Without a tree we only know where the session started, and the project may reach above that.
        guessed = root != self.root
        paths = tuple([path for path in call.paths if path[:1] != "/" or (guessed and not _is_scratch(path))])
        if call.paths and not paths:
            return ()
        return (Effect("write" if call.action == "edit" else "read", paths=paths),)


def _diagnosed(call: CallFinished) -> CallFinished:
    error, environmental = checks.diagnose(call.output) if call.status == "error" else ("", False)
    if outcomes := {check.outcome for check in call.checks()}:
        environmental = outcomes == {"blocked"}
    return replace(call, error=error, environmental=environmental, output_digest=_digest(call.output))


def _findings(edit: Edit) -> list[Finding]:
    from supervisor.analysis.edits import context_of, inspect_edit

    found = inspect_edit(edit)
    return found + context_of(edit, found)


def _digest(output: str) -> str:
    """Parallel jobs print in any order."""
    lines = sorted(steady(head_and_tail(output, 20_000)).splitlines())
    return f"{zlib.crc32(''.join(lines).encode(errors='replace')):x}"


def _is_scratch(path: str) -> bool:
    own = (*HOME_FOLDERS, ".cache", ".config")
    return path.removeprefix("/private").startswith(_TEMPORARY) or any(f"/{folder}/" in path for folder in own)


def _says_marker(call: CallFinished) -> bool:
    """A marker in a file that the agent reads or searches is not one that it prints."""
    return call.action == "shell" and "REFACTOR_BATCH_" in call.output and bool(_PRINTS.search(call.command))


@lru_cache(maxsize=512)
def _relative(path: str, cwd: str, root: str) -> str:
    path = posixpath.normpath(posixpath.join(cwd, path))
    return path[len(root.rstrip("/")) + 1 :] or "." if inside(path, root) else path
