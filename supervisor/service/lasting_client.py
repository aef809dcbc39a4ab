"""The client for a long command. A live view that is open does the watching; if none is, or it closes, this does."""

from contextlib import suppress

from supervisor.errors import NotRunning
from supervisor.places import Places
from supervisor.service.host import Host
from supervisor.service.socket_client import SocketClient


class LastingClient(SocketClient):
    def __init__(self, places: Places, role: str) -> None:
        super().__init__(places)
        self._role = role
        self._host: Host | None = None

    def close(self) -> None:
        if self._host:
            self._host.stop()
            self._host = None

    def _send(self, command: str, /, **arguments: object) -> object:
        with suppress(NotRunning):
            return super()._send(command, **arguments)
        self.close()
        self._host = Host(self.places, role=self._role)
        self._host.start()
        self._host.client.catch_up()
        return super()._send(command, **arguments)
