"""Any other tool: places with a message, closing counts, and at worst the line that sounds most like the cause."""

from supervisor.checks.causes import last_words, telling_lines
from supervisor.checks.patterns import pattern
from supervisor.checks.readers.reading import Reading
from supervisor.checks.signatures import without_values
from supervisor.text import head_and_tail

MAX_LINES = 20

_LOCATED = pattern(
    r"^[ \t]{0,8}(?:(?:ERROR|[Ee]rror|e):? +)?((?:file://)?[\w./@+-]+\.[A-Za-z]\w{0,9}|Dockerfile)"
    r"(?::(\d+(?::\d+)?):?|\((\d+(?:,\d+)?)\) ?:) +(?:- )?(\S.*)"
)
_ADVICE = pattern(r"(?i)(?:warning|warn|note|info|hint|help|in)\b")
_COUNTS = pattern(
    r"(?i)(?<![\w.])(\d+) (?:tests? |specs? |examples? |checks? )?(?:failed|failures?|failing|errors?|offenses?)\b"
    r"|\b(?:failed|failures|errors) ?[:=] *(\d+)\b"
)
_FAILED = pattern(
    r"^\W{0,8}(?:FAIL(?:ED|URES?)?\b|BUILD FAIL|Build (?:FAILED|failed)|Failed to compile"
    r"|not ok \d|(?:error|ERROR)[:\[])"
    r"|^make(?:\[\d+\])?: \*\*\* |^npm (?:ERR!|error) |ELIFECYCLE|ERROR +(?:task|run) failed|\.{5}Failed$"
    r"|[Ee]xited with code [1-9]|failed with exit code [1-9]|^ninja: build stopped|: FAIL code \d"
)
_PASSED = pattern(
    r"(?i)(?<![\w.])[1-9]\d* (?:tests? )?(?:passed|passing|successful)\b|^\W{0,8}(?:ok\b|pass(?:ed)?!?$|success)"
    r"|all (?:\d+ )?(?:tests|checks) (?:have )?passed|build (?:succe|complete)|compiled successfully|built in \d"
    r"|no (?:issues|errors|problems|offenses)|\b0 issues|^finished in \d|^done in \d|\.{5}passed$|congratulations :\)"
)


def verdict(text: str, reading: Reading) -> None:
    """For when the exit status is hidden."""
    text = head_and_tail(text, 8000)
    counts = [(int((found[1] or found[2])[:9]), found[0]) for found in _COUNTS.finditer(text)]
    failed = next((words for number, words in counts if number), "")
    if failed or (not counts and _FAILED.search(text)):
        reading.conclude(failed, 1, counts=False)
    elif found := _PASSED.search(text):
        reading.conclude(found[0], 0, counts=False)
    elif counts:
        reading.conclude(counts[0][1], 0, counts=False)


def ran(text: str) -> bool:
    """It counted failed tests, so an error that it printed belongs to one of them."""
    return any(int((a or b)[:9]) for a, b in _COUNTS.findall(text[-3000:])) and "fail" in text[-3000:].lower()


def failures(text: str, reading: Reading, tool: str) -> None:
    """For a check that is known to have failed."""
    for file, place, bracketed, message in _LOCATED.findall(text):
        if reading.folder.own(file) and not _ADVICE.match(message):
            reading.diagnostic(file, "", message, place or bracketed, without_values(message))
    if reading.failures:
        return
    lines = [line for line in telling_lines(text) if not _COUNTS.search(line)]
    for line in lines[:MAX_LINES]:
        reading.test(without_values(line), message=line)
    reading.partial |= len(lines) > MAX_LINES
    if not reading.failures:
        line = last_words(text)
        reading.test(tool, without_values(line), line)
