"""The engine: one per working tree, used from one thread. What `status` does not need, it imports late."""

import contextvars
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from supervisor.agents.directory import LogDirectory
from supervisor.config import config_files, load_config
from supervisor.engine.breaches import Breaches
from supervisor.engine.questions import Questions
from supervisor.errors import BadInput, Refused
from supervisor.events import AnyEvent, Configured, Proposed, Ticked
from supervisor.ingest.duplicates import Duplicates, Repeatable
from supervisor.ingest.enrich import Enricher
from supervisor.ingest.follower import Follower
from supervisor.ingest.sightings import sightings
from supervisor.memory.learner import Learner
from supervisor.places import Places, identity_of
from supervisor.progress import progress
from supervisor.rules import budget, cost
from supervisor.rules.queries import focus, open_proposal
from supervisor.rules.state import Alert, State, Task
from supervisor.rules.view import View, view
from supervisor.workspace.check_pairing import CheckPairing
from supervisor.workspace.checkpointer import Checkpointer
from supervisor.workspace.discarded import Discards
from supervisor.workspace.retention import Retention
from supervisor.workspace.safeguard import Safeguard
from supervisor.workspace.workspace import Workspace

if TYPE_CHECKING:
    from supervisor.rules.standing import Standing
    from supervisor.workspace.frame import Frame
    from supervisor.workspace.frame_maker import FrameMaker
    from supervisor.workspace.inspector import Inspector
    from supervisor.workspace.rollback import Rollback

FIRST_EVENTS = 3
BACKLOG, LONG_HISTORY = 100_000, 1_000_000  # bytes
AUTO_EXECUTE = "auto_execute is set and has no effect: no file changes without your confirmation"


