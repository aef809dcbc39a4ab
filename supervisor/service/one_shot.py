"""The client for a command that finds no engine: it is the engine for a moment, on the caller's thread."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from supervisor.agents.directory import LogDirectory
from supervisor.config import config_files
from supervisor.engine.current_status import current_status
from supervisor.engine.engine import Engine
from supervisor.ingest import sightings
from supervisor.places import Places, first_line
from supervisor.rules.queries import open_tracks
from supervisor.rules.state import State
from supervisor.service import status_cache
from supervisor.service.client import Client


class OneShotClient(Client):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine.places)
        self._engine = engine
        self.has_acted = False

    def _send(self, command: str, /, **arguments: object) -> object:
        self.has_acted |= command not in ("status", "sessions")
        if command != "status":
            from supervisor.engine.commands import Commands

            status_cache.forget(self.places)
            return getattr(Commands(self._engine), command)(**arguments)
        # Stamped before the logs are read, so that what arrives meanwhile spoils the copy.
        follower = self._engine.follower
        follower.search(now=True)
        watched = [*follower.folders(), *(log.path for log in follower.logs), *config_files(Path(self.places.root))]
        sources = status_cache.stamps(map(str, watched))
        status = current_status(self._engine)
        sources |= status_cache.stamps(sightings.sources(self._engine.state, self.places.root))
        status_cache.save(self.places, status, sources)
        return status


@contextmanager
def one_shot(places: Places, directory: LogDirectory | None = None) -> Iterator[Client]:
    """The caller holds the tree's lock."""
    status_cache.forget(places)
    if first_line(places.owner) == places.identity:
        with suppress(OSError):
            os.unlink(places.address)  # of an engine that was killed: every later command would try it first
    engine = Engine(places, None, directory, resident=False)
    try:
        engine.start()
        before = _to_inspect(engine.state)
        yield (client := OneShotClient(engine))
        if client.has_acted or _to_inspect(engine.state) != before:
            engine.inspect(wait=False)
    finally:
        engine.close()


def _to_inspect(state: State) -> object:
    """What the analysis finds stays the same while this does."""
    failing = {number: [track.first_tree for track in open_tracks(task)] for number, task in state.tasks.items()}
    return state.tree, failing, state.stabilization and state.stabilization.base
