"""Runs a resident engine on a thread of its own, with the lock, the watcher and the socket around it."""

import queue
import threading
import time
from collections.abc import Callable
from concurrent import futures
from concurrent.futures import Future
from pathlib import Path
from typing import Any, TypeVar

from supervisor.agents.table import DIALECTS
from supervisor.engine.commands import Commands
from supervisor.engine.engine import Engine
from supervisor.engine.hook_connection import BEAT_EVERY, HookConnection
from supervisor.engine.hook_handler import Caller, HookHandler
from supervisor.engine.hook_stand_in import HookStandIn
from supervisor.errors import NotRunning, Refused, SupervisorError, Unreachable
from supervisor.places import Places
from supervisor.service import status_cache
from supervisor.service.client import Client, Subscriber
from supervisor.service.publishing import Publisher
from supervisor.service.server import Server
from supervisor.service.socket_client import is_running
from supervisor.service.tree_anchor import TreeAnchor
from supervisor.service.watchdog import Watchdog
from supervisor.tree.watcher import Watcher
from supervisor.workspace.lock import TreeLock

T = TypeVar("T")
POLL = 0.5  # the watcher wakes us sooner; this is for the events that it loses
FRAME_WHILE_BUSY = 0.25


class HostedClient(Client):
    """The client for an engine on another thread of this process."""

    def __init__(
        self, places: Places, submit: Callable[[Callable[[Commands], Any]], Any], publisher: Publisher
    ) -> None:
        super().__init__(places)
        self._submit, self._publisher = submit, publisher

    def subscribe(self, subscriber: Subscriber) -> Callable[[], None]:
        return self._publisher.subscribe(subscriber)

    def _send(self, command: str, /, **arguments: object) -> object:
        return self._submit(lambda commands: getattr(commands, command)(**arguments))


