"""Output that rtk has condensed for the agent. A test or a finding keeps the id that its own tool gives it."""

from supervisor.checks.readers.go import go, gotest
from supervisor.checks.readers.reading import Reading, blocks, first_line
from supervisor.checks.readers.rust import libtest
from supervisor.checks.readers.stacks import failed_test
from supervisor.checks.signatures import exception
from supervisor.lazy_regex import pattern

_CROSS = r"(?:❌|\[FAIL\])"
_TESTS = pattern(
    r"^(?:✓ )?(Pytest|Go test|cargo test): (\d+ passed(?:, (\d+) failed)?)|^(PASS \(\d+\) FAIL \((\d+)\))"
    r"|^FAILURES \((\d+)\):$"
)
_NO_TESTS = pattern(r"^(?:Pytest|Go test): No tests (?:collected|found)")
_PYTEST_CASE = pattern(rf"^\d+\. {_CROSS} (?:ERROR (?:at \w+ of |collecting ))?(\S.*)")
_RAISED = pattern(r"^ +(?:E +(\S.*)|(assert .*|\w+(?:Error|Exception)\b.*))")
_PLACE = pattern(r"^ +([^\s:]+\.py):\d+:")
_GO_PACKAGE = pattern(r"^(?:📦 )?(\S+) \(\d+ passed, \d+ failed\)$")
_GO_CASE = pattern(rf"^  {_CROSS} ")
_NUMBERED = pattern(r"^\d+\. (\S.*)")
_NUMBER = pattern(r"^\d+\. ")

_FINDINGS = pattern(
    r"^(?:✓ )?(?:Ruff(?: format)?|Mypy|mypy|Pylint|ESLint|Lint|TypeScript|golangci-lint|Go (?:build|vet)"
    r"|cargo (?:build|check|clippy)): (?:(\d+) (?:errors?|issues?|files? need)|No (?:issues|errors)|Success|All files)"
    r"|^✓ cargo (?:build|check) \("
)
_FILE = pattern(r"^(\S+) \(\d+ errors?\)$")
_FINDING = pattern(r"^  L(\d+): \[?(TS\d+|[a-z-]+(?=\]))\]? (.*)")


def condensed_tests(text: str, reading: Reading) -> None:
    for found, body in blocks(_TESTS, text):
        if found[1] == "Pytest":
            _pytest(body, reading)
        elif found[1] == "Go test":
            _go(body, reading)
        elif found[4]:
            for case, error in blocks(_NUMBERED, body):
                failed_test(reading, case[1], "", error)
        elif found[6]:
            libtest(_NUMBER.sub("", body), reading)
        if not (found[6] and reading.verdict == "fail"):  # cargo's own count was left in
            reading.conclude(found[2] or found[4] or found[0], int(found[3] or found[5] or found[6] or 0))
    if idle := _NO_TESTS.search(text):
        reading.nothing_ran(idle[0])
    reading.partial |= " more failures" in text


def condensed_findings(text: str, reading: Reading) -> None:
    """Most linters' findings come as counts for each rule, which do not say what they are about: those get no name."""
    for found, body in blocks(_FINDINGS, text):
        if found[0].startswith("Go "):
            go(_NUMBER.sub("", body), reading)
        for file, listed in blocks(_FILE, body):
            for line, code, message in _FINDING.findall(listed):
                reading.diagnostic(file[1], code, message, line)
        reading.conclude(found[0], int(found[1] or 0))


def _pytest(text: str, reading: Reading) -> None:
    cases = list(blocks(_PYTEST_CASE, text))
    # A test is listed by its section's title, and again by its full id.
    full = {_title(case[1]): case[1] for case, _ in cases if ".py::" in case[1]}
    for case, body in cases:
        file, colons, name = full.get(case[1], case[1]).partition(".py::")
        if colons:
            file += ".py"
        elif case[1].endswith(".py"):
            file, name = case[1], ""
        else:
            title, bracket, parameters = case[1].partition("[")
            place = _PLACE.search(body)
            file, name = place[1] if place else "", title.replace(".", "::") + bracket + parameters
        path = reading.folder.relative(file) if file else ""
        raised = _RAISED.search(body)
        message = (raised[1] or raised[2]) if raised else ""
        how = exception(message) if message and not message.endswith("...") else ""
        reading.test("::".join(filter(None, (path, name))), how, message or first_line(body), path)


def _title(node: str) -> str:
    return node.partition("::")[2].replace("::", ".")


def _go(text: str, reading: Reading) -> None:
    """The package's name is shortened, so it does not give the test's folder."""
    for _, body in blocks(_GO_PACKAGE, text):
        gotest(_GO_CASE.sub("--- FAIL: ", body), reading)
