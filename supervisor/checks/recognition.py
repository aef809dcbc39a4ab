"""A program that is in no table is a check if it prints a known tool's closing words, and is not just showing a log."""

from collections.abc import Sequence

from msgspec.structs import replace

from supervisor.checks.arguments import operands
from supervisor.checks.git import git_verb
from supervisor.checks.planning import Link, check_within
from supervisor.checks.programs import Program
from supervisor.checks.readers import READERS, read
from supervisor.checks.readers.reading import Reading
from supervisor.checks.scripts import inline_code
from supervisor.checks.writes import HARMLESS
from supervisor.events import Check, Effect
from supervisor.lazy_regex import pattern, words

CLOSING_WORDS = 3000  # how far from the end they are sought

# These print nothing that could be taken for a tool's output.
_SILENT = words(
    ": cd pushd popd export set unset true false sleep mkdir rm touch cp mv source . exit wait chmod ls pwd date test "
    "kill pkill which wc"
)
_SILENT_GIT = words("add commit push status stash checkout switch fetch pull rebase restore reset rm mv branch tag")
_SHOWING = words(
    "cat head tail nl less more bat sed awk gawk perl sort tee curl wget http gh glab git screen zless zgrep unzip tar "
    "sqlite3 psql find xmllint yq codex claude gemini aider opencode copilot pi qwen kilo"
)
_REMOTE = words("docker docker-compose podman kubectl ssh")
_NAMED_FOR_SHOWING = pattern(r"(?i)(?<![a-z])(?:show|logs?|cat|view|print|read|tail|dump|history|last|review)(?![a-z])")
_SAVED_OUTPUT = (".log", ".txt", ".out", ".output")


def is_silent(program: Program) -> bool:
    """Or it only filters what another printed."""
    if program.shell.joint == "|" or program.shell.hidden or program.name in _SILENT:
        return True
    if program.name in ("echo", "printf"):
        return not any("\n" in arg or "\\n" in arg or "$(" in arg for arg in program.args)
    verb, args = git_verb(program)
    return verb in _SILENT_GIT or (verb == "log" and "--oneline" in args)


def candidate(links: Sequence[Link]) -> int | None:
    """The one program that can have printed the output, if it may be a check."""
    loud = [at for at, link in enumerate(links) if not is_silent(link.program)]
    if len(loud) != 1:
        return None
    link = links[loud[0]]
    program = link.program
    if any(not isinstance(deed, Effect) or deed.kind != "write" for deed in link.deeds):
        return None
    if link.maybe and (link.maybe.scope.names or link.maybe.kind != "run" or program.args[:1] == ["run"]):
        return None  # a task, or the project's own program, is judged as a run
    if program.name in _REMOTE:
        return loud[0] if "logs" not in program.args and check_within(program) else None
    if program.name in HARMLESS or program.name in _SHOWING or inline_code(program) or program.shell.source:
        return None
    names = [program.name, *(arg.rpartition("/")[2] for arg in operands(program.args)[:1])]
    if any(_NAMED_FOR_SHOWING.search(name[:100]) for name in names) and not check_within(program):
        return None
    return None if any(arg.endswith(_SAVED_OUTPUT) for arg in operands(program.args)) else loud[0]


def recognised(program: Program, text: str, report: Reading | None, *, passed: bool) -> Check | None:
    """The check that it turns out to be, not yet judged. `passed` says that its own exit status was 0."""
    end = text[-CLOSING_WORDS:]
    readings = [report] if report else list(filter(_is_conclusive, read(end, program.folder, READERS)))
    # A program that prints a failure and ends well has only quoted it.
    if not readings or (passed and any(reading.outcome == "fail" for reading in readings)):
        return None
    if inner := check_within(program):
        return replace(inner, command=program.text)
    # Many scripts of people's own say "All checks passed!".
    readings = [reading for reading in readings if reading.reader != "ruff" or reading.failures]
    if not (reading := min(readings, key=_rank, default=None)):
        return None
    return Check(READERS[reading.reader].kind, "unknown", "", program.text, whole=False)


def _is_conclusive(reading: Reading) -> bool:
    kind = READERS[reading.reader].kind
    if kind == "run" or reading.outcome not in ("pass", "fail"):
        return False
    if reading.reader == "gotest":
        return reading.summary == "ok" or (reading.verdict == "fail" and bool(reading.failures))
    if reading.outcome == "fail" and kind != "test":
        return bool(reading.failures) and (reading.verdict == "fail" or reading.reader == "tsc")
    return reading.counted is not None and (bool(reading.summary) or reading.reader == "rustc")


def _rank(reading: Reading) -> tuple[bool, bool]:
    """What failed comes first, and then tests, which run last."""
    return reading.outcome != "fail", READERS[reading.reader].kind != "test"
