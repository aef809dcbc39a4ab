"""The sessions there are to replay: those in the journal, and the logs that nobody watched."""

import os
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

from msgspec import Struct

from supervisor import agents
from supervisor.agents.source import Log
from supervisor.config import Config
from supervisor.errors import SupervisorError
from supervisor.events import AnyEvent, CallFinished, Prompted, Restored
from supervisor.places import Places
from supervisor.records.journal import Journal
from supervisor.review.replay import JournalPlayback, LogPlayback, Playback
from supervisor.review.report import log_events
from supervisor.rules.queries import task_of
from supervisor.rules.reducer import apply
from supervisor.rules.state import Emitted, State, Verdict
from supervisor.text import one_line


class SessionSummary(Struct):
    session: str
    agent: str = ""
    at: float = 0.0  # of its last activity
    log: Log | None = None  # None for a session in the journal
    prompt: str = ""  # the first
    strikes: int = 0
    outcome: str = ""  # empty until its log has been read

    def see(self, state: State, event: AnyEvent, emitted: list[Emitted]) -> None:
        if isinstance(event, Prompted):
            self.prompt = self.prompt or one_line(event.text)
        elif isinstance(event, Restored) and event.target:
            self.outcome = "rolled back"
        verdicts = [item for item in emitted if isinstance(item, Verdict)]
        self.strikes += any(verdict.struck for verdict in verdicts)
        if any(verdict.check.outcome in ("pass", "fail") and not verdict.back for verdict in verdicts):
            task = task_of(state, event.session)
            failing = any(track.open for track in task.tracks.values())
            self.outcome = "halted" if task.halted else "failing" if failing else "passed"


class Catalogue:
    """Of a tree, or of the given logs."""

    def __init__(self, config: Config, places: Places | None = None, logs: Iterable[Log] = ()) -> None:
        self.config, self.places, self._logs = config, places, list(logs)
        self.entries: list[SessionSummary] = []  # the latest first
        self.problem = ""
        self.listed = self.closed = False

    def list_sessions(self) -> None:
        entries, logs = list[SessionSummary](), self._logs
        if self.places:
            logs = [log for log in agents.Finder(Path(self.places.root), os.environ).find() if not log.subagent]
            try:
                if os.path.exists(self.places.database):
                    with closing(Journal(self.places, read_only=True)) as journal:
                        entries, positions = self._supervised(journal.events()), journal.positions()
                    logs = [log for log in logs if log.id not in positions or _went_on(log, positions[log.id])]
            except SupervisorError as error:
                self.problem = str(error)
        entries += [SessionSummary(log.session, log.agent, log.modified, log) for log in logs]
        self.entries, self.listed = sorted(entries, key=lambda entry: -entry.at), True

    def read_logs(self) -> Iterator[SessionSummary]:
        """Fills in the entries that have only a log, and yields each when it is done."""
        companions = agents.Companions()
        for entry in self.entries:
            if entry.log is None:
                continue
            state, read = State(), SessionSummary(entry.session, outcome="no check")
            try:
                for event in log_events(entry.log, self.config, priced=False, companions=companions):
                    if self.closed:
                        return
                    read.see(state, event, apply(state, event))
            except SupervisorError as error:
                read.prompt, read.outcome = error.cause, "unreadable"
            entry.prompt, entry.strikes, entry.outcome = read.prompt, read.strikes, read.outcome
            yield entry

    def named(self, name: str) -> list[SessionSummary]:
        """By id, or the start of one. The journal's record of a session comes before its log."""
        found = [entry for entry in self.entries if entry.session == name]
        found = found or [entry for entry in self.entries if entry.session.startswith(name)]
        supervised = {entry.session for entry in found if entry.log is None}
        return [entry for entry in found if entry.log is None or entry.session not in supervised]

    def open(self, entry: SessionSummary) -> Playback:
        if entry.log:
            return LogPlayback(entry.log, self.config)
        assert self.places
        return JournalPlayback(self.places, entry.session)

    def _supervised(self, events: Iterable[AnyEvent]) -> list[SessionSummary]:
        state, entries = State(), dict[str, SessionSummary]()
        for event in events:
            if self.closed:
                break
            emitted = apply(state, event)
            if session := state.sessions.get(event.session):
                if session.id not in entries:
                    entries[session.id] = SessionSummary(session.id, outcome="no check")
                entry = entries[session.id]
                entry.agent, entry.at = session.agent, session.at
                entry.see(state, event, emitted)
        return list(entries.values())


def _went_on(log: Log, position: bytes) -> bool:
    """Whether the agent did more after the journal stopped following it."""
    source = agents.open_log(log, position)
    try:
        while not any(isinstance(event, Prompted | CallFinished) for event in source.read()):
            if not source.behind:
                return False
    except SupervisorError:
        return False
    return True
