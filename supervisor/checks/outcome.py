"""One check's outcome, from what its readers found and what the shell tells."""

from msgspec import Struct
from msgspec.structs import replace

from supervisor.checks.arguments import has_letter
from supervisor.checks.causes import cause_of, obstacle, telling_lines
from supervisor.checks.chain import Chain
from supervisor.checks.hook_checks import MENDED, hooks_verdict
from supervisor.checks.hook_runs import hook_runs, mended
from supervisor.checks.readers import READERS, general
from supervisor.checks.readers.diagnostics import findings
from supervisor.checks.readers.reading import MAX_FAILURES, MAX_NAMES, Reading, unnamed_failure
from supervisor.checks.runners import tasks_of
from supervisor.checks.scripts import verifies
from supervisor.checks.tools import HOOK_MANAGERS, TOOLS
from supervisor.events import Check
from supervisor.lazy_regex import pattern
from supervisor.text import count

_NOT_STARTED = (126, 127)
_KILLED = (124, 130, 137, 143)
_TROUBLE = ("rror", "FAIL", "✗", "✘", "❌")
_GIT_SAYS = pattern(
    r"^(?:error: (?:could not apply|pathspec|Your local changes|failed to push|cannot (?:pull|rebase))|hint: "
    r"|CONFLICT \(|Could not apply |\[[^\]\n]+ [\da-f]{7,}\] ).*"
)
_GO_COMPLAINS = pattern(r"^(?:# |go: |vet: |package |pattern |\S+\.go:\d|\S+: (?:warning|error|note): )")
# These end with a line of their own whenever a task fails.
_ANNOUNCE_FAILURE = ("make", "just", "mise", "pnpm", "bun", "turbo")


class OutputEvidence(Struct, frozen=True):
    text: str
    readings: list[Reading]
    passed: bool | None  # by its own exit status
    exit_code: int | None  # of the whole command
    cut: bool
    alone: bool  # no other check shares the output
    alone_of_kind: bool
    chain: Chain
    at: int


def verdict(check: Check, evidence: OutputEvidence) -> Check:
    text, readings, passed = evidence.text, evidence.readings, evidence.passed
    if any(READERS[reading.reader].kind != "run" and reading.outcome != "unknown" for reading in readings):
        # Tests print tracebacks, even when they pass.
        readings = [reading for reading in readings if READERS[reading.reader].kind != "run"]
    if not passed and (hooks := _by_hooks(check, evidence)):
        return hooks
    outcomes = {reading.outcome for reading in readings}
    # A task, a plugin or a flag can swallow the status. The runner's own closing count is then believed.
    swallowed = any(r.verdict == "fail" and r.counted and r.failures for r in readings)
    if passed and not (swallowed and check.kind == "test" and evidence.alone):
        return (check.kind == "test" and _idle(check, readings, evidence)) or _passed(check, readings)
    if "fail" in outcomes:
        return _failed(check, readings, evidence)
    if passed is None and not _end_is_shown(evidence):
        # Without a closing count, each `ok` speaks for one package only.
        for reading in readings:
            if reading.verdict == "pass" and reading.counted is None and reading.summary == "ok":
                return replace(_named(check, readings), whole=False)
    if passed is None and "pass" in outcomes and check.tool in TOOLS:
        return _passed(check, readings, evidence)
    if (
        (passed is False or "pass" not in outcomes)
        and (why := obstacle(_own_words(evidence)))
        and not general.ran(text)
    ):
        return replace(check, outcome="blocked", summary=why, cause="environment", whole=False)
    if idle := _idle(check, readings, evidence):
        return idle
    if passed is False:
        if evidence.exit_code in _NOT_STARTED:
            return replace(check, outcome="blocked", summary="it could not start", cause="environment", whole=False)
        if evidence.exit_code in _KILLED:
            return replace(check, summary="stopped before it finished", whole=False)
        if check.kind == "lint" and evidence.alone and mended(text) and not any(r.warnings for r in readings):
            return replace(check, summary=MENDED, whole=False)
        return _failed(check, readings, evidence)
    return _without_status(check, readings, evidence)


