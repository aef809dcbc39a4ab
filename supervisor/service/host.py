"""Runs a resident engine on a thread of its own, with the lock, the watcher and the socket around it."""

import queue
import threading
import time
from collections.abc import Callable
from concurrent import futures
from concurrent.futures import Future
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from supervisor.agents.dialects import DIALECTS
from supervisor.agents.directory import LogDirectory
from supervisor.engine.commands import Commands
from supervisor.engine.engine import Engine
from supervisor.engine.hook_connection import BEAT_EVERY, HookConnection
from supervisor.engine.hook_handler import Caller, HookHandler
from supervisor.engine.hook_stand_in import HookStandIn
from supervisor.errors import Busy, NotRunning, SupervisorError, Unreachable
from supervisor.places import Places
from supervisor.rules.gatekeeper import Ruling
from supervisor.service import status_cache
from supervisor.service.client import Client, Subscriber
from supervisor.service.publishing import Publisher
from supervisor.service.repeated_hooks import RepeatedHooks, answer_alike
from supervisor.service.server import Server
from supervisor.service.socket_client import is_running
from supervisor.service.tree_anchor import TreeAnchor
from supervisor.service.watchdog import Watchdog
from supervisor.tree.watcher import Watcher
from supervisor.workspace.lock import TreeLock

T = TypeVar("T")
POLL = 0.5  # the watcher wakes us sooner; this is for the events that it loses
FRAME_WHILE_BUSY = 0.25
REST_AFTER, RESTING_POLL, PROBE_EVERY = 3.0, 15.0, 1.0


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


class Neighbours(NamedTuple):
    """What the hosts of one process share. Whoever makes it watches the directory's folders, and calls `wake`."""

    directory: LogDirectory
    scan_turn: AbstractContextManager[object]
    host_at: Callable[[str], "Host | None"]


