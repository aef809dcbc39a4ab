"""Sessions as the journals of a repository's worktrees hold them, with what the person decided."""

import os
from collections.abc import Iterator
from contextlib import closing
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from supervisor.agents.companions import Companions
from supervisor.agents.source import Log
from supervisor.config import Config
from supervisor.errors import SupervisorError
from supervisor.events import AnyEvent, CallFinished, Configured, SessionStarted
from supervisor.ingest.enrich import writes
from supervisor.places import Places
from supervisor.records.journal import Journal
from supervisor.review.report import log_events
from supervisor.review.report_model import Review
from supervisor.review.reviewer import Reviewer
from supervisor.rules.reducer import apply
from supervisor.rules.state import State


class Stay(Struct):
    """A session's time in one worktree."""

    tree: str
    began: float = 0.0
    ended: float = 0.0
    log: str = ""


def with_evidence(journal: Journal) -> Iterator[AnyEvent]:
    """Its events, with the edits and the commits' output, which it keeps apart."""
    for event in journal.events():
        wanted = type(event) is CallFinished and (writes(event.deeds) or _commits(event))
        yield (journal.evidence(event.key) or event) if wanted else event


class Journals:
    """Of every worktree of a repository, removed ones too."""

    def __init__(self, places: Places) -> None:
        self.places = places

    @cached_property
    def stays(self) -> dict[str, list[Stay]]:
        """By session, in the order of time."""
        found: dict[str, dict[str, Stay]] = {}
        trees = os.path.dirname(self.places.own)
        if not os.path.exists(self.places.database) or not os.path.isdir(trees):
            return {}
        with closing(Journal(self.places, read_only=True)) as journal:
            for tree in sorted(os.listdir(trees)):
                for event in journal.of_tree(tree).events():
                    if event.session:
                        stay = found.setdefault(event.session, {}).setdefault(tree, Stay(tree))
                        stay.began, stay.ended = stay.began or event.at, max(stay.ended, event.at)
                        stay.log = stay.log or (event.log if type(event) is SessionStarted else "")
        return {session: sorted(stays.values(), key=lambda stay: stay.ended) for session, stays in found.items()}

    def report(
        self, session: str, name: str, log: Log | None, config: Config, companions: Companions | None = None
    ) -> Review:
        """What the log holds from before and after the supervised part is judged with that part."""
        reviewer, state, stays = Reviewer(name, session), State(), self.stays[session]
        with closing(Journal(self.places, read_only=True)) as journal, journal.as_of_now():
            journals = [journal.of_tree(stay.tree) for stay in stays]
            before, after = _unwatched(log, config, journals, session, companions) if log else ([], [])
            for number, own in enumerate(journals):
                if number:
                    reviewer.move_on()
                state = State()
                for event in with_evidence(own):
                    if before and event.session == session:
                        _fold(reviewer, state, before)
                        before = []
                    reviewer.see(state, event, apply(state, event))
        _fold(reviewer, state, after)
        return reviewer.review(state)


def _fold(reviewer: Reviewer, state: State, events: list[AnyEvent]) -> None:
    for event in events:
        if type(event) is CallFinished and writes(event.deeds):
            state.tree = ""  # nobody saw the files that this left
        reviewer.see(state, event, apply(state, event))


def _unwatched(
    log: Log, config: Config, journals: list[Journal], session: str, companions: Companions | None
) -> tuple[list[AnyEvent], list[AnyEvent]]:
    """The log's events from before the first one that a journal holds, and from after the last."""
    known = {_identity(event) for journal in journals for event in journal.events() if event.session == session}
    before: list[AnyEvent] | None = None
    since: list[AnyEvent] = []
    try:
        for event in log_events(log, config, priced=True, companions=companions):
            if isinstance(event, Configured) or (isinstance(event, SessionStarted) and event.key in known):
                continue
            if _identity(event) in known:
                before, since = since if before is None else before, []
            else:
                is_bulky = type(event) is CallFinished and not _commits(event)
                since.append(replace(event, output="") if is_bulky else event)
    except SupervisorError:
        pass  # the agent may have deleted its log
    return before or [], since


def _commits(call: CallFinished) -> bool:
    return any(deed.kind == "commit" for deed in call.deeds)


def _identity(event: AnyEvent) -> str:
    """A result that came through a hook has another key than the log's."""
    return f"result {event.call_id}" if type(event) is CallFinished else event.key
