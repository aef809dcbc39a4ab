"""javac and kotlinc, and the tests that Maven and Gradle run."""

from supervisor.checks.readers.reading import Reading, blocks, first_line
from supervisor.checks.signatures import without_numbers
from supervisor.lazy_regex import pattern

_ERROR = pattern(
    r"^ *(\S+\.java):(\d+): error: (.*)|^\[ERROR\] (\S+\.java):\[(\d+),\d+\] (?:error: )?(.*)"
    r"|^e: (\S+\.kts?):(\d+):\d+ (.*)"
)
_SYMBOL = pattern(r"^(?:\[ERROR\])? +symbol: +(.*)")
_SUREFIRE = pattern(
    r"^(?:\[ERROR\] )?(?:(\w+)(?:\[.*\])?\(([\w.$]+)\)|([\w.$]+)\.(\w+)(?:[(\[]\S*)?) +(?:-- )?Time elapsed.*<<< \w+!"
)
_RECAP = pattern(r"^\[ERROR\] {3}([A-Z][\w$]*)\.(\w+)(?:[:>(\[-]\S*)? +(.*)")
_GRADLE = pattern(r"^([\w.$]+) > (.+?)(?:\(\))? (FAILED|PASSED|SKIPPED)$")
_THROWN = pattern(r"[\w.$]*?(\w+(?:Error|Exception|Failure))\b")
_TOTAL = pattern(r"^(?:\[\w+\] )?(Tests run: \d+, Failures: (\d+), Errors: (\d+)), Skipped: \d+$")
_GRADLE_TOTAL = pattern(r"^\d+ tests? completed, (\d+) failed")
_BUILT = pattern(r"^(?:\[INFO\] )?BUILD SUCCESS")


def javac(text: str, reading: Reading) -> None:
    for found, body in blocks(_ERROR, text):
        file, line, message = (part for part in found.groups() if part is not None)
        if missing := _SYMBOL.search(body, 0, 1500):
            message = f"{message} {missing[1]}"
        reading.diagnostic(file, "", message, line, without_numbers(message))


def junit(text: str, reading: Reading) -> None:
    for found, body in blocks(_SUREFIRE, text):
        _failed(reading, found[2] or found[3], found[1] or found[4], first_line(body))
    for owner, name, message in _RECAP.findall(text):
        reading.test(f"{owner}.{name}", message=message)
    for found, body in blocks(_GRADLE, text):
        if found[3] == "FAILED":
            _failed(reading, found[1], found[2], first_line(body))
        else:
            (reading.passed if found[3] == "PASSED" else reading.skipped).append(f"{found[1]}.{found[2]}")
    for summary, failures, errors in _TOTAL.findall(text):
        reading.conclude(summary, int(failures) + int(errors))
    for total in _GRADLE_TOTAL.finditer(text):
        reading.conclude(total[0], int(total[1]))
    if "BUILD FAIL" in text and reading.verdict == "pass":
        reading.verdict = "unknown"
    elif reading.verdict == "unknown" and _BUILT.search(text):
        reading.conclude("", 0)


def _failed(reading: Reading, owner: str, name: str, message: str) -> None:
    thrown = _THROWN.match(message[:200])
    reading.test(f"{owner.rpartition('.')[2]}.{name}", thrown[1] if thrown else "", message)
