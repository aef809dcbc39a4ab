"""jest and vitest."""

from supervisor.checks.readers.reading import Reading, blocks, tally
from supervisor.checks.readers.stacks import ERROR, SCRIPT, failed_test, files_in, in_file
from supervisor.lazy_regex import pattern

_FILE = pattern(rf"^ ?(FAIL|PASS) {{1,2}}(?:[\w-]+ {{1,2}})?(\S+{SCRIPT})(?: \(.*\))?$")
_CASE = pattern(r"^ {0,2}● (.+)$|^Test Suites: ")
_LISTED = pattern(r"^((?:  )+)(?:([✓√✕×○✎]) (?:skipped |todo )?)?(\S.*?)(?: \([\d.]+ m?s\))?$")
_TOTALS = pattern(r"^Test(s| Suites): +(.*\d+ total)")
_NOT_TESTS = ("Console", "Validation ", "Deprecation ", "Cannot log after", "process.exit")

_PROJECT = r"(?:\|[^|\n]+\| +| ?[\w@/-]+  )?"
_VITEST_CASE = pattern(rf"^ ?FAIL +{_PROJECT}(\S+{SCRIPT})(?: > (.*)| \[.*)?$")
_VITEST_LISTED = pattern(rf"^ *([✓×↓]) {_PROJECT}(\S+{SCRIPT})(?: > (.*?)| \(.*\))(?: \d+m?s)?$")
_VITEST_TOTALS = pattern(r"^ *(Test Files|Tests|Errors) {2}(\d+ (?:failed|passed|skipped|todo|error).*)")


def jest(text: str, reading: Reading) -> None:
    first = _FILE.search(text)
    _cases(reading, "", text[: first.start()] if first else text)
    for found, body in blocks(_FILE, text):
        path = reading.folder.relative(found[2])
        if found[1] == "PASS":
            reading.passed.append(path)
        _cases(reading, path, body)
        _listing(reading, path, body.partition("●")[0])
    if not first and not reading.failures and "✕" in text:
        _listing(reading, "", text)  # all that `grep` left
    totals = dict(_TOTALS.findall(text))
    if totals:
        failed = tally(totals.get("s", ""), "failed") or tally(totals.get(" Suites", ""), "failed")
        summary = totals.get("s") or totals[" Suites"]
        if failed or "passed" in summary:
            reading.conclude(summary, failed)
    elif "No tests found" in text:
        reading.nothing_ran("no tests found")


def _cases(reading: Reading, path: str, text: str) -> None:
    for case, body in blocks(_CASE, text):
        if case[1] and not case[1].startswith(_NOT_TESTS) and (path or "    at " in body):
            # With its heading cut off, the stack still ends in the test's file.
            file = path or next(filter(None, map(reading.folder.own, reversed(files_in(body)))), "")
            title = "" if case[1] == "Test suite failed to run" else case[1]
            failed_test(reading, in_file(file, title) or case[1], file, body)


def _listing(reading: Reading, path: str, text: str) -> None:
    """The verbose tree, in which a test's groups are the lines above it with less indent."""
    groups: list[str] = []
    for indent, mark, title in _LISTED.findall(text) if any(mark in text for mark in "✓√✕×○") else ():
        groups[len(indent) // 2 - 1 :] = [title]
        name = in_file(path, " > ".join(groups))
        if mark in ("✕", "×"):
            reading.test(name, path=path)
        elif mark:
            (reading.passed if mark in "✓√" else reading.skipped).append(name)


def vitest(text: str, reading: Reading) -> None:
    waiting = []
    for found, body in blocks(_VITEST_CASE, text):
        if not found[2] and "[" not in found[0]:
            continue  # jest's heading
        # Tests that failed in the same way are listed together, above one error.
        waiting.append(found)
        if body.strip():
            for case in waiting:
                path = reading.folder.relative(case[1])
                failed_test(reading, in_file(path, case[2] or ""), path, body.partition("⎯⎯")[0])
            waiting.clear()
    listed = [("×", case[1], case[2] or "") for case in waiting] + _VITEST_LISTED.findall(text)
    for mark, file, title in listed:
        path = reading.folder.relative(file)
        if mark == "×":
            reading.test(in_file(path, title), path=path)
        else:
            (reading.passed if mark == "✓" else reading.skipped).append(in_file(path, title))
    if error := ERROR.search(text.partition("⎯ Unhandled ")[2]):
        failed_test(reading, "unhandled error", "", error.string[error.start() : error.start() + 2000])
    for label, counts in _VITEST_TOTALS.findall(text):
        failed = tally(counts, "failed", "error")
        if label == "Tests" or failed:
            reading.conclude(counts, failed, counts=label == "Tests")
    if "No test files found" in text:
        reading.nothing_ran("no test files found")
