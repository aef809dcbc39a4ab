"""What hooks found in the code. A hook that fixed its own finding, or that guards a branch, found nothing."""

from collections.abc import Sequence

from msgspec.structs import replace

from supervisor.checks.causes import obstacle
from supervisor.checks.folder import Folder
from supervisor.checks.hook_runs import HookRun
from supervisor.checks.readers import READERS, read
from supervisor.checks.readers.diagnostics import findings
from supervisor.checks.readers.reading import MAX_FAILURES, Reading, unnamed_failure
from supervisor.events import Check

MENDED = "it fixed its own findings"


def hooks_verdict(check: Check, runs: Sequence[HookRun], folder: Folder, *, all_shown: bool) -> Check:
    """One verdict for several hooks."""
    failed = [run for run in runs if run.result == "fail" and not run.guards]
    named = {run: [f for reading in readings_of(run, folder) for f in reading.failures.values()] for run in failed}
    silent = [run for run in failed if not named[run] and not run.mends]
    obstacles = [obstacle(run.output) or _not_installed(run) for run in silent]
    failures = tuple({failure.id: failure for found in named.values() for failure in found}.values())
    if failures or not all(obstacles):
        names = ", ".join(run.name or "a hook" for run in failed if named[run] or run in silent)
        return replace(
            check,
            outcome="fail",
            failures=failures[:MAX_FAILURES] or (unnamed_failure(check.command, names[:100]),),
            whole=check.whole and all_shown and not silent and len(failures) <= MAX_FAILURES,
            summary=f"{names[:100]} failed",
        )
    if silent:
        return replace(check, outcome="blocked", summary=obstacles[0], cause="environment", whole=False)
    if failed:
        # The other hooks saw the files as they were before, so this is no pass either.
        return replace(check, summary=MENDED, whole=False)
    if all(run.guards for run in runs):
        return replace(check, outcome="blocked", summary="no hook checked the code", whole=False)
    return replace(check, outcome="pass", summary="the hooks passed", whole=check.whole and all_shown)


def readings_of(run: HookRun, folder: Folder) -> list[Reading]:
    """Those that name a failure."""
    if run.result == "pass":
        return []
    readers = [run.reader] if run.reader else READERS
    readings = [reading for reading in read(run.output, folder, readers) if reading.failures]
    if not readings:
        readings = [Reading(folder)]
        findings(run.output, readings[0])
    checking = [reading for reading in readings if not reading.reader or READERS[reading.reader].kind != "run"]
    return [reading for reading in checking or readings if reading.failures]


def _not_installed(run: HookRun) -> str:
    return next((line for line in run.output.split("\n") if line.startswith("Executable `")), "")
