"""Whether the agent's work is aimed at a failure. It goes by files, commands and names, never by a prompt's wording."""

import re
from collections.abc import Iterable

from supervisor.events import Check, Failure
from supervisor.paths import file_name, folders, subject_of, within
from supervisor.rules.covers import chosen, is_diagnostic
from supervisor.rules.state import Task, Track
from supervisor.rules.steady import steady

SHORTEST_NAME = 4


def touches(failure: Failure, paths: Iterable[str]) -> bool:
    """One of these is the failure's own file, or one that its trace names."""
    named = tuple(f"/{name}" for name in (failure.path, *failure.points_to) if name)
    # Runners name files from the folder that they ran in.
    return any(f"/{path}".endswith(named) for path in paths)


def is_under_test(failure: Failure, paths: Iterable[str]) -> bool:
    """One of these is what the test is named after, or lies in the package that it tests."""
    if is_diagnostic(failure):
        return False
    # Some runners give no file, and start the id with the module.
    homes = [failure.path] if failure.path else [f"{part}.py" for part in failure.id.split(".")[:-1]]
    subjects = {subject_of(home) for home in homes}
    return any(subject_of(path) in subjects or "/".join(folders(path)) in homes for path in paths)


def singles_out(check: Check, failure: Failure) -> bool:
    names, paths = check.scope.names, check.scope.paths
    return bool(names and chosen(failure, names)) or ("." in file_name(failure.path) and paths == (failure.path,))


def is_named_in(prompt: str, failure: Failure) -> bool:
    test = re.split(r"::|[/.]| > ", failure.id.partition("[")[0])[-1]
    file = file_name(failure.path) if "." in file_name(failure.path) else ""
    return any(len(name) >= SHORTEST_NAME and name in prompt for name in (test, file))


def is_affected(before: Failure, now: Failure) -> bool:
    """It fails with other values. Cut output has no `how`, and says nothing either way."""
    return bool(before.how and now.how) and steady(before.message) != steady(now.message)


def is_aimed_at(task: Task, check: Check, track: Track, failure: Failure, edited: tuple[str, ...]) -> bool:
    """`failure` is the track's as this check reports it, and `edited` the files that were changed for it."""
    if is_named_in(task.asked, failure) or singles_out(check, failure) or touches(failure, edited):
        return True
    if is_affected(track.failure, failure):
        return True
    if any(within(path, edited) for attempt in track.history for path in attempt.approach.paths if edited):
        return True
    # A task that writes tests of its own edits the code for those, and one that stashed its work knows better.
    return not (task.written or track.confirmed_old) and is_under_test(failure, edited)
