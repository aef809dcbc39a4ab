"""Why a call failed, and whether the project is to blame."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Literal

from supervisor.checks.output import cleaned
from supervisor.lazy_regex import pattern, phrases
from supervisor.text import head_and_tail, one_line

MAX_SEARCHED = 12_000

# Plain phrases in lower case, because a substring search is far quicker than a pattern.
_CANNOT_START = phrases(
    "command not found|executable file not found|is not recognized as an internal|failed to spawn|"
    "could not determine executable to run|missing script|script not found|no rule to make target|"
    "no targets specified and no makefile|does not contain recipe|no justfile found|error no task |are not trusted|"
    "no such command|unrecognized subcommand|can't open file|can't cd to|could not read package.json|no package.json|"
    "could not find `cargo.toml`|go.mod file not found|cannot find main module|does not contain main module|"
    "matched no packages|directory not found|no go files |missing go.sum entry|there is no pom in this directory|"
    "error: unrecognized arguments|flag provided but not defined|unknown flag|error: unknown option|"
    "error: unexpected argument|parallel golangci-lint is running|executable doesn't exist|"
    "externally-managed-environment|node_modules missing|this is not the tsc command|is configured to use |"
    "couldn't find an eslint.config|no files matching the pattern|can't read file|cannot read file|err_pnpm_no_|"
    "err_pnpm_recursive_run_no_script|updates to go.mod needed|missing dependency  cannot find|no hooks found|"
    "no hook with id|cannot write multiple packages|can't find a root directory|bad interpreter|"
    "does not match go tool version|go.mod requires go >=|err_pnpm_unsupported_engine|requires a different python"
)
# No test expects these, so they mean the same inside a test's failure.
_MACHINE = phrases(
    "operation not permitted|read-only file system|no space left on device|cannot allocate memory|sandbox denied|"
    "failed in sandbox|could not resolve host|temporary failure in name resolution|name or service not known|"
    "nodename nor servname|no such host|network is unreachable| enotfound|eai_again|tls handshake timeout|"
    "cannot connect to the docker daemon|is the docker daemon running|could not find a working container runtime|"
    "could not find a valid docker environment|rootless docker not found|executable doesn't exist at|"
    "compiled against a different node.js version|disk quota exceeded|unable to locate credentials"
)
_OUTSIDE = _MACHINE + phrases(
    "permission denied|too many open files|etimedout|econnreset|i/o timeout|error connecting to|failed to download|"
    "could not transfer artifact|rate limit exceeded|rate limited|rate_limit|rate limit reached|too many requests|"
    "service unavailable|bad gateway|gateway timeout|overloaded_error"
)
_SERVICE = phrases("connection refused|econnrefused|address already in use|eaddrinuse|failed to connect to")
# The usual ports of databases and queues. Nothing that the project's code does starts one of those.
_SERVER_PORT = pattern(r"(?::|port |', )(?:5432|3306|6379|27017|5672|9200|9092|11211|1433)\b")
_DATABASE = phrases(
    "operationalerror|programmingerror|integrityerror|sqlstate|no such table|no such column|undefinedtable|"
    "undefinedcolumn|pendingmigration|prismaclient"
)
_SYNTAX = phrases("syntaxerror|indentationerror|taberror|syntax error|invalid syntax|invalid-syntax|parsing error")
_MISSING = pattern(
    r"^\S*python[\d.]*: No module named .*|^.*Command \"[^\"\n]{1,80}\" not found.*"
    r"|^(?:\S*sh|\(eval\)|cd|env|timeout|stat|make(?:\[\d\])?)[: ].*"
    r"(?:[Nn]o such file or directory|: not found$|no matches found).*"
)
_PASSING = pattern(r"\s*(?:\(pass\)|[✓✔]|ok \d|--- PASS|=== RUN)")
# These two are for lines in lower case.
_TELLING = pattern(r"(?:error|exception|fatal|panic|fail(?:ed|ures?|s)?|cannot|denied|invalid|not ok)\b|✗|✖|✘|❌")
_BOILERPLATE = pattern(
    r"exit(?:ed with)? (?:code|status)|make(?:\[\d+\])?: (?:\*\*\*|entering|leaving)|npm (?:err|warn)|elifecycle"
    r"|task failed|recipe .{1,80} failed|command (?:failed|finished with error)|run failed|^[>$+] |^\W*$"
    r"|\b(?:0|no) (?:errors?|fail)|(?:failed|failures|errors): 0\b|^\W*(?:ok|pass|passed|warning|warn)\b|^\s*[✓✔]"
    r"|^\s*at \S|^(?:finished|done|completed|took|time\b|duration|elapsed|to fix\b).{0,40}$"
)


def diagnose(output: str) -> tuple[str, bool]:
    """The line that says why a call failed, and whether the cause lies outside the project."""
    text = cleaned(head_and_tail(output, MAX_SEARCHED))[0]
    if line := obstacle(text) or _line_with(text, _SERVICE):
        return line, True
    if "Traceback (most recent call last)" in text:
        after = text.rpartition("Traceback (most recent call last)")[2].split("\n")[1:]
        if line := next((line for line in after if line[:1].strip()), ""):
            return one_line(line), False
    return one_line(next(telling_lines(text), "") or last_words(text) or text.rstrip().rpartition("\n")[2]), False


@lru_cache(maxsize=2)  # a failed check's output is asked about for its verdict, and for its call's error
def obstacle(text: str) -> str:
    """The line that shows that a command could not do its work, if there is one."""
    text = head_and_tail(text, MAX_SEARCHED)
    if line := _line_with(text, _CANNOT_START + _OUTSIDE):
        return line
    found = _MISSING.search(text) if "o such file" in text or "No module" in text or "found" in text else None
    return one_line(found[0]) if found else ""


@lru_cache(maxsize=1024)  # a check that is run again gives much the same messages
def cause_of(message: str) -> Literal["", "environment", "syntax", "database", "service"]:
    lowered = message.lower()
    if any(map(lowered.__contains__, _SYNTAX)):
        return "syntax"
    if "refused" in lowered and _SERVER_PORT.search(lowered):
        return "environment"
    if any(map(lowered.__contains__, _DATABASE)):
        return "database"
    if any(map(lowered.__contains__, _SERVICE)):
        return "service"
    return "environment" if any(map(lowered.__contains__, _MACHINE)) else ""


def telling_lines(text: str) -> Iterator[str]:
    """Lines that speak of failure, without those that every failure of a task runner prints."""
    text = head_and_tail(text, MAX_SEARCHED)
    for line, lowered in zip(text.split("\n"), text.lower().split("\n"), strict=True):
        if _TELLING.search(lowered) and not _BOILERPLATE.search(lowered):
            yield line.strip()


def last_words(text: str) -> str:
    lines = [line.strip() for line in text[-MAX_SEARCHED:].split("\n") if line.strip()]
    return next((line for line in reversed(lines) if not _BOILERPLATE.search(line.lower())), "")


def _line_with(text: str, wanted: tuple[str, ...]) -> str:
    lowered = text.lower()
    for phrase in filter(lowered.__contains__, wanted):
        if not _PASSING.match(line := text.split("\n")[lowered.count("\n", 0, lowered.find(phrase))]):
            return one_line(line)
    return ""
