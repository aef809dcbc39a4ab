"""The one writer: folds events, appends them to the journal, and keeps the .kiro files in step."""

import os
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from msgspec.structs import replace

from supervisor.agents.table import BOOKKEEPING_TOOLS
from supervisor.errors import Refused
from supervisor.events import AnyEvent, CallFinished, Checkpointed
from supervisor.outgoing import shareable
from supervisor.places import Places
from supervisor.records import kiro
from supervisor.records.journal import Journal
from supervisor.rules import activity
from supervisor.rules.queries import checkpoint_at
from supervisor.rules.reducer import apply
from supervisor.rules.state import Checkpoint, Emitted, LogEntry, State
from supervisor.tree.disk import stamp_at
from supervisor.workspace.hiding import hide_from_git
from supervisor.workspace.state_cache import Folded, StateCache

MAX_ROWS = 2000
REMOVAL = 30.0  # seconds that it may take to remove a worktree
Listener = Callable[[AnyEvent, list[Emitted]], None]


def checkpoint_file(checkpoint: Checkpoint) -> str:
    return f"checkpoints/{kiro.folder_name(checkpoint.session)}/{checkpoint.id}.json"


def checkpoint_record(checkpoint: Checkpoint) -> dict[str, object]:
    gates = {kind: checkpoint.gates.get(kind, "unknown") for kind in ("lint", "type", "test", "build")}
    return {
        "id": checkpoint.id,
        "timestamp": kiro.iso(checkpoint.created),
        "session_id": checkpoint.session,
        "method": "shadow-git",
        "stash_ref": None,
        "branch": checkpoint.branch or None,
        "commit_before": checkpoint.commit or None,
        "files_changed": list(checkpoint.files_changed),
        "test_status": gates["test"],
        "quality_gate": gates,
        "marks": checkpoint.marks,
        "names": checkpoint.names,
        "skipped": list(checkpoint.skipped),
    }


class Recorder:
    def __init__(self, places: Places) -> None:
        self.journal = Journal(places)
        self.files = kiro.KiroFiles(places)
        self.listeners: list[Listener] = []
        self.problem = ""  # why the .kiro files are not up to date
        self.state = State()
        self.folding = threading.Lock()  # held while the state changes, for another thread that reads it
        self.loaded = False
        self.rows: deque[activity.Row] = deque(maxlen=MAX_ROWS)
        self._places = places
        self._hidden: int | None = None  # the stamp of the `.gitignore` that was found to hide our files
        self._missed_at = 0.0
        self._cache = StateCache(places)
        self._last_key, self._kept_serial = "", 0
        self._files: set[str] = set()  # one of these missing means that all may be

    def load(self) -> None:
        self.loaded = False
        kept = self._cache.load(self.journal)
        self.state, self._last_key = (kept.state, kept.key) if kept else (State(), "")
        self._kept_serial = self.state.serial
        self.rows.clear()
        self.rows.extend(kept.rows if kept else ())
        for event in self.journal.events(after=self.journal.seq_of(self._last_key)):
            self._fold(event)
        self.loaded = True

    def close(self, *, moved: bool = False) -> None:
        if self.loaded and not moved and self.state.serial > self._kept_serial:
            self._cache.save(Folded(self._last_key, self.state, list(self.rows)))
        self.journal.close()

    def record(self, *events: AnyEvent) -> None:
        """Record what happens here and now, as opposed to what a log says."""
        now = time.time()
        self.append([replace(event, key=event.key or uuid.uuid4().hex, at=event.at or now) for event in events])

    def append(self, events: Sequence[AnyEvent], positions: Mapping[str, bytes] = {}) -> None:
        """The events' keys must be new to the journal."""
        try:
            folded = [(event, self._fold(event)) for event in events]
            lines = [_spell(item) for _, emitted in folded for item in emitted if isinstance(item, LogEntry)]
            self.journal.append(events, lines, positions)
        except BaseException:
            # The state must never be ahead of the journal.
            self.load()
            raise
        self._copy_out(events, lines)
        for event, emitted in folded:
            for listener in self.listeners:
                listener(event, emitted)

    def save_document(self, session: str, kind: str, text: str) -> tuple[str, str]:
        path = f"sessions/{kiro.folder_name(session)}/{kind}-{len(self.journal.documents()):03}.md"
        text = shareable(text)
        self.journal.save_document(path, text)
        self.repair(thorough=not self._files)
        self._try(lambda: self.files.write(path, text))
        return text, f".kiro/refactor/{path}"

    def repair(self, *, thorough: bool = False) -> None:
        """Write again whatever is missing, as after `git clean -fdx` or a crash."""
        if thorough or (not self._whole() and not self._may_be_going()):
            self.problem, self._missed_at = "", 0.0
            self._try(self._write_missing)

    def _may_be_going(self) -> bool:
        """`git worktree remove` fails if a file appears in the folder that it is emptying."""
        self._missed_at = self._missed_at or time.monotonic()
        root = self._places.root
        return self._places.name != "main" and (
            time.monotonic() - self._missed_at < REMOVAL or not os.path.exists(f"{root}/.git")
        )

    def _whole(self) -> bool:
        return self._hidden in (None, self._ignore_stamp()) and all(map(self.files.exists, self._files))

    def _ignore_stamp(self) -> int:
        return stamp_at(self.files.path(".gitignore"))

    def _fold(self, event: AnyEvent) -> list[Emitted]:
        with self.folding:
            emitted = apply(self.state, event)
        activity.add_to(self.rows, activity.rows(self.state, event, emitted, BOOKKEEPING_TOOLS))
        self._last_key = event.key
        return emitted

    def _copy_out(self, events: Sequence[AnyEvent], lines: list[tuple[str, str]]) -> None:
        trees = {event.tree for event in events if isinstance(event, Checkpointed | CallFinished)}
        checkpoints = [found for tree in trees if (found := checkpoint_at(self.state, tree))]
        if not lines and not checkpoints:
            return
        if self.problem or not self._files or not self._whole():
            self.repair(thorough=True)
            lines = []
        for file, name in kiro.LOGS.items():
            if own := [text for kind, text in lines if kind == file]:
                self._files.add(name)
                self._try(partial(self.files.append, name, own))
        for checkpoint in checkpoints:
            self._try(partial(self._write_checkpoint, checkpoint))

    def _write_missing(self) -> None:
        logs = {name: self.journal.lines(file) for file, name in kiro.LOGS.items()}
        if not (self.state.checkpoints or self.journal.documents() or any(logs.values())):
            return  # a look at the status leaves no folder behind
        self._files.add(".gitignore")
        self._hidden = None
        hide_from_git(self._places, self.files)
        self._hidden = self._ignore_stamp()
        for checkpoint in self.state.checkpoints.values():
            if not self.files.exists(checkpoint_file(checkpoint)):
                self._write_checkpoint(checkpoint)
        for path in self.journal.documents():
            if not self.files.exists(path):
                self.files.write(path, self.journal.document(path))
        for name, lines in logs.items():
            if lines:
                self._files.add(name)
                self._try(partial(self.files.append, name, lines, only_missing=True))

    def _write_checkpoint(self, checkpoint: Checkpoint) -> None:
        self.files.write_json(checkpoint_file(checkpoint), checkpoint_record(checkpoint))

    def _try(self, write: Callable[[], None]) -> None:
        try:
            if not self._places.only_read:
                write()
        except Refused as error:
            self.problem = str(error)


def _spell(line: LogEntry) -> tuple[str, str]:
    return line.file, kiro.log_line(line.file, line.text, line.at or time.time())
