"""The engines alone: a line of JSON for each event, the first being `{"event": "ready"}`."""

import contextlib
import queue
import signal
from collections import deque
from collections.abc import Iterator
from pathlib import Path

import msgspec

from supervisor.cli.output import complain, say_json
from supervisor.errors import DONE, HALTED
from supervisor.events import AnyEvent
from supervisor.places import Places
from supervisor.review.records import alert_record, verdict_record
from supervisor.rules.state import Alert, Emitted, Notice, Verdict
from supervisor.service.client import Client, Subscriber
from supervisor.service.trees import Trees
from supervisor.text import show_path
from supervisor.workspace.frame import Frame

EventLine = dict[str, object]
BULKY = ("output", "edits", "steps", "touched", "key", "digest")


def records(event: AnyEvent, emitted: list[Emitted]) -> list[EventLine]:
    found = [{name: value for name, value in msgspec.to_builtins(event).items() if name not in BULKY}]
    for item in emitted:
        if isinstance(item, Verdict):
            found.append({"event": "check", **verdict_record(item)})
        elif isinstance(item, Alert):
            found.append({"event": "alert", **alert_record(item)})
        elif isinstance(item, Notice) and found[0]["event"] != "notice":
            found.append({"event": "notice", "rule": item.rule, "text": item.text})
    return found


class Stream:
    """One tree's lines. They wait until its history is read."""

    def __init__(self, client: Client) -> None:
        self.client, self.ready, self.halted = client, False, False
        self._waiting: deque[EventLine] = deque(maxlen=100_000)
        self._said: set[str] = set()

    def take(self, news: list[EventLine] | Frame) -> None:
        if isinstance(news, list):
            self._waiting.extend(news)
        elif news.ready:
            self.ready = True
            for warning in _warnings(news):
                if warning not in self._said:
                    self._said.add(warning)
                    complain(warning)
                    self._waiting.append({"event": "warning", "text": warning})
            if news.view.halted != self.halted and (news.view.proposal is None or news.view.proposal.offered):
                self.halted = news.view.halted
                self._waiting.append({"event": "halt" if self.halted else "halt-ended"})

    def flush(self) -> None:
        while self.ready and self._waiting:
            say_json(self._waiting.popleft() | {"root": self.client.places.root})


class Inbox(queue.SimpleQueue[tuple[Stream, list[EventLine] | Frame] | dict[str, str] | BaseException | None]):
    """The engines only queue, so a reader that stalls never stalls the agents' hooks."""

    def tree_came(self, client: Client) -> Subscriber:
        stream = Stream(client)
        return Subscriber(lambda frame: self.put((stream, frame)), lambda *news: self.put((stream, records(*news))))

    def tree_went(self, client: Client) -> None:
        pass

    def problems_changed(self, problems: dict[str, str]) -> None:
        self.put(problems)

    def __iter__(self) -> Iterator[tuple[Stream, list[EventLine] | Frame] | dict[str, str]]:
        while True:
            # A signal that comes just before a wait is handled only after it, so no wait may be endless.
            with contextlib.suppress(queue.Empty):
                if (item := self.get(timeout=0.5)) is None:
                    return
                if isinstance(item, BaseException):
                    raise item
                yield item


def run_headless(places: Places | None, log: Path | None, exit_on_halt: bool, *, everywhere: bool = False) -> int:
    inbox, said = Inbox(), set[tuple[str, str]]()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: inbox.put(None))
    trees = Trees(places, "supervisor watch --headless", log, everywhere=everywhere)
    streams: dict[Stream, None] = {}  # those with lines to print
    try:
        trees.start(inbox, inbox.put)
        if ready := trees.home is None:
            say_json({"event": "ready"})
        for item in inbox:
            if isinstance(item, dict):
                for root, problem in item.items() - said:
                    said.add((root, problem))
                    complain(f"{show_path(root)}: {problem}" if root else problem)
                continue
            stream, news = item
            stream.take(news)
            streams[stream] = None
            if not ready and (ready := stream.ready and stream.client is trees.home):
                say_json({"event": "ready"})
            while ready and streams:
                streams.popitem()[0].flush()
            # A script that runs one of these in each worktree means that worktree's halt.
            if exit_on_halt and ready and stream.halted and (everywhere or stream.client is trees.home):
                return HALTED
    finally:
        trees.stop()
    return DONE


def _warnings(frame: Frame) -> list[str]:
    warnings = list(frame.problems)
    if frame.interrupted:
        warnings.append(f"{frame.interrupted}: run `supervisor rollback --finish` or `supervisor undo`")
    if not frame.in_git:
        warnings.append("checkpoints need a git repository")
    return warnings
