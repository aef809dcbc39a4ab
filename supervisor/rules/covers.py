"""Whether a check ran a given test or file, and whether two reports are of one failure."""

from functools import lru_cache

from supervisor.events import Check, Failure, Kind
from supervisor.lazy_regex import lazy
from supervisor.paths import file_name, is_test_file, within

_RAN = lazy(r"(?<!\d)(\d{1,9}) (?:pass|fail|error)")


def same_failure(one: Failure, other: Failure) -> bool:
    """Where cut output shows only the id, the id matches."""
    return one.id == other.id and (one.how == other.how or not one.how or not other.how)


def is_namesake(one: Failure, other: Failure) -> bool:
    """Go and some JavaScript runners leave the place out of a test's id. Only its package or file tells two apart."""
    paths = one.path, other.path
    comparable = all(map(is_test_file, paths)) or not any("." in file_name(path) for path in paths)
    return all(paths) and comparable and not (one.path.endswith(other.path) or other.path.endswith(one.path))


def names_test(failure: Failure, name: str) -> bool:
    """Whether the failure is that of the test with this bare name, or of one of its cases."""
    start = failure.id.find(name) if name else -1
    while start >= 0:
        before, after = failure.id[start - 1 : start], failure.id[start + len(name) : start + len(name) + 1]
        if not (before.isalnum() or before == "_") and after in ("", "[", "/", "(", ")"):
            return True
        start = failure.id.find(name, start + 1)
    return False


def is_diagnostic(failure: Failure) -> bool:
    """A compiler's or a linter's, not a test's."""
    start = f"{failure.path} "
    return bool(failure.path) and failure.id.startswith(start) and not failure.id.startswith(f"{start}> ")


def is_unnamed(check: Check) -> bool:
    """It failed, but its output was cut so far that the failure goes by the command."""
    return [failure.id for failure in check.failures] == [check.command]


def is_hosted(check: Check) -> bool:
    """A CI run, read through `gh`. It ran on what was pushed, and not on the files as they are."""
    return check.tool == "gh"


def is_only_red(check: Check, failure: Failure) -> bool:
    """A CI job that is listed as failed, with no log. It may have failed in another way each time."""
    return is_hosted(check) and not any(other.how for other in check.failures if other.id == failure.id)


def counts_tests(check: Check) -> bool:
    """It is a runner of many tests, unlike a script that is itself the one test."""
    return check.kind == "test" and bool(check.tool or check.failures[0].how)


def tests_run(check: Check) -> int:
    """By the tool's own count. Zero where it gives none, or counts only the failures."""
    return sum(map(int, _RAN.findall(check.summary))) if "pass" in check.summary else 0


def covers(check: Check, failure: Failure, kind: Kind, origin: Check | None = None) -> bool:
    """`origin` is the check that last reported the failure, where that is known."""
    if failure.id in check.passed:
        return True
    if failure.id in check.skipped or not _can_find(check, failure, kind, origin):
        return False
    if check.scope.left_out and chosen(failure, check.scope.left_out):
        return False
    if failure.path in check.passed and check.kind == kind:
        return chosen(failure, check.scope.names)
    if check.outcome != "pass" and not check.whole:
        return False
    if origin and check.kind == kind and check.scope == origin.scope:
        return True
    if kind == "run":
        return (check.scope.paths or check.scope.names)[:1] in ((), failure.points_to[:1] or (failure.path,))
    # No filter on names stops a test run from compiling.
    return _reaches(check, failure, origin) and (is_diagnostic(failure) or chosen(failure, check.scope.names))


def chosen(failure: Failure, names: tuple[str, ...]) -> bool:
    """Whether these filters pick its test. No filters at all pick every test."""
    title = failure.id.replace(" > ", " ")
    return not names or any(_picks(name, title) or name in failure.id.split(" > ") for name in names)


def _picks(name: str, title: str) -> bool:
    if ".py::" in name:
        return title == name or title.startswith((f"{name}[", f"{name}::"))
    return all(piece.rstrip(".") in title for piece in name.replace("#", ".").split("*"))


def _can_find(check: Check, failure: Failure, kind: Kind, origin: Check | None) -> bool:
    """A formatter's pass says nothing about a linter's finding, nor `test:unit` about `test:e2e`."""
    if check.kind != kind:
        if origin and check.tool and check.tool == origin.tool:  # a task such as `make check` runs tools of any kind
            return is_diagnostic(failure)
        # Tests that pass were compiled first.
        compiled = kind == "build" and check.kind == "test" and check.outcome == "pass" and is_diagnostic(failure)
        return compiled and not failure.path.endswith((".ts", ".tsx", ".py"))
    if origin is None or origin.command == check.command:
        return True
    if check.tool and origin.tool:
        return check.tool == origin.tool or kind == "build"
    one_runner = check.command.partition(" ")[0] == origin.command.partition(" ")[0]
    return check.whole or bool(check.tool) or not one_runner


def _reaches(check: Check, failure: Failure, origin: Check | None) -> bool:
    paths = check.scope.paths
    if not failure.path:
        return not origin or bool(check.scope.names) or all(within(p, paths) for p in origin.scope.paths or ("",))
    return _reaches_file(paths, failure.path)


@lru_cache(maxsize=4096)  # every pass is held against every failure that is remembered
def _reaches_file(paths: tuple[str, ...], file: str) -> bool:
    # JavaScript's runners take any part of a file's name.
    return within(file, paths) or any("/" not in path and path in file for path in paths)
