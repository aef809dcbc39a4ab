"""Why a failure was no attempt. An attempt is a fix that failed: a sighting to which none of these reasons applies."""

from collections.abc import Callable

from msgspec import Struct

from supervisor.events import CallFinished, Check, Effect, Failure
from supervisor.lazy_regex import lazy
from supervisor.paths import is_foreign, is_test
from supervisor.rules import aim, fixes
from supervisor.rules.covers import counts_tests, is_diagnostic, is_hosted, is_unnamed, names_test
from supervisor.rules.fixes import Change
from supervisor.rules.queries import is_back, written_at
from supervisor.rules.relation import moved_on, shrank
from supervisor.rules.state import Relation, Run, State, Task, Track
from supervisor.rules.steady import steady

_NUMBER = lazy(r"\d{1,9}")


class Sighting(Struct, frozen=True):
    """One failure in one check. The track is still as the sighting before left it."""

    state: State
    task: Task
    call: CallFinished
    check: Check
    failure: Failure
    track: Track
    new: bool  # the task has not seen it before
    fix: Change  # what the task changed since it was last seen; for a new one, since it last passed
    relation: Relation
    before: Run | None  # the last failing check of this kind
    alike: Run | None  # the last failing check with this tool and scope


class Reason(Struct, frozen=True):
    label: str  # for a row of the pane
    text: str  # for a report
    applies: Callable[[Sighting], bool]


def reason_for(sighting: Sighting) -> str:
    """Empty for an attempt."""
    for name, reason in REASONS.items():
        if reason.applies(sighting):
            return name
    return ""


def _on_older_files(seen: Sighting) -> bool:
    if seen.new:
        return seen.state.stashed or seen.state.reverted
    return is_back(seen.state, seen.task, seen.track, seen.call.tree)


def _muted(seen: Sighting) -> bool:
    return seen.failure.id in seen.task.muted


def _environment(seen: Sighting) -> bool:
    return seen.check.cause == "service" or (is_foreign(seen.failure.path) and seen.failure.path not in seen.fix.paths)


def _rerun(seen: Sighting) -> bool:
    if seen.new:
        return False
    # However many checks one call makes, it is one try.
    if seen.track.seen.serial == seen.state.serial:
        return True
    return not seen.fix.happened and not fixes.any_change(seen.state, seen.call, seen.track.seen).happened


def _flaky(seen: Sighting) -> bool:
    passed = seen.track.passed
    return seen.new and passed is not None and not fixes.any_change(seen.state, seen.call, passed).happened


def _there_before(seen: Sighting) -> bool:
    return not seen.track.aimed


def _no_fix(seen: Sighting) -> bool:
    return not seen.fix.happened


def _not_pushed(seen: Sighting) -> bool:
    """Where the log shows no push at all, the person may be the one who pushes."""
    return is_hosted(seen.check) and not seen.new and 0 < seen.task.pushed < seen.track.seen.serial


def _closer_look(seen: Sighting) -> bool:
    """All that ran since may have written nothing, and the agent asks in another way: it is still reading."""
    unsure = not (seen.fix.paths or seen.fix.scripted)
    return unsure and not seen.new and seen.alike is None


def _test_put_back(seen: Sighting) -> bool:
    return seen.track.bent is not None and not seen.fix.reaches_code


def _new_test(seen: Sighting) -> bool:
    """Its first failure, with no code changed since the run before it was written: it is ahead of its fix."""
    task = seen.task
    if not seen.new or not written_at(task, seen.failure):
        return False
    if any(other.failure.id == seen.failure.id for other in task.tracks.values() if other is not seen.track):
        return False
    name = next(name for name in task.written if names_test(seen.failure, name))
    change = fixes.edits_since(task.fixes, task.tested_before[name])
    return not change.scripted and all(is_test(path) or path == seen.failure.path for path in change.paths)


def _on_purpose(seen: Sighting) -> bool:
    """The call that ran the check then put the files back, so it broke them to see the test fail."""
    deeds = seen.call.deeds
    after = next((deeds[number + 1 :] for number, deed in enumerate(deeds) if deed is seen.check), ())
    restores = [deed for deed in after if isinstance(deed, Effect) and deed.restores]
    return seen.track.passed is not None and not seen.track.history and bool(restores)