def crash(check: Check, evidence: OutputEvidence) -> Check | None:
    """A program, or a task whose name says nothing, is a check only if its output shows it."""
    if evidence.passed or (evidence.passed is None and not evidence.readings and _ended_well(evidence)):
        return _passed(check, evidence.readings)
    failing = [reading for reading in evidence.readings if reading.failures]
    if not failing and not _objects(check, evidence):
        return None
    failed = _failed(check, failing, evidence)
    # Its first pointer is the program that crashed, so that only a clean run of that program covers it.
    entry = (check.scope.paths or check.scope.names)[:1] if check.kind == "run" else ()
    failures = (replace(f, points_to=tuple(dict.fromkeys((*entry, *f.points_to)))) for f in failed.failures)
    return replace(failed, failures=tuple(failures))


def _by_hooks(check: Check, evidence: OutputEvidence) -> Check | None:
    """For a hook manager, or a task that starts one."""
    if check.tool not in HOOK_MANAGERS and (check.tool or not evidence.alone):
        return None
    if not (runs := hook_runs(evidence.text)):
        return None
    chain, at = evidence.chain, evidence.at
    all_shown = chain.shows_all(at) and not evidence.cut
    found = hooks_verdict(check, runs, chain.programs[at].folder, all_shown=all_shown)
    # What failed may be in a part that was cut, or in another step of the task.
    unexplained = evidence.passed is False and all(run.result == "pass" for run in runs)
    if found.outcome != "fail" and (unexplained or any(reading.failures for reading in evidence.readings)):
        return None
    return found


def _own_words(evidence: OutputEvidence) -> str:
    """The output without what `echo` and git added to it."""
    chain = evidence.chain
    echoed = chain.said_by_others()
    text = "\n".join(line for line in evidence.text.split("\n") if line.strip() not in echoed)
    return _GIT_SAYS.sub("", text) if any(program.name == "git" for program in chain.programs) else text


def _objects(check: Check, evidence: OutputEvidence) -> bool:
    """A script that is named for checking says that something is wrong."""
    if not any(map(verifies, check.scope.paths[:1])) or not evidence.chain.only_cut(evidence.at):
        return False
    if obstacle(evidence.text) or evidence.exit_code in (*_NOT_STARTED, *_KILLED) or "usage:" in evidence.text.lower():
        return False
    text = evidence.text
    return evidence.passed is False or (
        evidence.alone and bool(general.failed_tests(text) or general.marked(text) or general.ran(text))
    )


def _ended_well(evidence: OutputEvidence) -> bool:
    """Its status is hidden, but all that it printed is shown, and no error is in it."""
    chain, at = evidence.chain, evidence.at
    seen = evidence.exit_code == 0 and chain.shows_all(at) and not chain.programs[at].shell.loose
    return seen and not any(mark in evidence.text for mark in _TROUBLE) and not obstacle(evidence.text)


def _without_status(check: Check, readings: list[Reading], evidence: OutputEvidence) -> Check:
    chain, at = evidence.chain, evidence.at
    text = _own_words(evidence)
    guess = Reading(chain.programs[at].folder)
    tool = TOOLS.get(check.tool)
    tool_passed = any(reading.verdict == "pass" for reading in readings)
    if evidence.alone or not (tool and tool.reads):
        general.verdict(text, guess, tool_passed=tool_passed)
    if guess.verdict == "unknown" and not tool_passed and check.kind != "test" and evidence.alone:
        general.named(text, guess, check.kind)
    if guess.outcome == "fail" and (
        evidence.alone or _only_tests(check, text, evidence) or _only_task(check, evidence)
    ):
        return _failed(check, readings, evidence)
    if evidence.alone and chain.counted_failures(at):
        summary = f"{evidence.text.strip()[:9]} failed"
        failures = (unnamed_failure(check.command, summary),)
        return replace(check, outcome="fail", failures=failures, whole=False, summary=summary)
    if tool_passed and guess.verdict != "fail":
        return _passed(check, readings, evidence)
    if guess.verdict == "pass":
        return replace(_passed(check, readings, evidence), summary=guess.summary)
    finished = evidence.exit_code is not None and evidence.exit_code not in _KILLED
    if finished and guess.verdict == "unknown" and _silence_is_success(check, text, evidence):
        return _passed(check, readings)
    return replace(check, whole=False, passed=tuple(name for r in readings for name in r.passed)[:MAX_NAMES])


