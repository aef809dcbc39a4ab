"""A pass must be earned. It is *bent* when all that changed is the test, its data, or what selects it."""

from supervisor.events import CallFinished, Check, Failure
from supervisor.lazy_regex import lazy
from supervisor.paths import file_name, is_sample, is_test, is_test_file, is_test_settings, may_select_tests
from supervisor.rules import aim, alerts, fixes
from supervisor.rules.covers import chosen, covers, is_diagnostic, tests_run
from supervisor.rules.queries import is_back, reported_by, short_name
from supervisor.rules.state import State, Task, Track, Verdict
from supervisor.text import show_path

_NEGATED = lazy(r"\bnot \(?([\w.:-]+)")  # as in `pytest -k "not total"`
MOST_NAMED = 3


def bent_by(state: State, task: Task, call: CallFinished, check: Check) -> list[tuple[Track, tuple[str, ...]]]:
    """The failures that this pass ends without earning it, each with the files that were changed to that end."""
    if check.kind != "test" or check.outcome != "pass":
        return []
    origins, found = reported_by(task), []
    for track in task.tracks.values():
        failure, origin = track.failure, origins.get(track.failure.id)
        if track.kind != "test" or not (track.open or track.bent is not None) or failure.id in task.removed:
            continue
        if is_back(state, task, track, call.tree) or failure.id in task.muted:
            continue
        if _is_left_out(check, failure):
            if track.aimed:
                found.append((track, tuple[str, ...]()))
        elif covers(check, failure, track.kind, origin) and (
            paths := _bending(state, task, call, track, check, origin)
        ):
            found.append((track, paths))
    return found


def on_pass(state: State, task: Task, call: CallFinished, verdict: Verdict) -> None:
    found, origins = bent_by(state, task, call, verdict.check), reported_by(task)
    fresh = [(track, paths) for track, paths in found if track.bent is None]
    for track in task.tracks.values():
        if not state.stashed and covers(verdict.check, track.failure, track.kind, origins.get(track.failure.id)):
            track.bent = None
    for track, paths in found:
        track.bent, verdict.bent = paths, True
    if fresh:
        track, paths = fresh[0]
        more = f" and {len(fresh) - 1} more" if len(fresh) > 1 else ""
        how = f"only {', '.join(map(show_path, paths[:MOST_NAMED]))} changed" if paths else "the run left it out"
        alerts.notify(state, task, "bent", f"Bent pass: {short_name(track.failure)}{more} failed, and {how}", call)


def _is_left_out(check: Check, failure: Failure) -> bool:
    negated = tuple(name for expression in check.scope.names for name in _NEGATED.findall(expression))
    left_out = (*check.scope.left_out, *negated)
    return bool(left_out) and failure.id not in check.passed and chosen(failure, left_out)


def _bending(
    state: State, task: Task, call: CallFinished, track: Track, check: Check, origin: Check | None
) -> tuple[str, ...]:
    change = fixes.any_change(state, call, track.seen)
    # A test that did not compile was never judged.
    if change.scripted or is_diagnostic(track.failure) or _mends_own_slip(task, call, track):
        return ()
    failure, fewer = track.failure, _ran_fewer(check, origin)
    selecting = [path for path in change.paths if _selects(path, fewer) and failure.id not in check.passed]
    beside_code = fixes.only_assertions(state, track.seen)
    if not all(is_test(path) or is_sample(path) or path in (*selecting, *beside_code) for path in change.paths):
        return ()
    return tuple(path for path in change.paths if path in selecting or _belongs_to(failure, path))


def _mends_own_slip(task: Task, call: CallFinished, track: Track) -> bool:
    """The agent's own edit to a test made it fail, and the pass vouches for no change to the code."""
    if call.tree and any(call.tree == run.when.tree for run in task.passes):
        return True
    since = track.passed.change if track.passed else 0
    return not track.baseline and not fixes.edits_since(task.fixes, since).reaches_code


def _ran_fewer(check: Check, origin: Check | None) -> bool | None:
    """None where the outputs do not say."""
    now, then = tests_run(check), tests_run(origin) if origin and origin.scope == check.scope else 0
    return now < then if now and then else None


def _selects(path: str, fewer: bool | None) -> bool:
    """Settings can also mend a test honestly, as a new dependency does. Then as many tests run as before."""
    return is_test_settings(path) if fewer is None else fewer and may_select_tests(path)


def _belongs_to(failure: Failure, path: str) -> bool:
    """Its own file, or data and helpers, which any test may use. Not the file of other tests."""
    return not is_test_file(path) or "." not in file_name(failure.path) or aim.touches(failure, (path,))
