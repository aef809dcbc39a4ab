"""The engine alone: a line of JSON for each event, the first being `{"event": "ready"}`."""

import contextlib
import queue
import signal
from collections import deque
from pathlib import Path

import msgspec

from supervisor.cli.output import complain, say_json
from supervisor.errors import DONE, HALTED
from supervisor.events import AnyEvent
from supervisor.places import Places
from supervisor.review.records import alert_record, verdict_record
from supervisor.rules.state import Alert, Emitted, Notice, Verdict
from supervisor.service.client import Subscriber
from supervisor.service.host import Host
from supervisor.workspace.frame import Frame

Record = dict[str, object]
Item = list[Record] | Frame | BaseException | None
BULKY = ("output", "edits", "steps", "touched", "key", "digest")


def records(event: AnyEvent, emitted: list[Emitted]) -> list[Record]:
    found = [{name: value for name, value in msgspec.to_builtins(event).items() if name not in BULKY}]
    for item in emitted:
        if isinstance(item, Verdict):
            found.append({"event": "check", **verdict_record(item)})
        elif isinstance(item, Alert):
            found.append({"event": "alert", **alert_record(item)})
        elif isinstance(item, Notice) and found[0]["event"] != "notice":
            found.append({"event": "notice", "rule": item.rule, "text": item.text})
    return found


def run_headless(places: Places, log: Path | None, exit_on_halt: bool) -> int:
    # The engine only queues, so a reader that stalls never stalls the agent's hooks.
    inbox: queue.SimpleQueue[Item] = queue.SimpleQueue()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: inbox.put(None))
    host = Host(places, log, role="supervisor watch --headless")
    host.client.subscribe(Subscriber(inbox.put, lambda event, emitted: inbox.put(records(event, emitted)), inbox.put))
    waiting: deque[Record] = deque(maxlen=100_000)
    ready, halted, said = False, False, set[str]()
    try:
        host.start()
        while (item := _next(inbox)) is not None:
            if isinstance(item, BaseException):
                raise item
            if isinstance(item, list):
                waiting.extend(item)
            elif item.ready:
                if not ready:
                    say_json({"event": "ready"})
                    ready = True
                for warning in _warnings(item):
                    if warning not in said:
                        said.add(warning)
                        complain(warning)
                        waiting.append({"event": "warning", "text": warning})
                if item.view.halted != halted and (item.view.proposal is None or item.view.proposal.offered):
                    halted = item.view.halted
                    waiting.append({"event": "halt" if halted else "halt-ended"})
            while ready and waiting:
                say_json(waiting.popleft())
            if halted and exit_on_halt:
                return HALTED
    finally:
        host.stop()
    return DONE


def _next(inbox: "queue.SimpleQueue[Item]") -> Item:
    while True:
        # A signal that comes just before a wait is handled only after it, so no wait may be endless.
        with contextlib.suppress(queue.Empty):
            return inbox.get(timeout=0.5)


def _warnings(frame: Frame) -> list[str]:
    warnings = list(frame.problems)
    if frame.interrupted:
        warnings.append(f"{frame.interrupted}: run `supervisor rollback --finish` or `supervisor undo`")
    if not frame.in_git:
        warnings.append("checkpoints need a git repository")
    return warnings