def _only_tests(check: Check, text: str, evidence: OutputEvidence) -> bool:
    """Among checks of other kinds, a failed test can only be this one's."""
    return check.kind == "test" and evidence.alone_of_kind and bool(general.failed_tests(text))


def _only_task(check: Check, evidence: OutputEvidence) -> bool:
    """A task runner's failure is this one's if it names the task, or if the other tools were run directly."""
    tasks = {at: found for at, program in enumerate(evidence.chain.programs) if (found := tasks_of(program))}
    named = any(f'script "{task.name}" exited' in evidence.text for task in tasks.get(evidence.at, ()))
    return not check.tool and (named or (list(tasks) == [evidence.at] and general.task_failed(evidence.text)))


def _go_said_nothing(check: Check, text: str, evidence: OutputEvidence) -> bool:
    """go marks every complaint, so it can be seen to have made none, whatever other programs printed."""
    chain, at = evidence.chain, evidence.at
    return check.tool in ("go build", "go vet") and chain.only_cut(at) and not _GO_COMPLAINS.search(text)


def _silence_is_success(check: Check, text: str, evidence: OutputEvidence) -> bool:
    chain, at, tool = evidence.chain, evidence.at, TOOLS.get(check.tool)
    if not chain.only_cut(at) or evidence.cut:
        return False
    if not evidence.alone and _go_said_nothing(check, text, evidence):
        return True
    if not tool and chain.programs[at].name in _ANNOUNCE_FAILURE:
        return chain.shows_all(at) or all(program.name != "head" for program in chain.filters(at))
    quiet = check.kind == "build" or (tool.quiet if tool else check.kind != "test")
    if quiet and tool and tool.reads and chain.shows_all(at) and not (evidence.alone and any(telling_lines(text))):
        return True
    filtered = any(program.name not in ("head", "tail") for program in chain.filters(at))
    return (quiet or filtered) and not any(line.strip() and line[:2] not in ("> ", "$ ") for line in text.split("\n"))


def _end_is_shown(evidence: OutputEvidence) -> bool:
    """Or at least a failure there would have been."""
    chain, at = evidence.chain, evidence.at
    for program in chain.filters(at):
        if program.name == "head" and not chain.fits(program):
            return False
        if "grep" in program.name and not has_letter(program.args, "v") and "fail" not in program.text.lower():
            return False
    return True


def _idle(check: Check, readings: list[Reading], evidence: OutputEvidence) -> Check | None:
    """It found no test to run."""
    if any(reading.partial for reading in readings) and not evidence.chain.shows_all(evidence.at):
        return None
    if readings and all(reading.outcome == "blocked" for reading in readings):
        return replace(check, outcome="blocked", summary=readings[0].summary, whole=False)
    return None


def _named(check: Check, readings: list[Reading]) -> Check:
    passed = dict.fromkeys(name for reading in readings for name in reading.passed)
    skipped = dict.fromkeys(name for reading in readings for name in reading.skipped)
    return replace(check, passed=tuple(passed)[:MAX_NAMES], skipped=tuple(skipped)[:MAX_NAMES])


def _passed(check: Check, readings: list[Reading], evidence: OutputEvidence | None = None) -> Check:
    """With `evidence`, only the output says so: a filter may have dropped the part that failed."""
    summary = next((reading.summary for reading in readings if reading.verdict == "pass"), "")
    closed = any(reading.counted is not None for reading in readings)
    whole = check.whole and (evidence is None or closed or evidence.chain.only_cut(evidence.at))
    return replace(_named(check, readings), outcome="pass", summary=summary, whole=whole)


