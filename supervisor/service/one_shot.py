"""The client for a command that finds no engine: it is the engine for a moment, on the caller's thread."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from supervisor.agents.directory import LogDirectory
from supervisor.config import config_files
from supervisor.engine.commands import Commands
from supervisor.engine.engine import Engine
from supervisor.ingest import sightings
from supervisor.places import Places
from supervisor.rules.queries import open_tracks
from supervisor.rules.state import State
from supervisor.service import status_cache
from supervisor.service.client import Client


class OneShotClient(Client):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine.places)
        self._engine, self._commands = engine, Commands(engine)
        self.has_acted = False

    def _send(self, command: str, /, **arguments: object) -> object:
        self.has_acted |= command not in ("status", "sessions")
        if command != "status":
            status_cache.forget(self.places)
            return getattr(self._commands, command)(**arguments)
        # Stamped before the logs are read, so that what arrives meanwhile spoils the copy.
        follower = self._engine.follower
        follower.search(now=True)
        watched = [*follower.folders(), *(log.path for log in follower.logs), *config_files(Path(self.places.root))]
        sources = status_cache.stamps(map(str, watched))
        status = self._commands.status()
        sources |= status_cache.stamps(sightings.sources(self._engine.state, self.places.root))
        status_cache.save(self.places, status, sources)
        return status


@contextmanager
def one_shot(places: Places, directory: LogDirectory | None = None) -> Iterator[Client]:
    """The caller holds the tree's lock."""
    status_cache.forget(places)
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