class Host:
    """`attended` says that a person can answer the dialog."""

    def __init__(self, places: Places, log: Path | None = None, *, role: str, attended: bool = False) -> None:
        self.places, self.attended = places, attended
        self._lock = TreeLock(places)
        deadline = time.monotonic() + 10  # a command holds the lock only for a moment
        while not self._lock.take(role):
            if is_running(places) or time.monotonic() > deadline:
                cause = f"this tree is already supervised by {self._lock.holder()}"
                raise Refused(cause, "use that one, or `supervisor status`")
            time.sleep(0.05)
        try:
            status_cache.forget(places)
            self._engine = Engine(places, log)
        except BaseException:
            self._lock.release()
            raise
        self._log, self._anchor = log, TreeAnchor(places)
        self._commands = Commands(self._engine)
        self._publisher = Publisher()
        self._engine.workspace.recorder.listeners.append(self._publisher.event)
        self.client: Client = HostedClient(places, self._submit, self._publisher)
        self._hooks = HookHandler(self._engine, attended)
        self._jobs: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._run, name="engine", daemon=True)
        self._watchdog = Watchdog()
        self._stand_in = HookStandIn(self._hooks, lambda held: self._watchdog.alive(held), lambda: self._stopped)
        self._server = Server(places, self._submit, self._publisher, self._serve_hook)
        self._watcher = Watcher(places, self._on_change, self._on_notice)
        self._folders: list[Path] = []
        self._shown: object = None
        self._shown_at = 0.0
        self._search = self._stopped = False
        self._stopping = threading.Lock()  # so that no job is queued behind the last

    def start(self) -> None:
        self._server.start()
        self._thread.start()

    def stop(self) -> None:
        """Waits for the job at hand, so that a restore is never cut short by quitting."""
        self._engine.stopping = True
        self._jobs.put(None)
        self._server.stop()
        if self._thread.is_alive():
            self._thread.join()
        self._watcher.stop()
        self._engine.close()
        self._anchor.close()
        self._lock.release()

    def _submit(self, job: Callable[[Commands], T], wanted: Callable[[], bool] | None = None) -> T:
        """Runs it on the engine's thread. The frame that shows its effect is published before this returns.

        `wanted` sends another process a heartbeat, and says whether it still waits.
        """
        future: Future[T] = Future()
        abandoned = threading.Event()

        def run() -> None:
            try:
                if self._stopped or abandoned.is_set() or (wanted and not wanted()):
                    raise NotRunning("the supervisor has stopped")
                result = job(self._commands)
                self._hooks.review()
                self._publish()
            except Exception as error:
                future.set_exception(error)
            else:
                future.set_result(result)

        with self._stopping:
            if self._stopped:
                raise NotRunning("the supervisor has stopped")
            self._jobs.put(run)
        while wanted and not futures.wait([future], BEAT_EVERY).done:
            if not (self._watchdog.alive(held=True) and wanted()):
                abandoned.set()
                raise Unreachable("the supervisor's engine is stuck", "wait, or restart it")
        return future.result()

    def _serve_hook(self, words: list[str], data: bytes, connection: HookConnection) -> None:
        dialect = DIALECTS.get(words[0]) if words else None
        if dialect and (payload := dialect.hear(data)):
            caller = Caller(dialect, payload, connection, here="here" in words)
            # Not through `_submit`: the agent should not wait for a frame.
            self._hooks.expect(caller)
            self._jobs.put(lambda: self._hooks.hear(caller))
            self._stand_in.attend(caller)

    def _on_change(self, paths: set[str]) -> None:
        self._jobs.put(lambda: self._engine.touched(paths))

    def _on_notice(self, notice: str) -> None:
        self._jobs.put(lambda: self._engine.problems.update(watcher=notice))

    def _on_touch(self) -> None:
        self._search = True
        self._jobs.put(None)

    def _run(self) -> None:
        self._watchdog.watch_this_thread()
        ending: BaseException = NotRunning("the supervisor has stopped", "start it again")
        try:
            self._engine.start()
            self._publish()
            self._watcher.start()
            while not self._engine.stopping:
                self._watchdog.beat()
                self._follow_tree()
                self._hooks.review()
                self._run_jobs(self._step())
        except BaseException as error:
            ending = error
        finally:
            with self._stopping:
                self._stopped = True
            self._publisher.end(ending)
            self._run_jobs(0)

    def _run_jobs(self, wait: float) -> None:
        try:
            while True:
                self._watchdog.beat()
                if job := self._jobs.get(timeout=wait):
                    self._watchdog.beat()
                    if not self._stopped:
                        self._follow_tree(job)
                    job()
                wait = 0
        except queue.Empty:
            return

    def _follow_tree(self, job: Callable[[], None] | None = None) -> None:
        """Before any work, since another project may have taken the place of one that was renamed."""
        try:
            if (places := self._anchor.find(self.places)) is not self.places:
                self._move_to(places)
        except BaseException:
            self._jobs.put(job)  # its caller must hear that we have stopped
            raise

    def _move_to(self, places: Places) -> None:
        self._watcher.stop()
        self._engine.close()
        self.places = self.client.places = places
        self._server.moved(places)
        engine = Engine(places, self._log)
        engine.workspace.recorder.listeners.append(self._publisher.event)
        engine.start()
        self._engine = self._hooks.engine = engine
        self._commands = Commands(engine)
        self._watcher, self._folders = Watcher(places, self._on_change, self._on_notice), []
        self._watcher.start()

    def _step(self) -> float:
        """Returns how long to wait for the next one."""
        engine = self._engine
        search, self._search = self._search, False
        try:
            busy = engine.read(search=search) or not engine.ready
            if not busy:
                engine.react()
                self._publish()
                engine.inspect(wait=False)
                engine.tend_store()
                folders, with_logs = engine.follower.folders(), [log.path.parent for log in engine.follower.logs]
                if folders + with_logs != self._folders:
                    self._folders = folders + with_logs
                    self._watcher.also(folders, self._on_touch, with_logs)
            engine.problems.pop("store", None)
        except SupervisorError as error:
            engine.problems["store"] = str(error)
            engine.rewind()
            self._publish()
            return 2.0
        if not busy or time.monotonic() - self._shown_at > FRAME_WHILE_BUSY:
            self._publish()
        return 0 if busy else POLL

    def _publish(self) -> None:
        if (version := self._engine.version()) != self._shown:
            self._shown, self._shown_at = version, time.monotonic()
            self._publisher.frame(self._engine.frame())
