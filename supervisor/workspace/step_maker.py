"""Makes steps from the calls that have finished and the changes that were seen in the tree."""

import os
import time
from collections import deque
from collections.abc import Callable, Collection
from contextlib import suppress

from msgspec.structs import replace

from supervisor.bounded import remember
from supervisor.errors import Refused
from supervisor.events import CallStarted, CheckpointFailed, Stepped
from supervisor.rules.agent_steps import reach_of
from supervisor.rules.state import AgentStep, WritingCall
from supervisor.tree.types import Snapshot
from supervisor.workspace.attribution import TICK, Change, Share, shares
from supervisor.workspace.steps import drop_steps
from supervisor.workspace.workspace import Workspace

MAX_STEPS = 500
MAX_BYTES = 256 * 1024**2
MAX_PATHS = 1000
MAX_CHANGES = 1000
LONGEST_CALL = 3600.0  # seconds for which a change waits for its call to end
LOG_LAG = 1.0  # seconds to wait for the log, when the files are ahead of it
Listener = Callable[[list[WritingCall], AgentStep], None]


class StepMaker:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.listeners: list[Listener] = []  # each hears of every new step, with its calls
        self.behind = False  # calls have finished since the tree was last looked at
        self._changes: deque[Change] = deque()
        self._count = 0
        self._looked: dict[str, int] = {}  # by call, the number of the last change before it
        self._done: int | None = None  # the order of the last call that was dealt with
        self._seen_at = 0.0
        self._unkept: set[str] = set()  # the paths that changed since the last step

    def begin(self, known: Snapshot | None, since: float, now: Snapshot, touched: dict[str, float]) -> None:
        """At the first look. `known` is how the files were at the time `since`."""
        state = self._workspace.state
        too_old = (call.order for call in state.writing_calls if call.end < since)
        self._done, self._seen_at = max((state.tree_serial, *too_old)), since
        if known and touched:
            self.saw(known, now, touched)
            self._changes[-1].watched = False
        self._seen_at = time.time()

    def saw(self, before: Snapshot, after: Snapshot, touched: dict[str, float], *, ours: bool = False) -> None:
        now = time.time()
        if touched:
            self._count += 1
            # By now the next call may have written the file again.
            read = self._workspace.store.times_read()
            touched = {path: min(at, read.get(path, at)) for path, at in touched.items()}
            self._changes.append(
                Change(self._count, before, after, self._seen_at, touched, now, set(touched if ours else ()))
            )
            self._unkept.update(list(touched)[: MAX_PATHS * 20 - len(self._unkept)])
            self._seen_at = now
        while len(self._changes) > MAX_CHANGES or (self._changes and self._changes[0].seen < now - LONGEST_CALL):
            self._changes.popleft()

    def about_to_run(self, call: CallStarted) -> None:
        """A hook has just let the call go, and all that it can reach has just been saved."""
        remember(self._looked, call.call_id, self._count, 200)

    def settle(self, *, wait: bool = True) -> None:
        if self._done is None or self.behind:
            return
        state, done = self._workspace.state, self._done
        calls = [self._through_links(call) for call in state.writing_calls if call.order > done]
        if not calls:
            return
        running = [call for session in state.sessions.values() for call in session.running.values()]
        edits = [reach for call in running if call.action == "edit" and (reach := reach_of(call))]
        found = shares(calls, self._changes, self._looked, edits)
        if wait and any(
            0 <= time.time() - (share.ahead or self._contested(share, running)) < LOG_LAG for share in found
        ):
            return
        self._done = calls[-1].order
        for share in found:
            try:
                if step := self._make(share, running):
                    for listener in self.listeners:
                        listener(share.calls, step)
            except Refused as error:
                if state.checkpoint_failure != error.cause:
                    self._workspace.record(CheckpointFailed(cause=error.cause))
        self._keep_within_limits()

    def _contested(self, share: Share, running: list[CallStarted]) -> float:
        """When a file was written that an unfinished edit may as well have written, or zero."""
        edits = [call for call in running if call.action == "edit" and call.call_id not in self._looked]
        times = (w.at for w in share.writes for call in edits if w.path in call.paths and call.at <= w.at + TICK)
        return max(times, default=0.0)

    def _through_links(self, call: WritingCall) -> WritingCall:
        named = with_targets(self._workspace.places.root, call.reach.named)
        return replace(call, reach=replace(call.reach, named=named))

    def _make(self, share: Share, running: list[CallStarted]) -> AgentStep | None:
        workspace, store, last = self._workspace, self._workspace.store, share.calls[-1]
        before, after = self._ends(share) or (workspace.current, workspace.current)
        if before is None or after is None:
            return None
        files = store.changes(before.id, after.id) if before.tree != after.tree else []
        saved = [copy for call in share.calls if (copy := workspace.state.copies.get(call.call_id))]
        copies = {copy.snapshot: store.changed_copies(copy.snapshot, copy.paths) for copy in reversed(saved)}
        copied = {path: size for sizes in copies.values() for path, size in sizes.items()}
        if copied:
            before, after = store.carrying(before.id, copies), store.carrying(after.id, copies)
        elif not files:
            return None
        step_id = f"step-{workspace.state.steps_made + 1:03}"
        store.keep_step(step_id, before.id, after.id)
        call_ids = (*(call.call_id for call in share.calls), *_alongside(share, running))
        watched = all(write.change.watched for write in share.writes)
        workspace.record(
            Stepped(
                at=last.end,
                session=last.session,
                id=step_id,
                call_ids=call_ids,
                paths=tuple(file.path for file in files[:MAX_PATHS]),
                before=before.id,
                after=after.id,
                tree_before=before.tree,
                tree=after.tree,
                exact=len(call_ids) == 1 and watched and not share.ahead,
                added=sum(file.added for file in files),
                removed=sum(file.removed for file in files),
                created=tuple(file.path for file in files if file.status == "A")[:MAX_PATHS],
                copied=tuple(copied),
                size=self._size_of_unkept() + sum(copied.values()),
            )
        )
        return workspace.state.agent_steps[step_id]

    def _ends(self, share: Share) -> tuple[Snapshot, Snapshot] | None:
        """The files just before and just after. They differ in nothing but these writes."""
        store = self._workspace.store
        for write in share.writes:
            write.change.taken.add(write.path)
        writes = sorted(share.writes, key=lambda write: write.change.number)
        if not writes:
            return None
        first, last = writes[0].change, writes[-1].change
        sources: dict[str, list[str]] = {}
        for path, snapshot in {write.path: write.change.before for write in reversed(writes)}.items():
            sources.setdefault(snapshot.id, []).append(path)
        if not all(map(store.still_has, {*sources, last.before.id, last.after.id})):
            return None  # they went as waste, while a long call wrote much
        ended = max(write.at for write in writes)
        later = [path for path, at in last.touched.items() if at >= ended and path not in last.taken]
        after = store.mix(last.after.id, {last.before.id: later}) if later else last.after
        if not later and len(writes) == sum(
            len(c.touched) for c in self._changes if first.number <= c.number <= last.number
        ):
            return first.before, after
        return store.mix(after.id, sources), after

    def _size_of_unkept(self) -> int:
        """About what a step adds to the store: it also holds what others changed since the step before."""
        size, paths, self._unkept = 0, self._unkept, set()
        for path in paths:
            with suppress(OSError):
                size += os.lstat(os.path.join(self._workspace.places.root, path)).st_size
        return size

    def _keep_within_limits(self) -> None:
        steps = list(self._workspace.state.agent_steps.values())
        size, going = sum(step.size for step in steps), 0
        while going < len(steps) - 1 and (len(steps) - going > MAX_STEPS or size > MAX_BYTES):
            size -= steps[going].size
            going += 1
        drop_steps(self._workspace, steps[:going])


def with_targets(root: str, paths: Collection[str]) -> tuple[str, ...]:
    """Writing to a link changes the file that it leads to."""
    found = []
    for path in paths:
        with suppress(ValueError):  # a log can hold a name that no file can have
            found += [path, os.path.relpath(os.path.realpath(os.path.join(root, path)), root)]
    return tuple(path for path in dict.fromkeys(found) if not path.startswith("../"))


def _alongside(share: Share, running: list[CallStarted]) -> list[str]:
    """Calls that began with these, still run, and may as well have made the writes."""
    if not any(call.reach.anywhere for call in share.calls):
        return []
    start, end = share.calls[0].start - LOG_LAG, max((write.at for write in share.writes), default=0.0)
    return [call.call_id for call in running if start <= call.at < end and (r := reach_of(call)) and r.anywhere]
