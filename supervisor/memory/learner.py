"""Learns each fix from evidence, and recalls it when the error returns."""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

from supervisor.crash import crashed
from supervisor.errors import Busy, SupervisorError
from supervisor.events import AnyEvent, CallFinished, Check, Marked, Noticed, Prompted
from supervisor.memory.learn_from_check import Lesson
from supervisor.memory.sightings import Sighting, Sightings
from supervisor.memory.store import Memory
from supervisor.rules.queries import open_tracks, task_of
from supervisor.rules.reducer import apply
from supervisor.rules.state import Emitted, State, Verdict
from supervisor.text import one_line
from supervisor.workspace.workspace import Workspace

if TYPE_CHECKING:
    from supervisor.memory.change_warnings import ChangeWarnings

SLICE = 0.04  # seconds of one step that learning may take; the rest waits for the next
CLOSING = 2.0
PAGE = 200
MAX_RECALLED = 3
Judged = tuple[CallFinished, list[Verdict]]


class Learner:
    """Each lesson is stored together with its place in the journal, so a kill loses none and repeats none."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._memory = Memory(workspace.places)
        self._sightings = Sightings(self._memory)
        self._sightings.wait_at_most(SLICE)
        self._start = self._workspace.journal.last_seq()
        self._missed: Iterator[list[Judged]] | None = self._replay()
        self._earlier: deque[Judged] = deque()  # from before this start
        self._waiting: deque[Judged] = deque()
        self._version = -1
        workspace.recorder.listeners.append(self._listen)

    @cached_property
    def _warnings(self) -> "ChangeWarnings":
        from supervisor.memory.change_warnings import ChangeWarnings

        return ChangeWarnings(self._workspace, self._memory)

    @property
    def behind(self) -> bool:
        return bool(self._missed or self._earlier or self._waiting)

    def run(self) -> None:
        """Called once the pane has been drawn. What another writer holds up is left for the next call."""
        with suppress(Busy):
            self._learn(time.monotonic() + SLICE)
            if not self.behind and self._warnings.is_due():
                with self._contained():
                    self._notify(self._warnings.look())
                self._warnings.done()
            if (version := self._sightings.version()) != self._version:
                news = self._sightings.news()
                self._notify([Noticed(key=f"news:{at!r}", rule="memory", text=text) for at, text in news])
                self._version = version

    def close(self) -> None:
        """What there is no time for, the next start finds in the journal."""
        with suppress(SupervisorError), self._memory:
            self._sightings.wait_at_most(CLOSING)
            self._learn(time.monotonic() + CLOSING)
            if not self.behind and (seq := self._workspace.journal.last_seq()) != self._sightings.position()[0]:
                self._sightings.learned(seq)

    def _listen(self, event: AnyEvent, emitted: list[Emitted]) -> None:
        self._waiting += _judged(self._workspace.state, event, emitted)

    def _learn(self, deadline: float) -> None:
        while self.behind:
            if self._missed and not self._earlier:
                self._read_missed(self._missed)
            if queue := self._earlier or (None if self._missed else self._waiting):
                call, verdicts = queue[0]
                seen: list[Sighting] = []
                with self._contained():
                    seen = Lesson(self._workspace, self._memory, call).learn(verdicts)
                queue.popleft()
                self._notify(self._recalled(call, seen))
            if time.monotonic() > deadline:
                return

    @contextmanager
    def _contained(self) -> Iterator[None]:
        """A bug here would come back at every start, and must not take the counting and the rollback with it."""
        try:
            yield
        except SupervisorError:
            raise
        except Exception as error:
            self._workspace.record(
                Noticed(rule="memory", text=one_line(f"The error memory skipped a step: {crashed(error)}"))
            )

    def _read_missed(self, missed: Iterator[list[Judged]]) -> None:
        try:
            self._earlier += next(missed)
        except StopIteration:
            self._missed = None
        except SupervisorError:
            self._missed = self._replay()
            raise

    def _replay(self) -> Iterator[list[Judged]]:
        """After a kill, the checks that are in the journal and were never learned from, a page at a time."""
        learned = self._sightings.position()[0]
        for page in self._pages(learned):
            if any(_may_teach(event) for _, event in page):
                break
            if len(page) == PAGE:
                yield []
        else:
            return
        # Verdicts are not stored: they come from folding the journal.
        state = State()
        for page in self._pages(0):
            folded = [(seq, _judged(state, event, apply(state, event))) for seq, event in page]
            yield [call for seq, judged in folded if seq > learned for call in judged]

    def _pages(self, after: int) -> Iterator[list[tuple[int, AnyEvent]]]:
        while after < self._start:
            events = list(islice(self._workspace.journal.events(after), PAGE))
            page = [
                (seq, event) for event in events if (seq := self._workspace.journal.seq_of(event.key)) <= self._start
            ]
            after = page[-1][0] if page else self._start
            yield page

    def _recalled(self, call: CallFinished, seen: list[Sighting]) -> list[Noticed]:
        """Only of what is failing now. The first failure comes last: a newer message to the agent replaces an older."""
        task = task_of(self._workspace.state, call.session)
        failing = {track.failure.id for track in open_tracks(task)}
        known = [sighting for sighting in seen if sighting.recalled and sighting.failure.id in failing]
        return [
            Noticed(
                key=f"recall:{task.id}:{sighting.session}:{sighting.pattern}:{sighting.first.seq}",
                session=call.session,
                rule="recall",
                text=sighting.recalled,
                failure=sighting.failure.id,
                for_agent=not sighting.similar,
            )
            for sighting in reversed(known[:MAX_RECALLED])
        ]

    def _notify(self, notices: Sequence[Noticed]) -> None:
        if unseen := self._workspace.journal.unseen(notices):
            self._workspace.record(*unseen)


def _judged(state: State, event: AnyEvent, emitted: list[Emitted]) -> list[Judged]:
    verdicts = [item for item in emitted if isinstance(item, Verdict) and item.check.outcome in ("pass", "fail")]
    if not verdicts or not state.config.rollback_guard.error_tracking:
        return []
    if isinstance(event, CallFinished):
        return [(event, verdicts)]
    # The person's word stands in for a call. With no problem open, it has nothing to teach.
    word = CallFinished(key=event.key, at=event.at, session=event.session, call_id="", tool="", tree=verdicts[0].tree)
    return [(word, verdicts)] if verdicts[0].check.scope.names else []


def _may_teach(event: AnyEvent) -> bool:
    checks = isinstance(event, CallFinished) and any(isinstance(deed, Check) for deed in event.deeds)
    return checks or isinstance(event, Marked | Prompted)
