"""The Unix socket through which other commands and hooks reach the running engine. Only the user can open it."""

import contextlib
import inspect
import json
import os
import socket
import tempfile
import threading
from collections.abc import Callable
from typing import Any

import msgspec

from supervisor import hook
from supervisor.crash import crashed
from supervisor.engine.commands import Commands
from supervisor.engine.hook_connection import HookConnection
from supervisor.errors import NotRunning, Refused, SupervisorError, kind_of
from supervisor.places import Places, identity_of
from supervisor.service.publishing import Outbox, Publisher
from supervisor.text import one_line

LONGEST_ADDRESS = 100  # bytes: the limit is 104 on macOS and 108 on Linux
MAX_REQUEST = 16 * 1024**2
MAX_PAYLOAD = 64 * 1024**2


class Server:
    """`serve_hook` gets the words of a hook's first line and its payload, and returns once it is answered."""

    def __init__(
        self,
        places: Places,
        submit: Callable[[Callable[[Commands], Any], Callable[[], bool]], Any],
        publisher: Publisher,
        serve_hook: Callable[[list[str], bytes, HookConnection], None],
    ) -> None:
        self._places, self._submit, self._publisher, self._serve_hook = places, submit, publisher, serve_hook
        self._socket = socket.socket(socket.AF_UNIX)
        self._path = os.path.join(places.own, "socket")

    def start(self) -> None:
        try:
            try:
                self._bind(self._path)
            except OSError:  # the path is too long, or the file system holds no sockets
                self._bind(_temporary_address())
            self._socket.listen(64)
            self._write_address()
        except OSError as error:
            raise Refused(f"cannot open the engine's socket: {error}", "check the disk, or set TMPDIR") from None
        threading.Thread(target=self._accept, args=(self._socket,), name="socket", daemon=True).start()

    def moved(self, places: Places) -> None:
        """The tree was renamed, and its socket with it."""
        if os.path.dirname(self._path) == self._places.own:
            self._path = os.path.join(places.own, "socket")
        self._places = places
        if len(os.fsencode(self._path)) > LONGEST_ADDRESS:
            self.stop()
            self._socket = socket.socket(socket.AF_UNIX)
            self.start()
        else:
            self._write_address()

    def stop(self) -> None:
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._socket.close()
        # If the tree is gone, what has its paths now is another's.
        ours = identity_of(self._places.root) == self._places.identity
        elsewhere = [] if os.path.dirname(self._path) == self._places.own else [self._path]
        for path in (self._places.address, self._path) if ours else elsewhere:
            with contextlib.suppress(OSError):
                os.unlink(path)
        if os.path.dirname(self._path) != self._places.own:
            with contextlib.suppress(OSError):
                os.rmdir(os.path.dirname(self._path))

    def _write_address(self) -> None:
        for path, text in ((self._places.owner, self._places.identity), (self._places.address, self._path)):
            with open(path, "wb") as file:
                file.write(os.fsencode(text))

    def _bind(self, path: str) -> None:
        if len(os.fsencode(path)) > LONGEST_ADDRESS:
            raise OSError("its path is too long")
        with contextlib.suppress(FileNotFoundError):
            os.unlink(path)
        self._socket.bind(path)
        self._path = path
        os.chmod(path, 0o600)

    def _accept(self, listening: socket.socket) -> None:
        while True:
            try:
                connection, _ = listening.accept()
            except OSError:
                return
            threading.Thread(target=self._serve, args=(connection,), daemon=True).start()

    def _serve(self, connection: socket.socket) -> None:
        with connection, contextlib.suppress(OSError), connection.makefile("rb") as reader:
            line = reader.readline(MAX_REQUEST)
            if line.startswith(hook.REQUEST):
                connection.settimeout(hook.SILENCE)  # the engine's thread writes to it, and must never be stuck there
                words, payload = line.decode(errors="replace").split()[1:], reader.read(MAX_PAYLOAD)
                if words[2:] == [self._places.identity]:
                    self._serve_hook(words, payload, HookConnection(connection))
            elif line:
                self._serve_request(connection, line)

    def _serve_request(self, connection: socket.socket, line: bytes) -> None:
        try:
            command, arguments, tree = _request(line)
            if tree != self._places.identity:
                raise NotRunning("the supervisor that answered is another tree's", "run the command again")
            if command == "subscribe":
                self._stream(connection, Outbox(events=arguments["events"], attends=bool(arguments.get("attends"))))
                return
            result = self._submit(_job(command, arguments), lambda: _still_waits(connection))
            reply = {"result": msgspec.to_builtins(result), "serial": self._publisher.serial}
        except Exception as error:
            known = error if isinstance(error, SupervisorError) else crashed(error)
            reply = {"error": known.cause, "hint": known.hint, "kind": kind_of(known)}
        connection.sendall(json.dumps(reply).encode() + b"\n")

    def _stream(self, connection: socket.socket, outbox: Outbox) -> None:
        cancel = self._publisher.subscribe(outbox.subscriber)
        try:
            with contextlib.suppress(OSError):
                connection.sendall(b"{}\n")
                outbox.send_to(connection)
        finally:
            cancel()


def _temporary_address() -> str:
    roomy = len(os.fsencode(tempfile.gettempdir())) + len("/supervisor-12345678/socket") <= LONGEST_ADDRESS
    return os.path.join(tempfile.mkdtemp(prefix="supervisor-", dir=None if roomy else "/tmp"), "socket")


def _still_waits(connection: socket.socket) -> bool:
    """Sends it a heartbeat."""
    try:
        connection.sendall(b"\n", socket.MSG_DONTWAIT | getattr(socket, "MSG_NOSIGNAL", 0))
    except OSError:
        return False
    return True


def _request(line: bytes) -> tuple[str, dict[str, Any], str]:
    try:
        request = json.loads(line)
        return str(request["command"]), dict(request["arguments"]), str(request["tree"])
    except (ValueError, LookupError, TypeError):
        raise Refused("the request is not understood") from None


def _job(command: str, arguments: dict[str, Any]) -> Callable[[Commands], Any]:
    """Only a public method of `Commands`, and only with arguments of the types that it declares."""
    try:
        method = vars(Commands)["" if command.startswith("_") else command]
        types = method.__annotations__
        given = {name: msgspec.convert(value, types[name]) for name, value in arguments.items()}
        inspect.signature(method).bind(None, **given)
    except (KeyError, TypeError, msgspec.ValidationError):
        cause = f"the running supervisor does not know this form of `{one_line(command, 40)}`"
        raise Refused(cause, "it is another version: restart it") from None
    return lambda commands: getattr(commands, command)(**given)