class Engine:
    """`resident` is false for a command that takes the lock, does one thing and leaves."""

    def __init__(
        self, places: Places, log: Path | None = None, directory: LogDirectory | None = None, *, resident: bool = True
    ) -> None:
        self.places, self.resident = places, resident
        self._config_stamp = self._stamp_config()
        config = load_config(Path(places.root))
        self.workspace = workspace = Workspace(places)
        self.checkpointer = Checkpointer(workspace)
        self.safeguard = Safeguard(workspace, self.checkpointer)
        self._discards = Discards(workspace, self.checkpointer, self.safeguard)
        self.retention = Retention(workspace, self.checkpointer)
        self._breaches = Breaches(workspace)
        self.duplicates = Duplicates()
        self.questions = Questions()
        self.enricher = Enricher(places.root, config)
        self.follower = Follower(places, log, self.workspace.journal.positions(), directory)
        self.pairing = CheckPairing(workspace, self.checkpointer, lambda: self.inspect(learn=False))
        self.learner = Learner(workspace)
        self.problems: dict[str, str] = {}
        self.ready = self.stopping = self.restoring = False
        self._config = config
        self._inspector: Inspector | None = None
        self._hints: set[str] = set()
        self._rescan = False
        self._first_scan: threading.Thread | None = None
        self._scanned, self._has_scanned = (0, 0), False
        self.scan_turn: AbstractContextManager[object] = nullcontext()  # many trees take their first snapshots in turn
        self.on_scanned: Callable[[], None] = lambda: None
        self.queued = True

    @property
    def state(self) -> State:
        return self.workspace.state

    @property
    def loaded(self) -> bool:
        return self.workspace.recorder.loaded

    @cached_property
    def rollback(self) -> "Rollback":
        from supervisor.workspace.rollback import Rollback

        return Rollback(self.workspace, self.checkpointer)

    @cached_property
    def _frames(self) -> "FrameMaker":
        from supervisor.workspace.frame_maker import FrameMaker

        return FrameMaker(self.workspace)

    def start(self) -> None:
        """Does just enough for a first frame with something in it."""
        self.workspace.recorder.load()
        self.enricher.folders.update(
            {name: session.cwd for name, session in self.state.sessions.items() if session.cwd}
        )
        self._apply_config()
        self.workspace.recorder.repair(thorough=True)
        if self.resident:
            self.follower.search()
            self._take(*self.follower.read(most=FIRST_EVENTS), live=False)

    def close(self) -> None:
        self.stopping = True
        if self._first_scan:
            self._first_scan.join()
        if self._inspector:
            self._inspector.close()
        moved = identity_of(self.places.root) != self.places.identity  # then its paths may be another project's
        if not moved:
            self.learner.close()
        self.workspace.recorder.close(moved=moved)

    def rewind(self) -> None:
        """After a batch could not be stored, read again from where the journal stands."""
        named, positions = self.follower.named, self.workspace.journal.positions()
        self.follower = Follower(self.places, named.path if named else None, positions, self.follower.directory)

    def touched(self, paths: set[str]) -> None:
        """The watcher's hints. None at all means that some may have been lost."""
        self._hints |= self.checkpointer.throttle.admit(paths)
        self._rescan |= not paths

    def read(self, *, search: bool = False) -> bool:
        """Take in one batch from the logs, and the tree's changes. Returns whether more is waiting."""
        progress()
        self._reload_config()
        self.scanning(0)
        self.follower.search(now=search)
        events, positions = self.follower.read()
        if 0 < (behind := self.follower.behind) < BACKLOG:
            # The rest tells whether the agent has written again since.
            more, further = self.follower.read()
            events, positions, behind = events + more, positions | further, self.follower.behind
        if events or positions:
            # A log that grew a little while it was read is still the present. A backlog is history.
            self._take(events, positions, live=behind < BACKLOG)
        if not behind and not self.ready and not self.scanning(0):
            self._begin()
        self._hints |= self.checkpointer.throttle.admit()
        self._rescan |= self.checkpointer.steps.behind and bool(self.workspace.current) and not behind
        if self.ready and (self._hints or self._rescan):
            hints, full, self._hints, self._rescan = self._hints, self._rescan, set(), False
            self.checkpointer.try_refresh(hints, full=full)
        if not behind:
            self.checkpointer.steps.settle()
            if self.workspace.current:
                self._discards.follow_stashes()
        return bool(behind)

    def take_from_hook(self, event: Repeatable, *, in_script: bool = False, late: bool = False) -> None:
        """For an event that `duplicates` has found to be new. After a `late` one, the agent has gone on."""
        self._record([event], {}, live=not late)
        self.duplicates.expect(event, in_script=in_script)

    def react(self) -> None:
        """Do what the state asks for. It is driven by the state alone, so a crash before it loses nothing."""
        if not self.ready or self.follower.behind:
            return
        self._breaches.tell()
        if budget.tick_due(self.state, time.time()):
            self.workspace.record(Ticked())
        for task in (focus(self.state), *self.state.tasks.values()):
            if (proposal := open_proposal(self.state, task)) and not proposal.offered:
                self._offer(task, proposal.alert)
        if self.state.stabilization and not self.state.stabilization.base and not self.state.checkpoint_failure:
            self.checkpointer.try_checkpoint(self.checkpointer.try_refresh(), "proposal", "stabilization")
        self.workspace.recorder.repair()

    def probe(self, *, fresh: bool = False) -> bool:
        """Asks the agents' own files what their logs do not tell. Returns whether there was news."""
        if not (news := sightings(self.state, self.places.root, fresh=fresh)) or self.follower.behind:
            return False
        self.workspace.record(*news)
        return True

    def inspect(self, *, learn: bool = True, wait: bool = True) -> None:
        """Without `wait`, a large analysis goes on in the background; a command that leaves at once skips it."""
        from supervisor.workspace.inspector import Inspector

        self._inspector = self._inspector or Inspector(self.workspace)
        try:
            if self.ready:
                self._inspector.run(wait=wait, small_only=not (wait or self.resident))
            if self.ready and learn:
                self.learner.run()
        except Refused as error:
            self.problems["analysis"] = str(error)
        else:
            self.problems.pop("analysis", None)

    def tend_store(self) -> None:
        try:
            if self.ready and self.workspace.current:
                self.retention.tend()
        except Refused as error:
            self.problems["pruning"] = str(error)
        else:
            self.problems.pop("pruning", None)

    def catch_up(self, *, wait: bool = True) -> None:
        """Read to the end of the logs, so that an answer takes in all that has happened."""
        while wait and self.scanning():
            if self.queued:
                progress()
        while self.read(search=True):
            pass
        self.probe(fresh=True)
        self.react()

    def scanning(self, wait: float = 0.05) -> bool:
        """Whether the first snapshot is still being taken. It has a thread, so that the logs are read meanwhile."""
        if self._first_scan is None and self.resident and self.places.in_git:
            scan = contextvars.copy_context().run  # so that its progress counts as the engine's
            self._first_scan = threading.Thread(target=scan, args=(self._scan,), name="first-scan", daemon=True)
            self._first_scan.start()
        if self._first_scan:
            self._first_scan.join(wait)
        return bool(self._first_scan and self._first_scan.is_alive() and not self._has_scanned)

    def view(self, session: str = "") -> View:
        return view(self.state, session)

    def warnings(self) -> list[str]:
        auto_execute = AUTO_EXECUTE if self.state.config.rollback_guard.auto_execute else ""
        found = [
            *self.problems.values(),
            *self.follower.problems.values(),
            self.workspace.recorder.problem,
            auto_execute,
            *cost.warnings(self.state),
        ]
        return [warning for warning in (*found, self._breaches.warning, self.retention.announcement) if warning]

    def version(self) -> object:
        """Differs whenever the frame would."""
        tree = self.workspace.current, self.workspace.interrupted
        return (
            self.state.serial,
            tree,
            self.ready,
            bool(self.follower.behind),
            self.questions.open,
            self._progress(),
            self.warnings(),
        )

    def frame(self, session: str = "") -> "Frame":
        return replace(
            self._frames.frame(session),
            ready=self.ready,
            catching_up=0 < self.follower.behind <= LONG_HISTORY,
            progress=self._progress(),
            waiting=() if self.state.sessions or not self.ready else tuple(self.follower.places()),
            problems=tuple(self.warnings()),
            questions=self.questions.open,
            board=self.board(),
        )

    def board(self) -> "tuple[Standing, ...]":
        return self._frames.board(self.questions.open)

    def _take(self, events: list[AnyEvent], positions: dict[str, bytes], *, live: bool) -> None:
        unseen = self.workspace.journal.unseen(events)
        self._record(self.duplicates.from_logs(self.state, unseen, live=live or self.ready), positions, live=live)

    def _record(self, events: list[AnyEvent], positions: dict[str, bytes], *, live: bool) -> None:
        events = self.enricher.take(events)
        if live and self.ready and self.workspace.current:
            self.pairing.record_live(events, positions, self.follower.written_at() or time.time(), self._hints)
        else:
            self.pairing.record_history(events, positions)

    def _scan(self) -> None:
        def on_count(done: int, total: int) -> None:
            self._scanned = done, total
            if self.stopping:
                raise Refused("stopped")

        with self.scan_turn, suppress(Refused):  # the next snapshot meets the same cause, and reports it
            self.queued = False
            if not self.stopping:
                self.checkpointer.open(on_count)
        self._has_scanned = True
        self.on_scanned()

    def _begin(self) -> None:
        self.ready = True
        if self.resident:
            self.checkpointer.try_checkpoint(
                self.checkpointer.try_refresh(), "start", "init" if not self.state.checkpoints else "start"
            )

    def _offer(self, task: Task, alert: Alert) -> None:
        from supervisor.workspace import documents

        workspace, note = self.workspace, ""
        self.checkpointer.try_checkpoint(self.checkpointer.try_refresh(), "proposal", "before-proposal")
        try:
            note = workspace.save_document(task, "handoff", documents.hand_off(workspace, task, alert))[1]
            if alert.kind.halts == "task":
                workspace.save_document(task, "failure-report", documents.failure_report(workspace, task, alert.reason))
        except Refused as error:
            self.checkpointer.failed(error)
        workspace.record(Proposed(session=task.session, alert=alert.key, note=note))

    def _progress(self) -> str:
        if (behind := self.follower.behind) > LONG_HISTORY:
            return f"Reading history: {behind / 1e6:,.0f} MB to go"
        if self.ready or not self.places.in_git:
            return ""
        done, total = self._scanned
        return f"First checkpoint: {done:,} of {total:,} files" if total else "First checkpoint…"

    def _stamp_config(self) -> list[tuple[int, int] | None]:
        stamps: list[tuple[int, int] | None] = []
        for path in config_files(Path(self.places.root)):
            try:
                info = path.lstat()
                stamps.append((info.st_ctime_ns, info.st_size))
            except OSError:
                stamps.append(None)
        return stamps

    def _reload_config(self) -> None:
        if (stamp := self._stamp_config()) == self._config_stamp:
            return
        self._config_stamp = stamp
        try:
            self._config = load_config(Path(self.places.root))
        except BadInput as error:
            self.problems["config"] = f"{error}. The settings from before still hold."
        else:
            self.problems.pop("config", None)
            self._apply_config()

    def _apply_config(self) -> None:
        self.enricher.configure(self._config)
        if self._config != self.state.config:
            self.workspace.record(Configured(config=self._config))
