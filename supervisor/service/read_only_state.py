"""A tree's state, from its journal and its logs, for whoever may not or cannot run its engine. It only reads."""

import os
from contextlib import ExitStack, closing
from pathlib import Path

from msgspec.structs import replace

from supervisor.agents.directory import LogDirectory
from supervisor.config import load_config
from supervisor.events import Configured
from supervisor.ingest.duplicates import Duplicates
from supervisor.ingest.enrich import Enricher
from supervisor.ingest.follower import Follower
from supervisor.ingest.sightings import sightings
from supervisor.places import Places, branch_of, project_name
from supervisor.records.journal import Journal
from supervisor.rules.reducer import apply
from supervisor.rules.standing import Standing, is_present, standing_of
from supervisor.rules.state import State
from supervisor.rules.view import gate_words
from supervisor.workspace.state_cache import StateCache

GLANCE = 100  # events


def state_of(places: Places, directory: LogDirectory, log: Path | None = None, *, glance: bool = False) -> State:
    """A `glance` reads only the first of what the journal lacks, and prices nothing."""
    state, positions = State(), dict[str, bytes]()
    with ExitStack() as opened:
        journal = None
        if os.path.exists(places.database):
            journal = opened.enter_context(closing(Journal(places, read_only=True)))
            opened.enter_context(journal.as_of_now())
            cached, positions = StateCache(places).load(journal), journal.positions()
            state = cached.state if cached else state
            for event in journal.events(after=journal.seq_of(cached.key) if cached else 0):
                apply(state, event)
        follower = Follower(places, log, positions, directory)
        _read_logs(state, follower, journal, places, glance)
    for event in () if follower.behind else sightings(state, places.root, fresh=False):
        apply(state, event)
    return state


def board_of(state: State, places: Places) -> tuple[Standing, ...]:
    present = (session for session in state.sessions.values() if is_present(state, session))
    where = {"root": places.root, "project": project_name(places), "branch": branch_of(places)}
    return tuple(replace(standing_of(state, session, gate_words(state)), **where) for session in present)


def _read_logs(state: State, follower: Follower, journal: Journal | None, places: Places, glance: bool) -> None:
    config = load_config(Path(places.root))
    apply(state, Configured(config=config))
    enricher, seen, more = Enricher(places.root, config, priced=not glance), set[str](), True
    enricher.folders.update({name: session.cwd for name, session in state.sessions.items() if session.cwd})
    follower.search()
    while more:
        fresh = {event.key: event for event in follower.read(GLANCE if glance else None)[0] if event.key not in seen}
        unseen = journal.unseen(fresh.values()) if journal else fresh.values()
        for event in enricher.take(Duplicates().from_logs(state, unseen, live=False)):
            apply(state, event)
        seen |= fresh.keys()
        more = bool(follower.behind) and not glance
