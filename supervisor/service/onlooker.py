"""The client for when the engine is frozen or out of reach, or `.git` is read-only. It only reads."""

import os
from contextlib import closing, suppress
from pathlib import Path

from msgspec.structs import replace

from supervisor.agents.directory import LogDirectory
from supervisor.config import load_config
from supervisor.engine.status_json import status_record, worktree_records
from supervisor.engine.tests_item import tests_item
from supervisor.errors import Refused
from supervisor.events import Configured, TreeChanged
from supervisor.ingest.duplicates import Duplicates
from supervisor.ingest.enrich import Enricher
from supervisor.ingest.follower import Follower
from supervisor.ingest.sightings import sightings
from supervisor.outgoing import shareable_json
from supervisor.places import Places, branch_of, project_name
from supervisor.records.journal import Journal
from supervisor.rules import cost
from supervisor.rules.reducer import apply
from supervisor.rules.standing import is_present, standing_of
from supervisor.rules.state import State
from supervisor.rules.view import gate_words, view
from supervisor.service.client import Client
from supervisor.tree.store import Store
from supervisor.workspace.lock import is_held
from supervisor.workspace.state_cache import StateCache


class OnlookerClient(Client):
    def __init__(self, places: Places, why: str) -> None:
        super().__init__(places)
        self._why = why

    def _send(self, command: str, /, **arguments: object) -> object:
        if command not in ("status", "sessions", "tests_item"):
            raise Refused(self._why)
        places, state = self.places, _state_of(self.places)
        if command == "tests_item":
            return tests_item(state)
        for event in sightings(state, places.root, fresh=True):
            apply(state, event)
        if command == "sessions":
            present = (session for session in state.sessions.values() if is_present(state, session))
            where = {"root": places.root, "project": project_name(places), "branch": branch_of(places)}
            return tuple(replace(standing_of(state, session, gate_words(state)), **where) for session in present)
        directory = LogDirectory(os.environ, places.root)
        directory.search()
        extras = {
            "worktrees": worktree_records(directory, places),
            "running": is_held(places.lock),
            "checkpoints": places.in_git,
            "interrupted": places.in_git and Store(places).interrupted() is not None,
            "warnings": [f"Read from the journal and the logs: {self._why}", *cost.warnings(state)],
        }
        return shareable_json(status_record(view(state)) | extras)


def _state_of(places: Places) -> State:
    state = State()
    if os.path.exists(places.database):
        with closing(Journal(places, read_only=True)) as journal, journal.as_of_now():
            cached = StateCache(places).load(journal)
            state = cached.state if cached else state
            for event in journal.events(after=journal.seq_of(cached.key) if cached else 0):
                apply(state, event)
            _read_logs(places, state, journal)
    else:
        _read_logs(places, state, None)
    if places.in_git and state.gates and state.tree:
        with suppress(Refused):
            apply(state, TreeChanged(tree=Store(places).tree_now()))  # a gate is stale once the files differ
    return state


def _read_logs(places: Places, state: State, journal: Journal | None) -> None:
    """From where the journal stands in each."""
    config = load_config(Path(places.root))
    apply(state, Configured(config=config))
    follower = Follower(places, None, journal.positions() if journal else {})
    enricher, seen, more = Enricher(places.root, config), set[str](), True
    enricher.folders.update({name: session.cwd for name, session in state.sessions.items() if session.cwd})
    follower.search(now=True)
    while more:
        fresh = {event.key: event for event in follower.read()[0] if event.key not in seen}
        unseen = journal.unseen(fresh.values()) if journal else fresh.values()
        for event in enricher.take(Duplicates().from_logs(state, unseen, live=False)):
            apply(state, event)
        seen |= fresh.keys()
        more = bool(follower.behind)
