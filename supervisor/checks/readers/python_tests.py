"""pytest, unittest, and Python's tracebacks and syntax errors."""

from supervisor.checks.readers.reading import Reading, blocks, tally
from supervisor.checks.signatures import exception, without_numbers
from supervisor.lazy_regex import pattern

_CLOSING = pattern(r"^=* ?((?:\d+ [a-z]+(?: [a-z]+)?(?:, )?)+|no tests ran) in [\d.]+ ?s")
_LISTED = pattern(
    r"^(?:\[gw\d+\] \[ *\d+%\] )?(FAILED|ERROR|PASSED|SKIPPED|XFAIL) "
    r"([^\s:]+\.py(?:::[^\s\[]+(?:\[.*?\])?)?)(?: - (.*)| *)$"
)
_VERBOSE = pattern(r"^([^\s:]+\.py::.*?) (PASSED|FAILED|ERROR|SKIPPED|XFAIL)\b")
_SECTION = pattern(r"^_+ (?:ERROR (?:at \w+ of |collecting ))?([^\s_].*?|_\w.*?) _+$|^=+ .* =+$")
_RAISED = pattern(r"^E +((?:[\w.]+(?:Error|Exception|Exit|Warning)|Failed|[\w.]+(?=:))\b.*|assert .*)")
_PLACE = pattern(r"^([^\s:]+\.py):\d+:(?: in \S+| (\w+))? ?$")
_ERROR_LEFT = pattern(r"^E {3,}(?:assert |[\w.]+(?:Error|Exception)\b)|^[^\s:]+\.py:\d+: \w+Error$")
_FRAME = pattern(r'^[ E|]+File "([^"\n]+)", line \d+(?:, in (\S+))?')
_CASE = pattern(r"^(?:FAIL|ERROR): (\S+) \(([\w.]+)\)(?: [(\[](.*)[)\]])?")
_CASE_RESULT = pattern(r"^(\w+) \(([\w.]+)\)(?:\n[^\s(][^(\n]*)? \.\.\. (ok|skipped|FAIL|ERROR)")
_RAN = pattern(r"^Ran (\d+) tests? in [\d.]+s$")
_RESULT = pattern(r"^(OK|FAILED)(?: \(((?:[a-z ]+=\d+(?:, )?)+)\))?$")
_COUNT = pattern(r"(?:^|, )(?:failures|errors)=(\d+)")
_EXCEPTION = pattern(r"^(?:Sorry: )?([A-Za-z_][\w.]*(?::.*)?)$")
_SYNTAX = pattern(r"^(?:Sorry: )?((?:Syntax|Indentation|Tab)Error): (.*)")
_SORRY = pattern(r"(.*) \(([^\s(),]+), line \d+\)")
TRACEBACK = "Traceback (most recent call last):"


def pytest(text: str, reading: Reading) -> None:
    for closing in _CLOSING.finditer(text):
        failed = tally(closing[1], "failed", "error")
        if failed or tally(closing[1], "passed", "xfailed", "xpassed", "skipped"):
            reading.conclude(closing[1], failed)
        else:
            reading.nothing_ran(closing[1])
    reading.partial = "stopping after " in text or "Interrupted: " in text or "KeyboardInterrupt" in text
    sections = {found[1]: body for found, body in blocks(_SECTION, text) if found[1]} if "_ " in text else {}
    results = [(found[1], found[2], found[3] or "") for found in _LISTED.finditer(text)]
    results += [(found[2], found[1], "") for found in _VERBOSE.finditer(text)] if ".py::" in text else []
    explained = set()
    for word, node, message in results:
        file, _, name = node.partition("::")
        path = reading.folder.relative(file)
        test = f"{path}::{name}" if name else path
        if word in ("FAILED", "ERROR"):
            title = name.replace("::", ".") or file
            explained.add(title)
            _pytest_failure(reading, test, path, sections.get(title, ""), message)
        else:
            (reading.passed if word == "PASSED" else reading.skipped).append(test)
    # With the short summary cut off, a section's title and its first frame still name the test.
    for title, body in sections.items():
        if title not in explained and (place := _PLACE.search(body)) and _RAISED.search(body):
            path = reading.folder.relative(title if title.endswith(".py") else place[1])
            name, bracket, parameters = title.partition("[")
            test = path if title.endswith(".py") else f"{path}::{name.replace('.', '::')}{bracket}{parameters}"
            _pytest_failure(reading, test, path, body, "")
    if (at := text.find("while loading conftest '")) >= 0:
        path = reading.folder.relative(text[at : at + 500].split("'")[1])
        _pytest_failure(reading, path, path, text[at:], "")
    # A filter can leave only the lines of the error, which pytest prints for nothing but a failure.
    if reading.outcome == "unknown" and _ERROR_LEFT.search(text):
        reading.conclude("", 1, counts=False)


