"""Every tree that one process supervises: its own, and the others as their sessions come and go."""

import os
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from supervisor.agents.directory import SEARCH_EVERY, LogDirectory
from supervisor.agents.source import Log
from supervisor.crash import crashed
from supervisor.errors import SupervisorError
from supervisor.places import Places, find_root, places_of
from supervisor.service.client import Client, Subscriber
from supervisor.service.host import Host, Neighbours
from supervisor.service.lasting_client import LastingClient
from supervisor.service.process_limits import make_room_for_many_trees
from supervisor.tree.watcher import Watcher

RETRY_AFTER = 10.0  # seconds, for a tree that is broken
LINGER = 3600.0  # after a tree's last session has left it
HOOK_WAITS = 2.0  # for the host of a worktree that is new


class TreeListener(Protocol):
    """Each is called on another thread, and must not block."""

    def tree_came(self, client: Client) -> Subscriber: ...

    def tree_went(self, client: Client) -> None: ...

    def problems_changed(self, problems: dict[str, str]) -> None:
        """By root, why a tree is not supervised. The empty root is for all of them."""


class Trees:
    """Those of `home`'s repository, or with `everywhere` all that have a session. A named `log` keeps it to `home`."""

    def __init__(
        self,
        home: Places | None,
        role: str,
        log: Path | None = None,
        *,
        everywhere: bool = False,
        env: Mapping[str, str] = os.environ,
    ) -> None:
        self.everywhere, self._role = everywhere, role
        self._directory = LogDirectory(env, home.root if home and not everywhere else "")
        self._neighbours = None if log else Neighbours(self._directory, threading.Semaphore(), self._host_at)
        self._clients: dict[str, LastingClient] = {}  # by root, those that are being opened too
        self._ended: dict[LastingClient, BaseException] = {}
        self._problems: dict[str, str] = {}
        self._retry_at: dict[str, float] = {}
        self._wanted_at: dict[str, float] = {}
        self._logs: dict[str, list[Log]] = {}
        self._listener: TreeListener | None = None
        self._front: Client | None = None
        self._due, self._stopping, self._lock = threading.Event(), threading.Event(), threading.Condition()
        self._thread = threading.Thread(target=self._run, name="trees", daemon=True)
        self._watcher = Watcher(Places("/", only_read=True), lambda _: None, lambda notice: self._complain("", notice))
        self._fatal: Callable[[BaseException], object] = lambda _: None
        self.home = self._open_home(home, log) if home else None

    def start(self, listener: TreeListener, on_fatal: Callable[[BaseException], object]) -> None:
        """`on_fatal` hears of an error that leaves no tree to supervise."""
        self._listener, self._fatal = listener, on_fatal
        if self._problems:
            listener.problems_changed(dict(self._problems))
        if self.home:
            self._announce(self.home)
        if self._neighbours:
            self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._due.set()
        if self._thread.is_alive():
            self._thread.join()
        with self._lock:
            clients = list(self._clients.values())
        for host in filter(None, (client.host for client in clients)):
            host.wind_down()
        self._watcher.stop()
        for client in clients:
            client.close()

    def show(self, front: Client | None) -> None:
        """The tree that is on screen is watched more closely than the others."""
        if front is not self._front:
            before, self._front = self._front, front
            for client in (before, front):
                if isinstance(client, LastingClient):
                    client.show(client is front)

    def _open_home(self, home: Places, log: Path | None) -> LastingClient | None:
        client = LastingClient(home, self._role, log, self._neighbours)
        try:
            client.open()
        except SupervisorError as error:
            self._directory.search(now=True)
            if log or not (self.everywhere or self._directory.trees().keys() - {home.root}):
                raise
            self._problems[home.root], self._retry_at[home.root] = str(error), time.monotonic() + RETRY_AFTER
            return None
        self._clients[home.root] = self._front = client
        return client

    def _run(self) -> None:
        watched: object = None
        logged_in: list[Path] = []
        listed_at = -SEARCH_EVERY
        try:
            while not self._stopping.is_set():
                self._due.clear()
                self._directory.search(now=True)
                self._look(trees := self._directory.trees())
                with_logs = sorted({log.path.parent for logs in trees.values() for log in logs if log.folders})
                # Every line that an agent logs comes by here, and few of them change what there is to watch.
                if with_logs != logged_in or time.monotonic() - listed_at >= SEARCH_EVERY / 2:
                    logged_in, listed_at = with_logs, time.monotonic()
                    if watched != (wanted := [*self._directory.folders(), *with_logs]):
                        self._watcher.also(wanted, self._due.set, with_logs)
                        if watched is None:
                            self._watcher.start()
                        watched = wanted
                self._due.wait(SEARCH_EVERY)
        except Exception as error:
            self._fatal(error)

    def _look(self, trees: dict[str, list[Log]]) -> None:
        with self._lock:
            self._clients = {client.places.root: client for client in self._clients.values()}  # one may be renamed
            clients, ended, self._ended = dict(self._clients), self._ended, {}
        now = time.monotonic()
        for root, client in clients.items():
            logs = self._directory.shared_logs_of(client.places)
            wanted = logs or root in trees or client in (self.home, self._front)
            self._wanted_at[root] = now if wanted else self._wanted_at.get(root, now)
            if client in ended or now - self._wanted_at[root] > LINGER:
                self._drop(client, ended.get(client))
            elif (logs != self._logs.get(root) or any(log.path.suffix == ".db" for log in logs)) and client.host:
                known, self._logs[root] = {log.id for log in self._logs.get(root, ())}, logs
                client.host.wake(new_logs=any(log.id not in known for log in logs))
        for root in sorted(trees.keys() - clients.keys(), key=lambda root: -trees[root][-1].modified):
            self._add(root)
        for root in self._problems.keys() - trees.keys() - {""}:
            if not os.path.isdir(root):
                self._complain(root, "")

    def _add(self, root: str) -> None:
        with self._lock:
            if root in self._clients or self._stopping.is_set() or time.monotonic() < self._retry_at.get(root, 0):
                return
            if not os.path.isdir(root):
                return
            self._clients[root] = client = LastingClient(places_of(root), self._role, None, self._neighbours)
        client.show(False)
        make_room_for_many_trees()
        # Another process may hold it for a while, and that must keep no other tree waiting.
        threading.Thread(target=self._open, args=(client,), name="opening", daemon=True).start()

    def _open(self, client: LastingClient) -> None:
        try:
            client.open()
            self._announce(client)
            self._complain(client.places.root, "")
        except Exception as error:
            self._on_end(client, error)
        with self._lock:
            self._lock.notify_all()

    def _announce(self, client: LastingClient) -> None:
        assert self._listener
        subscriber = self._listener.tree_came(client)
        subscriber.on_end = lambda error: self._on_end(client, error)
        client.subscribe(subscriber)
        client.start()

    def _on_end(self, client: LastingClient, error: BaseException) -> None:
        with self._lock:
            alone = list(self._clients.values()) == [client] and client is self.home and not self.everywhere
            self._ended[client] = error
        if alone and not self._stopping.is_set():
            self._fatal(error)
        else:
            self._due.set()

    def _drop(self, client: LastingClient, error: BaseException | None) -> None:
        root = client.places.root
        with suppress(SupervisorError, OSError):
            client.close()
        with self._lock:
            self._clients.pop(root, None)
            self._logs.pop(root, None)
            self._wanted_at.pop(root, None)
        if self._listener:
            self._listener.tree_went(client)
        if error and os.path.isdir(root) and (client.places.only_read or find_root(root) == root):
            self._retry_at[root] = time.monotonic() + RETRY_AFTER
            self._complain(root, str(error if isinstance(error, SupervisorError) else crashed(error)))

    def _complain(self, root: str, problem: str) -> None:
        with self._lock:
            if self._problems.get(root, "") == problem:
                return
            self._problems = {where: text for where, text in (self._problems | {root: problem}).items() if text}
            if self._listener:
                self._listener.problems_changed(dict(self._problems))

    def _host_at(self, root: str) -> Host | None:
        """For a hook, which may come before any log tells of the worktree. None if another process has it."""
        if find_root(root) != root:
            return None
        self._add(root)
        with self._lock:
            if client := self._clients.get(root):
                self._lock.wait_for(lambda: client.started or client in self._ended, HOOK_WAITS)
            return client.host if client and client.started else None
