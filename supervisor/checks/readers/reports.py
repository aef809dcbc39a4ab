"""Reports of tests for machines: JUnit's XML, and the JSON of jest, vitest, mocha, playwright, pytest and rspec.

A test gets the id that it has in its runner's usual output, as far as the report tells.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from supervisor.checks.json_output import documents, entries, text_of
from supervisor.checks.readers.reading import MAX_BLOCK, MAX_NAMES, Reading, first_line
from supervisor.checks.readers.stacks import SCRIPT, files_in, in_file
from supervisor.checks.signatures import exception

CASE = "<testcase "
MAX_DEPTH = 12

Result = Literal["pass", "fail", "skip"]
_RESULTS: dict[str, Result] = {
    **dict.fromkeys(("passed", "expected", "flaky", "xpassed"), "pass"),
    **dict.fromkeys(("failed", "error", "unexpected"), "fail"),
}


class Case(NamedTuple):
    id: str
    result: Result
    path: str = ""
    error: str = ""  # the message, and then the stack
    how: str = ""  # where the message does not say


def reports(text: str, reading: Reading) -> None:
    """`text` must have its long lines whole."""
    cases = list(_junit(text, reading)) if CASE in text else []
    closed = "</testsuite" in text and "<testsuite" in text
    for report in documents(text) if not cases else ():
        if isinstance(report, dict):
            cases += [case for read in (_jest, _mocha, _playwright, _pytest, _rspec) for case in read(report, reading)]
            closed = True
    for case in cases:
        if case.result == "fail":
            error = case.error[:MAX_BLOCK]
            message = first_line(error)[:500]
            files = files_in("\n".join(line[:500] for line in error.split("\n")))
            reading.test(case.id, case.how or (exception(message) if message else ""), message, case.path, files)
        else:
            (reading.passed if case.result == "pass" else reading.skipped).append(case.id)
    failed = sum(case.result == "fail" for case in cases)
    if closed and (failed or reading.passed):
        reading.conclude(f"{len(reading.passed)} passed, {failed} failed", failed)
    del reading.passed[MAX_NAMES:]


def _result(word: str) -> Result:
    return _RESULTS.get(word, "skip")


def _strings(node: dict[str, Any], key: str) -> list[str]:
    return [item for item in node[key] if isinstance(item, str)] if isinstance(node.get(key), list) else []


def _part(node: dict[str, Any], key: str) -> dict[str, Any]:
    return node[key] if isinstance(node.get(key), dict) else {}


def _jest(report: dict[str, Any], reading: Reading) -> Iterator[Case]:
    for file in entries(report, "testResults"):
        path, tests = reading.folder.relative(text_of(file, "name")), entries(file, "assertionResults")
        for test in tests:
            title = " > ".join(filter(None, [*_strings(test, "ancestorTitles"), text_of(test, "title")]))
            error = "\n".join(_strings(test, "failureMessages"))
            yield Case(in_file(path, title), _result(text_of(test, "status")), path, error)
        if file.get("status") == "failed" and not any(test.get("status") == "failed" for test in tests):
            yield Case(path, "fail", path, text_of(file, "message").rpartition("failed to run")[2])


def _mocha(report: dict[str, Any], reading: Reading) -> Iterator[Case]:
    lists: dict[str, Result] = {"failures": "fail", "passes": "pass", "pending": "skip"}
    for key, result in lists.items() if "stats" in report else ():
        for test in entries(report, key):
            title, error = text_of(test, "title"), _part(test, "err")
            groups = text_of(test, "fullTitle").removesuffix(title).strip()
            path = reading.folder.own(file) if (file := text_of(test, "file")) else ""
            yield Case(in_file(groups, title), result, path, text_of(error, "stack", "message"))


def _playwright(report: dict[str, Any], reading: Reading) -> Iterator[Case]:
    folder = reading.folder.enter(text_of(_part(report, "config"), "rootDir") or ".")

    def cases(suite: dict[str, Any], titles: tuple[str, ...]) -> Iterator[Case]:
        for spec in entries(suite, "specs"):
            path = folder.relative(text_of(spec, "file"))
            for test in entries(spec, "tests"):
                errors = [text_of(_part(run, "error"), "stack", "message") for run in entries(test, "results")]
                name = in_file(path, " > ".join([*titles, text_of(spec, "title")]))
                yield Case(name, _result(text_of(test, "status")), path, "".join(errors[-1:]))
        for inner in entries(suite, "suites") if len(titles) < MAX_DEPTH else ():
            yield from cases(inner, (*titles, text_of(inner, "title")))

    for file in entries(report, "suites"):
        yield from cases(file, ())


def _pytest(report: dict[str, Any], reading: Reading) -> Iterator[Case]:
    uncollected = [file for file in entries(report, "collectors") if file.get("outcome") == "failed"]
    for test in [*entries(report, "tests"), *uncollected]:
        file, colons, name = text_of(test, "nodeid").partition("::")
        crashes = (_part(_part(test, stage), "crash") for stage in ("setup", "call", "teardown"))
        error = next((text_of(crash, "message") for crash in crashes if crash), "")
        if file:
            path = reading.folder.relative(file)
            yield Case(path + colons + name, _result(text_of(test, "outcome")), path, error)


def _rspec(report: dict[str, Any], reading: Reading) -> Iterator[Case]:
    for test in entries(report, "examples"):
        path, error = reading.folder.relative(text_of(test, "file_path")), _part(test, "exception")
        name, message = text_of(test, "full_description"), text_of(error, "message")
        kind = text_of(error, "class")
        how, message = (
            ("expectation", message) if kind.startswith("RSpec::") else ("", f"{kind.rpartition(':')[2]}: {message}")
        )
        yield Case(in_file(path, name), _result(text_of(test, "status")), path, message, how)


def _junit(text: str, reading: Reading) -> Iterator[Case]:
    """What comes before the first case is left out, and so is any document type with its entities."""
    from xml.etree.ElementTree import ParseError, fromstring

    for piece in text.split(CASE)[1:]:
        body, end, _ = piece.partition("</testcase>")
        # With no end tag it closed itself, or was cut.
        xml = f"{CASE}{body}{end}" if end else f"{CASE}{piece.partition('/>')[0]}/>"
        with suppress(ParseError, ValueError):
            case = fromstring(xml)
            name, path = _junit_id(case.attrib, reading)
            problem = next((child for child in case if child.tag in ("failure", "error")), None)
            if problem is None:
                yield Case(name, "pass" if case.find("skipped") is None else "skip", path)
            else:
                yield Case(name, "fail", path, _junit_error(problem.attrib, problem.text or "", path))


def _junit_id(case: dict[str, str], reading: Reading) -> tuple[str, str]:
    owner, name = case.get("classname", ""), case.get("name", "").strip()
    file = case.get("file") or owner
    if re.search(rf"{SCRIPT}$", file[-10:]):
        path = reading.folder.relative(file)
        return in_file(path, name), path
    # pytest gives the module and the classes as one dotted name, or for a file that cannot be loaded as the name.
    parts = (owner or name).split(".")
    modules = [part for part in parts if not part[:1].isupper()]
    if modules and (modules[-1].startswith("test") or modules[-1].endswith("_test")) and "/" not in owner:
        is_java = parts[-1].endswith(("Test", "Tests")) and not modules[-1].startswith("test_")
        if not owner or (name.startswith("test") and owner != "test" and not is_java):
            path = reading.folder.relative("/".join(modules) + ".py")
            return "::".join([path, *parts[len(modules) :], name] if owner else [path]), path
    # Go and Node name a test without its package or file.
    if name.startswith(("Test", owner)) or owner == "test":
        return name, ""
    return f"{owner.rpartition('.')[2]}.{name.removesuffix('()')}", ""


def _junit_error(problem: dict[str, str], body: str, path: str) -> str:
    message, kind = problem.get("message", ""), problem.get("type", "")
    if path.endswith(".py"):
        raised = [line[1:].strip() for line in body.split("\n") if line.startswith("E   ")]
        return raised[0] if raised and message.startswith(("collection failure", "failed on ")) else message
    if cause := body.partition("\n  cause: ")[2]:
        return cause  # Node wraps the test's error in one of its own
    if message and kind.endswith(("Error", "Exception", "Failure")):
        return f"{kind}: {message}\n{body}"
    return body.strip() or message
