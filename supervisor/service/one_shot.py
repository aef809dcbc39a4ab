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
from supervisor.service import status_cache
from supervisor.service.client import Client


class OneShotClient(Client):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine.places)
        self._engine, self._commands = engine, Commands(engine)

    def _send(self, command: str, /, **arguments: object) -> object:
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
        yield OneShotClient(engine)
        engine.inspect(wait=False)
    finally:
        engine.close()
