"""Runs a resident engine on a thread of its own, with the lock, the watcher and the socket around it."""

import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any, TypeVar

from supervisor.agents.hooks import DIALECTS
from supervisor.engine.commands import Commands, dispatch
from supervisor.engine.duplicates import HookedEngine
from supervisor.engine.hook_connection import HookConnection
from supervisor.engine.hook_handler import Caller, HookHandler, Question
from supervisor.errors import Refused, SupervisorError
from supervisor.places import Places
from supervisor.service import client, status_cache
from supervisor.service.lock import TreeLock
from supervisor.service.server import Server
from supervisor.service.watchdog import Watchdog
from supervisor.tree.watcher import Watcher
from supervisor.workspace.frame import Frame

T = TypeVar("T")
POLL = 0.5  # the watcher wakes us sooner; this is for the events that it loses
FRAME_WHILE_BUSY = 0.25


class Host:
    """`attended` says that a person can answer the dialog."""

    def __init__(self, places: Places, log: Path | None = None, *, role: str, attended: bool = False) -> None:
        self.places, self.attended = places, attended
        self._lock = TreeLock(places)
        deadline = time.monotonic() + 10  # a command holds the lock only for a moment
        while not self._lock.take(role):
            if client.is_running(places) or time.monotonic() > deadline:
                raise self._lock.held()
            time.sleep(0.05)
        try:
            status_cache.forget(places)
            self.engine = HookedEngine(places, log)
        except BaseException:
            self._lock.release()
            raise
        self.commands = Commands(self.engine)
        self.on_frame: Callable[[Frame], None] = lambda frame: None
        self.on_failure: Callable[[BaseException], None] = lambda error: None
        self.on_questions: Callable[[tuple[Question, ...]], None] = lambda questions: None
        self._hooks = HookHandler(self.engine, attended, lambda: self.on_questions(self.questions))
        self._jobs: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._run, name="engine", daemon=True)
        self._watchdog = Watchdog(self._thread)
        self._server = Server(places, self._answer, self._serve_hook)
        self._watcher = Watcher(places, self._on_change, self._on_notice)
        self._folders: list[Path] = []
        self._shown: object = None
        self._shown_at = 0.0
        self._search = self._stopped = False

    def start(self) -> None:
        self._server.start()
        self._thread.start()

    def stop(self) -> None:
        """Waits for the job at hand, so that a restore is never cut short by quitting."""
        self.engine.stopping = True
        self._jobs.put(None)
        self._server.stop()
        if self._thread.is_alive():
            self._thread.join()
        self._watcher.stop()
        self.engine.close()
        self._lock.release()

    def submit(self, job: Callable[[Commands], T]) -> "Future[T]":
        """The frame that shows a job's effect is published before its future is done."""
        future: Future[T] = Future()

        def run() -> None:
            if not future.set_running_or_notify_cancel():
                return
            try:
                if self._stopped:
                    raise Refused("the supervisor has stopped")
                result = job(self.commands)
                self._publish()
            except Exception as error:
                future.set_exception(error)
            else:
                future.set_result(result)

        if self._stopped:
            run()
        else:
            self._jobs.put(run)
        return future

    @property
    def questions(self) -> tuple[Question, ...]:
        return self._hooks.questions

    def answer_question(self, question_id: str, allow: bool) -> None:
        """From any thread. A question that has lapsed meanwhile needs no answer."""
        self._jobs.put(lambda: self._hooks.answer_question(question_id, allow))

    def _serve_hook(self, words: list[str], data: bytes, line: HookConnection) -> None:
        dialect = DIALECTS.get(words[0]) if words else None
        if dialect and (payload := dialect.hear(data)):
            # Not through `submit`: the agent should not wait for a frame.
            self._jobs.put(lambda: self._hooks.hear(Caller(dialect, payload, line), "here" in words))
            line.wait(self._watchdog.alive)

    def _answer(self, name: str, arguments: dict[str, Any]) -> Any:
        return self.submit(lambda commands: dispatch(commands, name, arguments)).result()

    def _on_change(self, paths: set[str]) -> None:
        self._jobs.put(lambda: self.engine.touched(paths))

    def _on_notice(self, notice: str) -> None:
        self._jobs.put(lambda: self.engine.problems.update(watcher=notice))

    def _on_touch(self) -> None:
        self._search = True
        self._jobs.put(None)

    def _run(self) -> None:
        try:
            self.engine.start()
            self._publish()
            self._watcher.start()
            while not self.engine.stopping:
                self._watchdog.beat()
                self._hooks.review()
                self._run_jobs(self._step())
        except BaseException as error:
            self.on_failure(error)
        finally:
            self._stopped = True
            self._run_jobs(0)

    def _run_jobs(self, wait: float) -> None:
        try:
            while True:
                self._watchdog.beat()
                if job := self._jobs.get(timeout=wait):
                    self._watchdog.beat()
                    job()
                wait = 0
        except queue.Empty:
            return

    def _step(self) -> float:
        """Returns how long to wait for the next one."""
        engine = self.engine
        search, self._search = self._search, False
        try:
            busy = engine.read(search=search) or not engine.ready
            if not busy:
                engine.react()
                self._publish()
                engine.inspect()
                if (folders := engine.follower.folders()) != self._folders:
                    self._folders = folders
                    self._watcher.also(folders, self._on_touch)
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
        if (version := self.engine.version()) != self._shown:
            self._shown, self._shown_at = version, time.monotonic()
            self.on_frame(self.engine.frame())
