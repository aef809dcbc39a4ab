"""Any other tool: the shapes that most tools share, and at worst the lines that sound most like the cause."""

from supervisor.checks.causes import last_words, telling_lines
from supervisor.checks.readers.diagnostics import findings
from supervisor.checks.readers.reading import MAX_NAMES, Reading
from supervisor.checks.signatures import without_numbers, without_values
from supervisor.events import Kind
from supervisor.lazy_regex import pattern, words
from supervisor.text import head_and_tail

MAX_LINES = 20

_FAILED_TEST = pattern(
    r"^ {0,4}(?:\d+\) )?(?:Failure|Error):\n(\S+#\w+)"  # minitest
    r"|^ {0,4}\d+\) (?!Failure:|Error:|Skipped:)(\S.*)"  # jasmine, PHPUnit, ExUnit
    r"|^ *(?:[✘✗✕] +(?:\[fail\]: )?(?![•✘(])|\[  FAILED  \] (?=[A-Za-z]))(\S.*)"
    r"|^ *not ok \d+ (?!.*# TODO)(?:- )?(\S.*)"
    r"|^(?:Failure|Error) (?:->|→) \S+ @ \d+\n(\S.*)"  # busted
    r"|^\t *\d+ - (\S+) \([A-Z]"  # ctest
    r"|^# +Failed test '(.*)'"  # Test::More
    r"|^  Failed (\S.*) \[[^\]\n]*s\]$"  # dotnet
    r"|^(\S.*) \.\.\. FAILED"
    r"|, in (\S+)\nFailed example:"  # doctest
)
# As a project's own script would put it.
_MARKED = pattern(
    r"^ {0,8}(?:❌(?: FAIL(?:ED)?:?)?|\[ ?FAIL(?:ED)? ?\]:?|FAIL(?:ED)?:?(?= +[^\s(])) +(\S.*)"
    r"|^ {0,8}(\w.*?)(?::| \.{3,}) FAIL(?:ED)?\b"
)
_LABEL = pattern(r"""(?i)(?:(?:test|case|step|check|scenario) )+(?:#?\d+\b|"[^"]+"|'[^']+'):?|#?\d+[.):](?= )""")
_ASSERTION = pattern(r"(?i)assert|\bexpect")
# A line made only of these says that something failed, but not what.
_STOCK = words(
    "a an the some in of with while during were was has have and error errors fail fails failed failure failures "
    "build test tests check checks lint emitted running applying fixes found occurred compile compilation to see "
    "above for more details issues problems"
)
_WORD = pattern(r"[^\W\d_]+")
_SUMMARY = pattern(r"(?i)(?:result|status|overall|summary|(?:some |\d+ (?:of \d+ )?)?(?:test|check)s?(?: failed)?)\W*$")
# After a test's name: its time, its place, or the values that it saw.
_DETAIL = pattern(
    r" [(\[][\d.]+ ?[mµ]?s[)\]]$| # time=|(?: (?:on|at))? \(?line \d|(?<=\.\w\w):\d|(?::| -|,) (?i:expected|got|want)\b"
    r"| \((?i:expected|got|want(?:ed)?)\b"
)
_COUNTS = pattern(
    r"(?i)(?<![\w.])(\d+) (?:tests? |specs? |examples? |checks? )?"
    r"(?:failed|failures?|failing|errors?|offenses?|diagnostics?|violations?|problems?(?! \(0)|warnings?(?= / \d))\b"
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
    r"|prerendered as static|server-rendered on demand|^created \S+ in [\d.]+m?s$"
    r"|^checked \d+ files?$|total: +(\d+)\n +passed: +\1$|^\[ *pass(?:ed)? *\]"
)


def verdict(text: str, reading: Reading, *, tool_passed: bool) -> None:
    """For when the exit status is hidden. Once a tool has said that it passed, only its runner can overrule it."""
    text = head_and_tail(text, 8000)
    counts = _COUNTS.search(text)
    failed = counted(text) if counts else ""
    if _TASK_FAILED.search(text) or (not tool_passed and (failed or (not counts and _FAILED.search(text)))):
        reading.conclude(failed, 1, counts=False)
    elif found := _PASSED.search(text) or counts:
        reading.conclude(found[0], 0, counts=False)


def task_failed(text: str) -> bool:
    """A task runner's own last words say so."""
    return bool(_TASK_FAILED.search(text[-300:]))


def counted(text: str) -> str:
    """The words in which it counts its failures, if there are any."""
    return next((found[0] for found in _COUNTS.finditer(text) if int((found[1] or found[2])[:9])), "")


def ran(text: str) -> bool:
    """It counted failed tests, so an error that it printed belongs to one of them."""
    return "fail" in counted(text[-3000:]).lower()


def failed_tests(text: str) -> list[str]:
    """As test runners list them."""
    return _names(_FAILED_TEST.findall(text))


def marked(text: str) -> list[str]:
    """As a script lists them: free text, with values anywhere in it."""
    return [_without_results(name) for name in _names(_MARKED.findall(text))]


def _without_results(name: str) -> str:
    """In `case 3: total is 4`, the first number is the name and the second a value."""
    label = _LABEL.match(name)
    start = label[0] if label else ""
    return f"{start} {without_values(name[len(start) :].partition(' => ')[0])}".strip() or name


def _names(found: list[tuple[str, ...]]) -> list[str]:
    names = (_DETAIL.split("".join(groups).strip(), 1)[0] for groups in found[:MAX_NAMES])
    return [name[1:-1] if name[0] == name[-1] == '"' else name for name in names if name and not _SUMMARY.match(name)]


def named(text: str, reading: Reading, kind: Kind, *, by_file: bool = True) -> None:
    """Failed tests by name, or else findings by file."""
    for name in failed_tests(text) or marked(text) if kind in ("test", "run") else ():
        reading.test(name, message="failed")
    if by_file and not reading.failures:
        findings(text, reading, values=kind in ("test", "run"))
    # If it counts as many as it named, a cut took none of them away.
    if reading.failures and str(len(reading.failures)) in counted(text[-3000:]).split():
        reading.counted = len(reading.failures)


def by_error_lines(text: str, reading: Reading, kind: Kind, *, all_shown: bool) -> None:
    """For a check that is known to have failed. Only in a test's output is what is quoted a value."""
    lines = [line for line in telling_lines(text) if _says_what(line)]
    reading.partial |= len(lines) > MAX_LINES
    if not lines and all_shown and _says_what(last := last_words(text)) and not _PASSED.search(last):
        lines = [last]
    plain = without_values if kind in ("test", "run") else without_numbers
    for line in lines[:MAX_LINES]:
        if _says_what(name := plain(line.strip("[]{}"))):
            reading.test(name, message=line)


def asserts(text: str) -> bool:
    """It shows an assertion, which any number of tests can share."""
    return any(map(_ASSERTION.search, telling_lines(text)))


def _says_what(line: str) -> bool:
    return not _COUNTS.search(line) and not _STOCK.issuperset(_WORD.findall(line.lower()))
