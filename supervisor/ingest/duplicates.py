"""A prompt, a call or a result may come twice, through a hook and through the log. The first to come counts."""

import time
import uuid
from collections import deque
from collections.abc import Iterable
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from supervisor.agents.table import TEST_TOOLS
from supervisor.bounded import remember
from supervisor.events import IMAGE_MARK, MADE_UP, AnyEvent, CallFinished, CallStarted, Prompted, Ticked
from supervisor.rules.state import Session, State

Repeatable = Prompted | CallStarted | CallFinished
T = TypeVar("T", Prompted, CallStarted, CallFinished)

MOST_WAITING = 200
RECENT = 600.0
RUN = "run:"  # starts the id of a call that `supervisor run` or the pane reports


def is_recent(event: AnyEvent) -> bool:
    return abs(event.at - time.time()) < RECENT


class Unmatched(Struct, frozen=True):
    """An event whose duplicate has not come yet."""

    kind: tuple[type, str]  # with its session
    likeness: int
    call_id: str
    loose: bool  # a hook's, which the log may have under another id


class Duplicates:
    def __init__(self) -> None:
        self._hooks: deque[Unmatched] = deque(maxlen=MOST_WAITING)
        self._logs: deque[Unmatched] = deque(maxlen=MOST_WAITING)
        self._made_up: dict[tuple[str, str], str] = {}  # the log's id of a call, to the one that it was recorded under

    def from_logs(self, state: State, events: Iterable[AnyEvent], *, live: bool) -> list[AnyEvent]:
        """What to record of them. No hook tells of history, so only `live` events are matched."""
        matched = map(self._from_log, events) if live else events
        return [event for event in matched if not _is_counted(state, event)]

    def from_hook(self, session: Session, event: T, at: float) -> tuple[T, bool]:
        """The event as the journal knows it or will, and whether it is still to be recorded."""
        event = replace(event, key=f"hook:{uuid.uuid4().hex}", at=at)
        if isinstance(event, CallFinished) and (started := _started(session, event)):
            # After a `cd`, the payload has another folder than the call had.
            event = replace(event, call_id=started.call_id, cwd=started.cwd, digest=started.digest)
        logged = _claim(self._logs, _unmatched(event, by_hook=True))
        if isinstance(event, Prompted):
            return event, logged is None
        running = isinstance(event, CallStarted) and event.call_id in session.running
        known = running or event.call_id in session.finished
        return replace(event, call_id=logged.call_id) if logged else event, not (logged or known)

    def expect(self, event: Repeatable, *, in_script: bool) -> None:
        """A hook's event has been recorded. A script's command may have its script's id in the log."""
        waiting = _unmatched(event, by_hook=True)
        self._hooks.append(replace(waiting, loose=waiting.loose or in_script))

    def _from_log(self, event: AnyEvent) -> AnyEvent:
        if not isinstance(event, Repeatable):
            return event
        if isinstance(event, CallFinished) and (known := self._made_up.pop((event.session, event.call_id), "")):
            event = replace(event, call_id=known)
        logged = _unmatched(event, by_hook=False)
        hooked = _claim(self._hooks, logged)
        if hooked is None:
            if is_recent(event):
                self._logs.append(logged)
            return event
        if isinstance(event, CallStarted) and hooked.call_id != event.call_id:
            remember(self._made_up, (event.session, event.call_id), hooked.call_id, MOST_WAITING)
        # Its key must be in the journal, or a fork that copies the record would count it after all.
        return Ticked(key=event.key, at=event.at)


def _unmatched(event: Repeatable, *, by_hook: bool) -> Unmatched:
    if isinstance(event, Prompted):
        return Unmatched(
            (Prompted, event.session), hash(tuple(event.text.removesuffix(IMAGE_MARK).split())), "", by_hook
        )
    # Not the digest: an agent may fill in arguments between its hook and its log.
    likeness = hash(event.command or event.paths or event.tool)
    loose = by_hook and (not event.call_id or event.call_id.startswith(MADE_UP))
    return Unmatched((type(event), event.session), likeness, event.call_id, loose)


def _claim(waiting: deque[Unmatched], new: Unmatched) -> Unmatched | None:
    """By id where the hook has the one that the log uses; otherwise the oldest that looks the same."""
    peers = [other for other in waiting if other.kind == new.kind]
    by_id = (other for other in peers if new.call_id and other.call_id == new.call_id)
    by_looks = (other for other in peers if other.likeness == new.likeness and (other.loose or new.loose))
    if found := next(by_id, None) or next(by_looks, None):
        waiting.remove(found)
    return found


def _started(session: Session, result: CallFinished) -> CallStarted | None:
    if not result.call_id.startswith(MADE_UP):
        return session.running.get(result.call_id)
    return next((call for call in reversed(session.running.values()) if call.digest == result.digest), None)


def _is_counted(state: State, event: AnyEvent) -> bool:
    """A result that came by another way first, before a restart too: through a hook, or `supervisor run`."""
    session = state.sessions.get(event.session)
    if session is None or not isinstance(event, CallFinished):
        return False
    if event.tool in TEST_TOOLS:
        return any(call_id.startswith(RUN) for call_id in session.finished)
    return session.hooked and event.call_id in session.finished