class Host:
    """`attended` says that a person can answer the dialog, even when no pane has subscribed."""

    def __init__(
        self,
        places: Places,
        log: Path | None = None,
        *,
        role: str,
        attended: bool = False,
        neighbours: Neighbours | None = None,
    ) -> None:
        self.places, self._neighbours = places, neighbours
        self.on_moved: Callable[[Places], None] = lambda _: None
        self.in_front = True  # on screen, so that it never rests
        self._lock = TreeLock(places)
        deadline = time.monotonic() + 10  # a command holds the lock only for a moment
        while not self._lock.take(role):
            if is_running(places) or time.monotonic() > deadline:
                cause = f"this tree is already supervised by {self._lock.holder()}"
                raise Busy(cause, "use that one, or `supervisor status`")
            time.sleep(0.05)
        try:
            status_cache.forget(places)
            self._engine = Engine(places, log, neighbours.directory if neighbours else None)
        except BaseException:
            self._lock.release()
            raise
        self._log, self._anchor = log, TreeAnchor(places)
        self._commands = Commands(self._engine)
        self._publisher = Publisher()
        self._engine.workspace.recorder.listeners.append(self._publisher.event)
        self.client: Client = HostedClient(places, self._submit, self._publisher)
        self._hooks = HookHandler(self._engine, lambda: attended or self._publisher.attended)
        self._repeated = RepeatedHooks()
        self._jobs: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._run, name="engine", daemon=True)
        self._watchdog = Watchdog()
        self._stand_in = HookStandIn(self._hooks, lambda held: self._watchdog.alive(held), lambda: self._stopped)
        self._server = Server(places, self._submit, self._publisher, self._serve_hook)
        self._watcher = Watcher(places, self._on_change, self._on_notice)
        self._folders: list[Path] = []
        self._shown: object = None
        self._shown_at = self._stepped_at = self._probed_at = 0.0
        self._woken_at = time.monotonic()
        self._search = self._stopped = False
        self._stopping = threading.Lock()  # so that no job is queued behind the last

    def start(self) -> None:
        self._engine.on_scanned = self.wake
        if self._neighbours and not self.in_front:
            self._engine.scan_turn = self._neighbours.scan_turn
        self._server.start()
        self._thread.start()

    def wake(self, *, new_logs: bool = False) -> None:
        """One of its logs has changed. From any thread."""
        if new_logs:
            self._engine.follower.expect_news()
        self._jobs.put(None)

    def wind_down(self) -> None:
        """The quick half of `stop`, so that many hosts can wind down side by side."""
        self._engine.stopping = True
        self._jobs.put(None)
        self._server.stop()

    def stop(self) -> None:
        """Waits for the job at hand, so that a restore is never cut short by quitting."""
        self.wind_down()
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
        if not (dialect and (payload := dialect.hear(data))):
            return
        first = self._repeated.earlier(data, payload.session, connection)
        if first and answer_alike(first, connection):
            return
        host, caller = self, Caller(dialect, payload, connection, here="here" in words, unrecorded=bool(first))
        if payload.moment == "state":
            connection.answer()  # some agents wait only a moment for these
            caller.ruled = Ruling("pass")
        if (tree := self._hooks.tree_for(payload)) != self.places.root:
            stays = payload.moment == "before" and self._hooks.is_halted(payload.session)
            other = self._neighbours.host_at(tree) if self._neighbours and not stays else None
            host, caller.here = other or self, other is not None
            caller.unrecorded |= other is None
        host._attend(caller)

    def _attend(self, caller: Caller) -> None:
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
                self._run_jobs(self._doze() if self._is_resting() else self._step())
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
                job = self._jobs.get(timeout=wait)
                self._woken_at = time.monotonic()
                if job:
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
        self.on_moved(places)
        self._neighbours = None  # their directory may not know the new name
        engine = Engine(places, self._log)
        engine.on_scanned = self.wake
        engine.workspace.recorder.listeners.append(self._publisher.event)
        engine.start()
        self._engine = self._hooks.engine = engine
        self._commands = Commands(engine)
        self._watcher, self._folders = Watcher(places, self._on_change, self._on_notice), []
        self._watcher.start()

    def _is_resting(self) -> bool:
        """A tree that is not on screen, and in which nothing has happened for a while."""
        now, engine = time.monotonic(), self._engine
        quiet = now - self._woken_at > REST_AFTER and engine.ready and not self._hooks.is_holding
        resting = quiet and bool(self._neighbours) and not self.in_front
        self._watcher.rest(resting)
        return resting and self._woken_at < self._stepped_at > now - RESTING_POLL

    def _doze(self) -> float:
        with suppress(SupervisorError):  # the next step meets it too
            if self._probe():
                self._publish()
        return PROBE_EVERY

    def _probe(self) -> bool:
        due = time.monotonic() - self._probed_at >= POLL
        if due:
            self._probed_at = time.monotonic()
        return due and self._engine.probe()

    def _step(self) -> float:
        """Returns how long to wait for the next one."""
        engine, self._stepped_at = self._engine, time.monotonic()
        search, self._search = self._search, False
        try:
            reading = engine.read(search=search)
            if not reading:
                self._probe()
                self._watch_logs()
            if engine.ready and not reading:
                engine.react()
                self._publish()
                engine.inspect(wait=False)
                engine.tend_store()
            engine.problems.pop("store", None)
        except SupervisorError as error:
            engine.problems["store"] = str(error)
            engine.rewind()
            self._publish()
            return 2.0
        if not reading or time.monotonic() - self._shown_at > FRAME_WHILE_BUSY:
            self._publish()
        if reading:
            self._woken_at = time.monotonic()
            return 0
        return POLL if engine.ready else PROBE_EVERY if engine.queued else FRAME_WHILE_BUSY

    def _watch_logs(self) -> None:
        follower = self._engine.follower
        folders = follower.own_folders() if self._neighbours else follower.folders()
        with_logs = [log.path.parent for log in follower.logs if not (self._neighbours and log.folders)]
        if folders + with_logs != self._folders:
            self._folders = folders + with_logs
            self._watcher.also(folders, self._on_touch, with_logs)

    def _publish(self) -> None:
        if (version := self._engine.version()) != self._shown:
            self._shown, self._shown_at = version, time.monotonic()
            self._publisher.frame(self._engine.frame())