def _failed(check: Check, readings: list[Reading], evidence: OutputEvidence) -> Check:
    chain = evidence.chain
    all_shown = chain.shows_all(evidence.at) and not evidence.cut
    failing = [reading for reading in readings if reading.outcome == "fail"]
    # To a tool that we do not know, a reader's count alone is a chance likeness.
    if check.tool in TOOLS and not TOOLS[check.tool].reads:
        failing = [reading for reading in failing if reading.failures]
    if not failing:
        failing = [_unexplained(check, readings, evidence)]
    elif check.kind in ("lint", "type") and evidence.alone and not any(reading.failures for reading in failing):
        findings(evidence.text, failing[0])  # it counted them in a layout that its reader does not know
    failures = list({f.id: f for reading in failing for f in reading.failures.values()}.values())
    whole = bool(failures) and len(failures) <= MAX_FAILURES
    for reading in failing:
        counted = reading.counted and (all_shown or len(reading.failures) >= reading.counted)
        whole = whole and not reading.partial and bool(counted or all_shown)
    ours = [failure for failure in failures if cause_of(failure.message) != "environment"]
    # Where no tool named the failures, the other error lines are likely to follow from the obstacle.
    if len(ours) < len(failures) and not (ours and any(reading.reader for reading in failing)):
        why = next(failure.message for failure in failures if failure not in ours)
        return replace(check, outcome="blocked", summary=why, cause="environment", whole=False)
    failures, whole = ours, whole and len(ours) == len(failures)
    causes = {cause_of(failure.message) for failure in failures}
    cause = causes.pop() if len(causes) == 1 else ""
    summary = next((reading.summary for reading in failing if reading.verdict == "fail" and reading.summary), "")
    tools = {READERS[reading.reader].tool for reading in failing if reading.reader}
    unnamed = unnamed_failure(check.command, general.counted(summary) or _all_that_shows(check, evidence))
    return replace(
        _named(check, readings),
        outcome="fail",
        tool=check.tool or (tools.pop() if len(tools) == 1 else ""),
        failures=tuple(failures[:MAX_FAILURES] or [unnamed]),
        whole=whole,
        summary=summary or (count(len(failures), "failure") if whole else "failed"),
        cause=cause,
    )


def _unexplained(check: Check, readings: list[Reading], evidence: OutputEvidence) -> Reading:
    """It failed, and no reader saw an error: then warnings were the cause, or the tool is one that we do not know."""
    reading = Reading(evidence.chain.programs[evidence.at].folder)
    reading.warnings = [warning for other in readings for warning in other.warnings]
    reading.promote_warnings()
    nameless = _tests_lost_their_names(check, evidence)
    if not reading.failures:
        # `test_cart.py:7: AssertionError` is a place in any of that file's tests.
        by_file = not (nameless and check.tool in TOOLS and TOOLS[check.tool].reads)
        general.named(evidence.text, reading, check.kind, by_file=by_file)
    if not reading.failures and check.kind == "lint":
        reading.promote_warnings()
    # Where the agent cut a known tool's output, the cause is in the part that we do not have.
    if not reading.failures and not (evidence.cut and readings) and not nameless:
        all_shown = evidence.alone and evidence.chain.shows_all(evidence.at)
        general.by_error_lines(_own_words(evidence), reading, check.kind, all_shown=all_shown)
    return reading


def _all_that_shows(check: Check, evidence: OutputEvidence) -> str:
    """For a task: that it ran tests, and is not itself the one test."""
    if check.tool or check.kind != "test":
        return ""
    return general.counted(evidence.text[-3000:]) or ("AssertionError" if general.asserts(evidence.text) else "")


def _tests_lost_their_names(check: Check, evidence: OutputEvidence) -> bool:
    """A runner names the tests that fail. If no name is left, an error line could be that of any of them."""
    if check.kind != "test":
        return False
    from_a_runner = check.tool in TOOLS or any(READERS[r.reader].kind == "test" for r in evidence.readings)
    filtered = not evidence.chain.shows_all(evidence.at)
    if from_a_runner:
        return filtered or general.ran(evidence.text) or general.asserts(evidence.text)
    return general.asserts(evidence.text) and (filtered or general.ran(evidence.text))
