"""A prompt, a call or a result may come twice, through a hook and through the log. The first to come counts."""

import uuid
from collections import deque
from functools import cached_property
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from supervisor.agents.hooks.codex import IN_SCRIPT
from supervisor.agents.hooks.dialect import MADE_UP
from supervisor.engine.engine import Engine
from supervisor.events import AnyEvent, CallFinished, CallStarted, Prompted, Ticked
from supervisor.rules.queries import remember
from supervisor.workspace.check_pairing import is_recent

Twin = Prompted | CallStarted | CallFinished
T = TypeVar("T", Prompted, CallStarted, CallFinished)
MOST_WAITING = 200


class Single(NamedTuple):
    """An event whose twin has not come yet."""

    kind: tuple[type, str]  # with its session
    likeness: int
    call_id: str


def _single(event: Twin) -> Single:
    if isinstance(event, Prompted):
        return Single((Prompted, event.session), hash(tuple(event.text.split())), "")
    # Not the digest: an agent may fill in arguments between its hook and its log.
    return Single((type(event), event.session), hash(event.command or event.paths or event.tool), event.call_id)


def _claim(waiting: deque[Single], single: Single, hooks_wait: bool) -> Single | None:
    """By id where the hook has the one that the log uses; otherwise the oldest that looks the same."""
    peers = [other for other in waiting if other.kind == single.kind]
    found = next((other for other in peers if single.call_id and other.call_id == single.call_id), None)
    for other in () if found else peers:
        hook_id = other.call_id if hooks_wait else single.call_id
        # A command that Codex gives no record of its own has its script's id in the log.
        loose = hook_id.startswith((MADE_UP, IN_SCRIPT) if hooks_wait else MADE_UP)
        if other.likeness == single.likeness and (loose or not hook_id):
            found = other
            break
    if found:
        waiting.remove(found)
    return found


class Twins:
    def __init__(self) -> None:
        self._hooks: deque[Single] = deque(maxlen=MOST_WAITING)
        self._logs: deque[Single] = deque(maxlen=MOST_WAITING)
        self._made_up: dict[tuple[str, str], str] = {}  # the log's id of a call, to the one that it was recorded under

    def from_log(self, event: AnyEvent) -> AnyEvent:
        if not isinstance(event, Twin):
            return event
        if isinstance(event, CallFinished) and (known := self._made_up.pop((event.session, event.call_id), "")):
            event = replace(event, call_id=known)
        single = _single(event)
        twin = _claim(self._hooks, single, hooks_wait=True) if self._hooks else None
        if twin is None:
            if is_recent(event):
                self._logs.append(single)
            return event
        if isinstance(event, CallStarted) and twin.call_id != event.call_id:
            remember(self._made_up, (event.session, event.call_id), twin.call_id, MOST_WAITING)
        # Its key must be in the journal, or a fork that copies the record would count it after all.
        return Ticked(key=event.key, at=event.at)

    def in_log(self, event: Twin) -> Single | None:
        return _claim(self._logs, _single(event), hooks_wait=False)

    def expect(self, event: Twin) -> None:
        self._hooks.append(_single(event))


class HookedEngine(Engine):
    """An engine that hears from hooks as well as logs."""

    @cached_property
    def twins(self) -> Twins:
        return Twins()

    def take(self, events: list[AnyEvent], positions: dict[str, bytes], *, live: bool = True) -> None:
        if live or self.ready:
            events = [self.twins.from_log(event) for event in self.recorder.journal.unseen(events)]
        super().take(events, positions, live=live)

    def news(self, event: T, at: float) -> tuple[T, bool]:
        """A hook's event as the journal knows it or will, and whether it is still to be recorded."""
        event = replace(event, key=f"hook:{uuid.uuid4().hex}", at=at)
        if isinstance(event, CallFinished) and (started := self._started(event)):
            # After a `cd`, the payload has another folder than the call had.
            event = replace(event, call_id=started.call_id, cwd=started.cwd, digest=started.digest)
        twin = self.twins.in_log(event)
        if isinstance(event, Prompted):
            return event, twin is None
        session = self.state.sessions[event.session]
        known = event.call_id in session.finished or (
            isinstance(event, CallStarted) and event.call_id in session.running
        )
        return replace(event, call_id=twin.call_id) if twin else event, not (twin or known)

    def take_from_hook(self, event: Twin) -> None:
        super().take([event], {})
        self.twins.expect(event)

    def _started(self, result: CallFinished) -> CallStarted | None:
        running = self.state.sessions[result.session].running
        if not result.call_id.startswith(MADE_UP):
            return running.get(result.call_id)
        return next((call for call in reversed(running.values()) if call.digest == result.digest), None)
