"""Any other tool: the shapes that most tools share, and at worst the lines that sound most like the cause."""

from supervisor.checks.causes import last_words, telling_lines
from supervisor.checks.patterns import pattern
from supervisor.checks.readers.reading import Reading, blocks
from supervisor.checks.signatures import without_numbers, without_values
from supervisor.events import Kind
from supervisor.text import head_and_tail

MAX_LINES = 20

_FILE = r"(?:file://)?[\w./@+-]+\.[A-Za-z]\w{0,9}|Dockerfile"
_LOCATED = pattern(
    rf"^[ \t]{{0,8}}(?:(?:ERROR|[Ee]rror|e):? +)?({_FILE})"
    r"(:\d+(?::\d+)?|\(\d+(?:,\d+)?\) ?|: line \d+):? +(?:- )?(\S.*)"
)
_POINTED = pattern(rf"^ *(?:[×x!⚠] )?(\S.*)\n *(?:--> |[,╭][-─]\[)({_FILE}):(\d+:\d+)")
_HEADING = pattern(rf"^({_FILE})$")
_UNDER_HEADING = pattern(r"^ +(\d+:\d+) +(?:✖ +)?([^\s⚠].*)")
_FAILED_TEST = pattern(
    r"^ {0,4}(?:\d+\) )?(?:Failure|Error):\n(\S+#\w+)"  # minitest
    r"|^ {0,4}\d+\) (?!Failure:|Error:|Skipped:)(\S.*)"  # jasmine, PHPUnit, ExUnit
    r"|^ *(?:[✘✗✕] (?:\[fail\]: )?|\[  FAILED  \] (?=[A-Za-z]))(\S.*?)(?: [(\[][\d.]+ ?m?s[)\]])?$"
    r"|^\t *\d+ - (\S+) \([A-Z]"  # ctest
    r"|^# +Failed test '(.*)'"  # Test::More
    r"|^  Failed (\S.*) \[[^\]\n]*s\]$"  # dotnet
    r"|^(\S.*) \.\.\. FAILED"
    r"|, in (\S+)\nFailed example:"  # doctest
)
_ADVICE = pattern(r"(?i)(?:warning|warn|note|info|hint|help|in)\b")
_COUNTS = pattern(
    r"(?i)(?<![\w.])(\d+) (?:tests? |specs? |examples? |checks? )?"
    r"(?:failed|failures?|failing|errors?|offenses?|diagnostics?)\b"
    r"|\b(?:(?:failed|failures|errors) ?[:=]|(?<=# )fail) *(\d+)\b"
)
_FAILED = pattern(
    r"^\W{0,8}(?:FAIL(?:ED|URES?)?\b|Build (?:FAILED|failed)|Failed to compile|not ok \d|(?:error|ERROR)[:\[])"
)
_TASK_FAILED = pattern(
    r"^\W{0,8}(?:INFO\] )?BUILD FAIL|^make(?:\[\d+\])?: \*\*\* |^npm (?:ERR!|error) |ELIFECYCLE|ERR_PNPM_"
    r"|ERROR +(?:task|run) failed|\.{5}Failed$|[Ee]xited with code [1-9]|failed (?:on line \d+ )?with exit code [1-9]"
    r"|^ninja: build stopped|: FAIL code \d"
)
_PASSED = pattern(
    r"(?i)(?<![\w.])[1-9]\d* (?:tests? )?(?:passed|passing|successful)\b|^\W{0,8}(?:ok\b|pass(?:ed)?!?$|success)"
    r"|all (?:\d+ )?(?:tests|checks) (?:have )?passed|build (?:succe|complete)|compiled successfully|built in \d"
    r"|no (?:issues|errors|problems|offenses)|\b0 issues|^finished in \d|^done in \d|\.{5}passed$|congratulations :\)"
)


def verdict(text: str, reading: Reading, *, tool_passed: bool) -> None:
    """For when the exit status is hidden. Once a tool has said that it passed, only its runner can overrule it."""
    text = head_and_tail(text, 8000)
    failed, counts = counted(text), _COUNTS.search(text)
    if _TASK_FAILED.search(text) or (not tool_passed and (failed or (not counts and _FAILED.search(text)))):
        reading.conclude(failed, 1, counts=False)
    elif found := _PASSED.search(text) or counts:
        reading.conclude(found[0], 0, counts=False)


def counted(text: str) -> str:
    """The words in which it counts its failures, if there are any."""
    return next((found[0] for found in _COUNTS.finditer(text) if int((found[1] or found[2])[:9])), "")


def ran(text: str) -> bool:
    """It counted failed tests, so an error that it printed belongs to one of them."""
    return "fail" in counted(text[-3000:]).lower()


def named(text: str, reading: Reading, kind: Kind) -> None:
    """Failed tests by name, or else findings by file."""
    for names in _FAILED_TEST.findall(text) if kind == "test" else ():
        reading.test("".join(names).strip(), message="failed")
    if reading.failures:
        return
    found = _LOCATED.findall(text) + [(file, place, said) for said, file, place in _POINTED.findall(text)]
    for heading, body in blocks(_HEADING, text):
        found += [(heading[1], place, said) for place, said in _UNDER_HEADING.findall(body)]
    # What a test quotes is a value; what a linter quotes is the name that is wrong.
    stable = without_values if kind == "test" else without_numbers
    for file, place, message in found:
        if reading.folder.own(file) and not _ADVICE.match(message):
            reading.diagnostic(file, "", message, place, stable(message))


def unnamed(text: str, reading: Reading) -> None:
    """For a check that is known to have failed."""
    lines = [line for line in telling_lines(text) if not _COUNTS.search(line)]
    for line in lines[:MAX_LINES]:
        reading.test(without_values(line.strip("[]{}")), message=line)
    reading.partial |= len(lines) > MAX_LINES
    if not reading.failures and (line := last_words(text)) and not _COUNTS.search(line):
        reading.test(without_values(line) or line, message=line)