def _pytest_failure(reading: Reading, test: str, path: str, body: str, brief: str) -> None:
    body = body.partition("\n---------")[0]  # captured output follows
    last_cause = body.rpartition("another exception occurred:")[2].rpartition("the following exception:")[2]
    raised = _RAISED.search(last_cause)
    message = raised[1] if raised else raised_in(body) or brief
    # The short summary is cut to the terminal's width.
    cut = message == brief and brief.endswith("...") and not brief.startswith(("assert ", "AssertionError"))
    how = exception(message) if message else ""
    if cut and (":" not in brief or " " in how):
        how = ""
    trace = [found[1] for found in _PLACE.finditer(body)] + [found[1] for found in _FRAME.finditer(body)]
    reading.test(test, how, message, path, trace)


def unittest(text: str, reading: Reading) -> None:
    ran = _RAN.findall(text)
    # A file that runs itself has the same tests as when it is imported.
    if "(__main__." in text and (case := _CASE.search(text)):
        own = (reading.folder.own(file) for file, _ in _FRAME.findall(text, case.end(), case.end() + 5000))
        if script := next(filter(None, own), ""):
            text = text.replace("(__main__.", f"({script[-200:].removesuffix('.py').replace('/', '.')}.")
    for result in _RESULT.finditer(text):
        if result[1] == "FAILED" and result[2]:
            reading.conclude(result[0], sum(map(int, _COUNT.findall(result[2]))) or 1)
        elif ran and ran != ["0"]:
            reading.conclude(f"{ran[-1]} passed", 0)
    if ran == ["0"]:
        reading.nothing_ran("no tests ran")
    for case, body in blocks(_CASE, text):
        test, body = _case_id(case[1], case[2]), body.partition("\n" + "-" * 70 + "\nRan ")[0]
        test += f"[{case[3]}]" if case[3] else ""
        files = [found[1] for found in _FRAME.finditer(body)]
        message = raised_in(body)
        path = next(filter(None, map(reading.folder.own, files)), "")
        reading.test(test, exception(message) if message else "", message, path, files)
    explained = {test.partition("[")[0] for test in reading.failures}
    for name, owner, word in _CASE_RESULT.findall(text) if " ... " in text else ():
        if word in ("ok", "skipped"):
            (reading.passed if word == "ok" else reading.skipped).append(_case_id(name, owner))
        elif _case_id(name, owner) not in explained:
            reading.test(_case_id(name, owner))


def _case_id(name: str, owner: str) -> str:
    if "_FailedTest" in owner:
        return name
    return owner if owner.endswith(f".{name}") else f"{owner}.{name}"


def raised_in(text: str) -> str:
    """The exception that ends the last traceback."""
    last = text.rpartition(TRACEBACK)[2]
    frame = _FRAME.search(last)
    found = _EXCEPTION.search(last, frame.end()) if frame else None
    return found[1] if found else ""


def traceback(text: str, reading: Reading) -> None:
    """A crash counts only if it passed through one of the project's files."""
    folder, start = reading.folder, 0
    for error in _SYNTAX.finditer(text):
        frames = _FRAME.findall(text, max(start, error.start() - 2000), error.start())
        message, file, start = error[2], frames[-1][0] if frames else "", error.end()
        if sorry := _SORRY.fullmatch(message):
            message, file = sorry[1], sorry[2]
        if file and folder.own(file):
            reading.diagnostic(file, error[1], f"{error[1]}: {message}", subject=without_numbers(message))
    if reading.failures:
        return
    frames = [(file, name) for file, name in _FRAME.findall(text.rpartition(TRACEBACK)[2]) if folder.own(file)]
    message = raised_in(text)
    if frames and message and not message.startswith(("KeyboardInterrupt", "BrokenPipeError")):
        path = folder.own(frames[-1][0])
        reading.test(f"{path}::{frames[-1][1]}", exception(message), message, path, [file for file, _ in frames])
