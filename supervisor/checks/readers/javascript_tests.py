"""mocha, bun test and playwright."""

from supervisor.checks.readers.reading import MAX_NAMES, Reading, blocks
from supervisor.checks.readers.stacks import ERROR, SCRIPT, failed_test, in_file
from supervisor.lazy_regex import pattern

_MOCHA_TOTALS = pattern(r"^ {0,2}(\d+) passing(?: \(\w+\))?$|^ {0,2}(\d+) failing$")
_MOCHA_CASE = pattern(r"^  \d+\) (.*(?:\n {5,}\S.*){0,12}?):$")
_MOCHA_PASSED = pattern(r"^ +[✔✓] (.*?)(?: \(\d+ms\))?$")

_BUN_LINE = pattern(
    rf"^(\S+{SCRIPT}):$|^(\((?:pass|fail|skip|todo)\)|[✓✗»]) (.*?)(?: \[[\d.]+m?s\])?$|^# Unhandled error between tests"
)
_BUN_TOTALS = pattern(r"^ *(\d+) fail$(?:\n *(\d+) errors?$)?")
_BUN_PASSED = pattern(r"^ *(\d+) pass$")

_TITLE = rf"(?:\[[^\]\n]+\] › )?(\S+{SCRIPT}):\d+:\d+ › (.*?)(?: \(retry #\d+\))?(?: \([\d.]+m?s?\))?(?: ─+)? ?$"
_PLAYWRIGHT_CASE = pattern(rf"^ +\d+\) {_TITLE}")
_PLAYWRIGHT_LISTED = pattern(rf"^ +(✓|✘|ok|x|-) +\d* ?{_TITLE}")
_PLAYWRIGHT_TOTAL = pattern(r"^  (\d+) (failed|flaky|passed|skipped|interrupted|did not run)(?: \(.*\))?$")
_PLAYWRIGHT_NAMED = pattern(rf"^    {_TITLE}")


def mocha(text: str, reading: Reading) -> None:
    totals = list(_MOCHA_TOTALS.finditer(text))
    details = text[totals[0].end() :] if totals else text
    for case, body in blocks(_MOCHA_CASE, details):
        if totals or "    at " in body:  # other runners number their failures too
            failed_test(reading, " > ".join(line.strip() for line in case[1].split("\n")), "", body)
    for total in totals:
        reading.conclude(total[0], int(total[2] or 0))
    if totals:
        reading.passed += _MOCHA_PASSED.findall(text)
        if [total[1] for total in totals] == ["0"]:
            reading.verdict, reading.summary = "blocked", "no tests ran"


def bun(text: str, reading: Reading) -> None:
    """A test's error comes before the line that names it."""
    if "✗" in text and "bun test" not in text and "expect() calls" not in text:
        return
    path, start = "", 0
    for n, found in enumerate(_BUN_LINE.finditer(text)):
        body, start = text[max(start, found.start() - 20_000) : found.start()], found.end()
        if found[1]:
            path = reading.folder.relative(found[1])
        elif found[2] in ("(fail)", "✗"):
            errors = list(ERROR.finditer(body.rpartition("^\n")[2] or body))
            failed_test(reading, found[3], path, errors[0].string[errors[0].start() :] if errors else "")
        elif not found[2]:
            error = ERROR.search(text, start, start + 5000)
            failed_test(reading, path or "unhandled error", path, text[error.start() : start + 5000] if error else "")
        elif n < MAX_NAMES and (found[2][0] == "(" or "bun test" in text[:2000]):
            (reading.passed if found[2] in ("(pass)", "✓") else reading.skipped).append(found[3])
    if "filters did not match any test files" in text or 'Tests need ".test"' in text:
        reading.nothing_ran("no test files found")
    totals = _BUN_TOTALS.findall(text)
    passed = sum(map(int, _BUN_PASSED.findall(text))) if totals else 0
    for failed, errors_between in totals:
        reading.conclude(f"{passed} passed, {failed} failed", int(failed) or int(errors_between or 0))


def playwright(text: str, reading: Reading) -> None:
    def named(file: str, title: str) -> tuple[str, str]:
        path = reading.folder.relative(file)
        return in_file(path, title), path

    totals = list(blocks(_PLAYWRIGHT_TOTAL, text))
    for case, body in blocks(_PLAYWRIGHT_CASE, text):
        failed_test(reading, *named(case[1], case[2]), body)
    for mark, file, title in _PLAYWRIGHT_LISTED.findall(text):
        name, path = named(file, title)
        if mark in ("✘", "x") and not totals:
            reading.test(name, path=path)
        elif mark not in ("✘", "x"):
            (reading.skipped if mark == "-" else reading.passed).append(name)
    # A list that `tail` cut from its heading: the failed tests come first.
    for file, title in _PLAYWRIGHT_NAMED.findall(text, 0, totals[0][0].start()) if totals else ():
        name, path = named(file, title)
        reading.test(name, path=path)
    for total, body in totals:
        for name, path in (named(*found) for found in _PLAYWRIGHT_NAMED.findall(body)):
            if total[2] == "failed":
                reading.test(name, path=path)
            else:  # it passed when it was tried again, or never finished
                reading.failures.pop(name, None)
        if total[2] in ("failed", "passed", "flaky"):
            reading.conclude(total[0], int(total[1]) if total[2] == "failed" else 0)