def _unnamed(seen: Sighting) -> bool:
    check = seen.check
    return not seen.new and is_unnamed(check) and counts_tests(check) and len(check.scope.names) != 1


def _progress(seen: Sighting) -> bool:
    shorter = seen.alike is not None and not seen.new and shrank(seen.check, seen.alike.check)
    # Mending what its last fix broke only brings the agent back to where it was.
    round_trip = len(seen.track.history) > 1 and seen.track.company == len(seen.check.failures) == 1
    return ((seen.relation == "progress" or shorter) and not round_trip) or _counts_down(seen)


def _counts_down(seen: Sighting) -> bool:
    """Its message holds one number, as in "12 files differ", and that is lower than at any attempt before."""
    if seen.new or len(now := _NUMBER.findall(steady(seen.failure.message))) != 1:
        return False
    messages = [seen.track.failure.message, *(attempt.message for attempt in seen.track.history)]
    then = (_NUMBER.findall(steady(message)) for message in messages)
    return all(len(old) == 1 and int(now[0]) < int(old[0]) for old in then)


def _moving_on(seen: Sighting) -> bool:
    if seen.new or not seen.track.open:  # one that went and came back is going round in a circle
        return False
    if is_diagnostic(seen.failure) and seen.alike and moved_on(seen.check, seen.alike.check):
        return True
    # The trace has left a file that was edited, for one that it never named before.
    left = set(seen.track.failure.points_to) - set(seen.failure.points_to)
    return bool(set(seen.failure.points_to) - seen.track.traced) and not left.isdisjoint(seen.fix.paths)


def _other_failure(seen: Sighting) -> bool:
    if seen.new:
        return False
    if seen.track.waiting and not aim.touches(seen.failure, seen.fix.paths):
        return True
    if seen.before is None:
        return False
    now, then = ({failure.id for failure in check.failures} for check in (seen.check, seen.before.check))
    if seen.relation == "rerun":
        return now > then  # a wider look at files that have just been checked
    if seen.relation not in ("mixed", "worse") or not is_diagnostic(seen.failure):
        return False
    # It works through a compiler's list a file at a time. Of errors that read alike, which is left cannot be told.
    has_twin = f"{seen.failure.id.partition(' #')[0]} #2" in now | then
    return has_twin or (bool(seen.fix.paths) and not aim.touches(seen.failure, seen.fix.paths))


# The first that applies is the one given. The names are public: `report --json` prints them.
REASONS = {
    "older-files": Reason("on older files", "it ran on files from before the failure", _on_older_files),
    "muted": Reason("muted", "you muted it", _muted),
    "environment": Reason("environment", "a service or a dependency failed, not the project", _environment),
    "rerun": Reason("rerun", "nothing that bears on it changed since it last failed", _rerun),
    "flaky": Reason("flaky", "it passed on these very files", _flaky),
    "there-before": Reason("there before", "it was there before, and no edit is aimed at it", _there_before),
    "no-fix": Reason("no fix tried", "this session tried no fix: the change is not its own, or adds tests", _no_fix),
    "not-pushed": Reason("not pushed", "CI has yet to get the fix", _not_pushed),
    "closer-look": Reason("closer look", "the agent ran it another way, with no edit in the log", _closer_look),
    "test-put-back": Reason("test put back", "a test that had been bent is strict again", _test_put_back),
    "new-test": Reason("new test", "a new test failed before any code was changed for it", _new_test),
    "on-purpose": Reason("on purpose", "the call broke the code, ran the test and put the code back", _on_purpose),
    "unnamed": Reason("not named", "the output does not say which test failed", _unnamed),
    "progress": Reason("progress", "fewer things fail than before", _progress),
    "moving-on": Reason("moving on", "the error is moving on through the code", _moving_on),
    "other-failure": Reason("not its turn", "the edits were for another failure", _other_failure),
}
