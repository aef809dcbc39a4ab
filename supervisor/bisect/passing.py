"""What one run says about one test. A pass means that the test ran and passed, which an exit status cannot show."""

import re
from collections.abc import Callable, Collection, Mapping
from typing import Literal

from supervisor.checks.readers.reading import tally
from supervisor.events import Check, Failure
from supervisor.paths import file_name, is_source
from supervisor.rules.covers import covers, is_diagnostic

# `absent`: the runner worked, and left the test out. `unresolved`: it broke before it could say.
Showing = Literal["pass", "fail", "absent", "unresolved"]
Read = Callable[[Collection[str]], Mapping[str, bytes]]

_NAMES_EACH_PASS = ("pytest", "unittest", "cargo test")  # by the id that its failure would have
_SKIPS = re.compile(rb"\.(?:skip|todo)\b|\bx(?:it|test|describe)\b")
_MOST_READ = 200


def seen_in(check: Check, failure: Failure, logged: Check) -> Showing:
    if any(other.id == failure.id for other in check.failures):
        return "fail"
    if failure.id in check.passed:
        return "pass"
    if failure.id in check.skipped or check.summary == "no tests ran":
        return "absent"
    if check.outcome not in ("pass", "fail"):
        return "unresolved"
    if failure.id == logged.command or _is_whole_file(failure, logged):
        return "pass" if check.outcome == "pass" else "unresolved"
    lists_all = check.tool in _NAMES_EACH_PASS and check.summary and len(check.passed) >= tally(check.summary, "passed")
    if lists_all and not is_diagnostic(failure):
        return "absent" if check.outcome == "pass" else "unresolved"
    # A file that no longer loads or compiles reports itself, and none of what is in it.
    hidden = any(
        is_diagnostic(other) != is_diagnostic(failure) or other.id in (other.path, check.command)
        for other in check.failures
    )
    return "pass" if not hidden and covers(check, failure, logged.kind, logged) else "unresolved"


def holds_test(failure: Failure, changed: Collection[str], read_now: Read, read_then: Read) -> bool:
    """Many runners never name a test that passed, so it must at least be in the files. True when in doubt."""
    if is_diagnostic(failure):
        return True
    if "." in file_name(failure.path):
        homes = [path for path in changed if f"/{path}".endswith(f"/{failure.path}")]
    else:
        homes = [path for path in changed if is_source(path)][:_MOST_READ]
    if not homes or failure.id == failure.path:
        return not homes or bool(read_then(homes))
    name = re.compile(rb"(?<!\w)%b(?!\w)" % re.escape(_bare_name(failure).encode(errors="replace")))

    def has_it(files: Mapping[str, bytes]) -> bool:
        lines = (line for data in files.values() if name.search(data) for line in data.split(b"\n"))
        return any(name.search(line) and not _SKIPS.search(line) for line in lines)

    return has_it(read_then(homes)) or not has_it(read_now(homes))


def _is_whole_file(failure: Failure, logged: Check) -> bool:
    """It could not be loaded. unittest names such a module by its dotted path."""
    if logged.tool == "unittest":
        return failure.how.startswith(("Import", "Module", "Syntax")) and _bare_name(failure) in failure.path
    return failure.id == failure.path


def _bare_name(failure: Failure) -> str:
    if " > " in failure.id or " " in failure.id.partition("[")[0]:
        return failure.id.rpartition(" > ")[2]
    name = failure.id.partition("[")[0]
    return name.rpartition("::")[2] if "::" in name else name.partition("/")[0].rpartition(".")[2]
