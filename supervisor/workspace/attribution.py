"""Which call made which change to the files. It goes by what each call can reach, and by when each file changed."""

from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct, field

from supervisor.paths import bears_on_checks, is_artefact, is_code, within
from supervisor.rules.authorship import BEFORE
from supervisor.rules.state import Reach, WritingCall
from supervisor.tree.types import Snapshot

TICK = 0.012  # seconds by which a file's time may trail the clock
LATEST_LOG = 60.0  # seconds after an edit, for the time that a log gives it


class Change(Struct, eq=False):
    """From one look at the tree to the next."""

    number: int
    before: Snapshot
    after: Snapshot
    since: float  # when `before` was seen
    touched: dict[str, float]  # path to when it last changed
    seen: float  # when `after` was
    taken: set[str] = field(default_factory=set)  # by a step, or by a restore
    watched: bool = True


class Write(Struct, frozen=True):
    change: Change
    path: str

    @property
    def at(self) -> float:
        return self.change.touched[self.path]


class Share(Struct):
    """The writes of one call, or of several that cannot be told apart."""

    calls: list[WritingCall]
    writes: set[Write]

    @property
    def ahead(self) -> float:
        """When a file was written again after the last of the calls had ended, or zero."""
        latest = max((write.at for write in self.writes), default=0.0)
        return latest if latest > max(call.end for call in self.calls) + TICK else 0.0


def names(reach: Reach, path: str) -> bool:
    return bool(reach.named) and within(path, reach.named)


def shares(
    calls: Sequence[WritingCall], changes: Iterable[Change], looked: Mapping[str, int], running: Sequence[Reach]
) -> list[Share]:
    """In the order in which they were made. `looked` has, for a call that a hook held, the last change before it."""
    start = min(call.start for call in calls) - LATEST_LOG
    recent = [change for change in changes if change.seen >= start]
    free = [Write(change, path) for change in recent for path in change.touched if path not in change.taken]
    own = {call.order: _own(call, free, looked.get(call.call_id)) for call in calls}
    # A call that names a file has a better right to it than one that may write anywhere.
    named = {write for call in calls for write in own[call.order] if names(call.reach, write.path)}
    found: list[Share] = []
    for call in calls:
        writes = {
            write
            for write in own[call.order]
            if names(call.reach, write.path) or not (write in named or any(names(r, write.path) for r in running))
        }
        if call.reach.surely and not writes and call.call_id not in looked and not call.reach.named:
            writes = set(_nearest(call, [write for write in free if _reaches(call.reach, write.path)]))
        share = Share([call], writes)
        for other in [other for other in found if not other.writes.isdisjoint(writes)]:
            found.remove(other)
            share = Share(sorted([*other.calls, *share.calls], key=lambda one: one.order), share.writes | other.writes)
        found.append(share)
    return sorted(found, key=lambda share: share.calls[-1].order)


def _own(call: WritingCall, free: list[Write], looked: int | None) -> set[Write]:
    reached = [w for w in free if _reaches(call.reach, w.path) and (looked is None or w.change.number > looked)]
    start = call.start - TICK if looked is None else 0.0
    found = {write for write in reached if start <= write.at <= call.end + TICK}
    missing: dict[str, list[Write]] = {}
    for write in reached if call.reach.named else ():
        if names(call.reach, write.path):
            missing.setdefault(write.path, []).append(write)
    in_time = {write.path for write in found}
    for path in missing.keys() - in_time:
        found.update(_nearest(call, [write for write in missing[path] if not in_time or write.at > call.end]))
    return found


def _nearest(call: WritingCall, writes: list[Write]) -> list[Write]:
    """For a call that wrote nothing in its own time: the log was late, or a later write hides its own."""
    earlier = [write for write in writes if write.at < call.start]
    just_before = [write for write in earlier if write.at >= call.start - BEFORE]
    if hiding := [write for write in writes if write.change.since < call.end < write.at and not just_before]:
        return [write for write in hiding if write.change is hiding[0].change]
    # An edit tool surely wrote its file, however late the log was.
    earlier = just_before or ([] if call.command else [write for write in earlier if write.change.watched])
    return [write for write in earlier if write.change is earlier[-1].change]


def _reaches(reach: Reach, path: str) -> bool:
    if path in reach.named:
        return True
    # Code that changes while a check runs is the person's doing.
    data = reach.data and bears_on_checks(path) and not is_code(path)
    return (reach.anywhere or data or names(reach, path)) and not is_artefact(path)
