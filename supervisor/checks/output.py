"""Output made fit to read: bounded in size, and without colours or a task runner's prefixes."""

from itertools import pairwise

from supervisor.lazy_regex import pattern
from supervisor.text import head_and_tail, plain

MAX_OUTPUT = 400_000
# Patterns work within a line, so short lines keep them all linear in the size of the output.
MAX_LINE = 500

_PREFIX = pattern(
    r"^(?:\[(?!(?:ERROR|INFO|WARN|WARNING|warn|error)\])[a-z\d@][\w:@/.-]{0,60}\](?: |$)"  # mise, concurrently
    r"|[\w@/.-]{1,80}(?::| )(?:build|test|lint|typecheck|type-check|check|check-types)(?::[\w-]{1,30}){0,2}:(?: |$)"
    r"|[\w.-]{1,60}-\d {1,20}\| )"  # turbo and pnpm above; docker compose here
)
# A complaint about the person's shell set-up, which Claude Code prints before every command's output.
_START_UP = pattern(r"^\S*/shell-snapshots/snapshot-\S+ .*\n?")
# The last line that pytest, unittest, jest, vitest, bun, node or cargo prints for a run.
_LAST_LINE = pattern(
    r"^(?:=* ?\d+ [a-z][a-z\d, ]* in [\d.]+s.*|OK|(?:OK|FAILED) \(.*=.*\)|Ran all test suites.*| +Duration .*"
    r"|Ran \d+ tests? across .*|[#ℹ] duration_ms .*|test result: .*)$"
)
# Where a runner says that it ran a workspace's task.
_MOVED = pattern(
    r"^(?:npm (?:error|ERR!) path |> \S+@\S* \S+ | RUN +v\S+ |make(?:\[\d\])?: Entering directory ')(/[^\s']+)"
    r"| command \((/[^\s)]+)\) "
)


def cleaned(output: str) -> tuple[str, bool]:
    """The text, and whether its middle was left out."""
    text = head_and_tail(output, MAX_OUTPUT)
    if not text.replace("\n", "").replace("\t", "").isprintable():
        text = plain(text.replace("\x1b[1G", "\r"))  # both go back to the start of the line
    text = text.partition("\nShell cwd was reset to ")[0]  # the agent's own note, at the end
    if "/shell-snapshots/" in text:
        text = _START_UP.sub("", text)
    lines = text.split("\n")
    if len(text) > MAX_LINE and max(map(len, lines)) > MAX_LINE:
        text = "\n".join([line[:MAX_LINE] for line in lines])
    return text, len(output) > MAX_OUTPUT


def unprefixed(text: str) -> str:
    return _PREFIX.sub("", text)


def moved_to(text: str) -> str:
    """The folder that a task's paths start from, if its runner names just one."""
    folders = {one or other for one, other in _MOVED.findall(head_and_tail(text, 6000))}
    return folders.pop() if len(folders) == 1 else "."


def runs(text: str) -> list[str]:
    """Split after each test runner's last line."""
    ends = [found.end() for found in _LAST_LINE.finditer(text)]
    return [text[start:end] for start, end in pairwise([0, *ends])]
