"""The readers of output, a module for each family of tools. A new tool is one line in this table."""

from collections.abc import Callable, Iterable
from functools import cache
from importlib import import_module

from msgspec import Struct

from supervisor.checks.folder import Folder
from supervisor.checks.readers.reading import Reading
from supervisor.events import Kind
from supervisor.text import plain

MAX_REPORT = 4_000_000
_REPORT_MARKS = ("<testcase ", '"testResults"', '"fullTitle"', '"specs"', '"nodeid"', '"full_description"')


class OutputReader(Struct, frozen=True):
    module: str  # holds a function with the reader's name
    kind: Kind
    marks: tuple[str, ...]  # output with none of these is not this tool's
    tool: str = ""  # the tool, where only one prints this


READERS = {
    "pytest": OutputReader(
        "python_tests", "test", (".py", "ed in ", "ran in ", "error in ", "errors in ", "warning", "E   "), "pytest"
    ),
    "unittest": OutputReader("python_tests", "test", ("Ran ", "FAILED (", "FAIL: ", "ERROR: ", " ... "), "unittest"),
    "mypy": OutputReader("python_lint", "type", (".py:", ".pyi:", " source file", "prevented further"), "mypy"),
    "pyright": OutputReader(
        "python_lint", "type", (" - error: ", " information", " note", "generalDiagnostics"), "pyright"
    ),
    "ruff": OutputReader(
        "python_lint", "lint", (".py:", ".pyi:", "All checks passed", "Found ", "has been rated"), "ruff check"
    ),
    "formatters": OutputReader(
        "formatters", "lint", ("format", "[warn] ", "Diff in ", "Prettier", "unchanged", "sorted")
    ),
    "jest": OutputReader("jest", "test", ("●", "✕", "Tests: ", "PASS ", "FAIL ", "No tests found"), "jest"),
    "vitest": OutputReader("jest", "test", (" FAIL ", "Tests  ", "Test Files", "×", "No test files"), "vitest"),
    "mocha": OutputReader("javascript_tests", "test", (" passing", " failing", "  1) "), "mocha"),
    "node": OutputReader("node_test", "test", ("ok ", "# fail", "ℹ fail", "ms)")),
    "bun": OutputReader(
        "javascript_tests", "test", ("(fail)", "(pass)", " fail", "✗ ", "Unhandled error", "Tests need "), "bun test"
    ),
    "playwright": OutputReader("javascript_tests", "test", (" › ", " passed ("), "playwright test"),
    "tsc": OutputReader("javascript_lint", "type", ("error TS", "Found ", "Type error: ", ".ts"), "tsc"),
    "eslint": OutputReader("javascript_lint", "lint", (" error  ", " warning  ", " problem", "  Error: "), "eslint"),
    "biome": OutputReader("javascript_lint", "lint", ("━━", "Checked ")),
    "libtest": OutputReader("rust", "test", ("test result: ", " ... ", " stdout ----", "FAILED", "tests run: ")),
    "rustc": OutputReader("rust", "build", (".rs:", "could not compile", "Finished ")),
    "gotest": OutputReader("go", "test", ("--- ", "ok  ", "FAIL", "PASS", "[no test files]"), "go test"),
    "go": OutputReader("go", "build", (".go:", "import cycle", "# ")),
    "golangci": OutputReader("go", "lint", (".go:", " issues"), "golangci-lint run"),
    "cc": OutputReader("c", "build", ("error: ", "undefined reference", "Undefined symbols", "multiple definition")),
    "javac": OutputReader("java", "build", (".java:", ".kt:")),
    "junit": OutputReader("java", "test", ("Tests run: ", " FAILED", "BUILD ", "<<< ")),
    "rspec": OutputReader("ruby", "test", (" example", "rspec ", "Failure/Error"), "rspec"),
    "shellcheck": OutputReader("shellcheck", "lint", (" SC", "[SC"), "shellcheck"),
    "condensed_tests": OutputReader("condensed", "test", ("Pytest: ", " test: ", ") FAIL (", "FAILURES (")),
    "condensed_findings": OutputReader("condensed", "lint", ("═══", "✓ ", ": No issues", ": No errors", ": Success")),
    "reports": OutputReader("reports", "test", ()),  # see `read_report`
    "traceback": OutputReader("python_tests", "run", ('File "', "Sorry: ")),
    "crash": OutputReader("crashes", "run", ("    at ", "\tat ", "goroutine ", "panicked at", ".rb:")),
}


def read_report(output: str, folder: Folder) -> Reading | None:
    """A report of tests as JSON or XML. Its lines are long, so it is read from the output as it came."""
    if len(output) > MAX_REPORT or not any(map(output.__contains__, _REPORT_MARKS)):
        return None
    reading = Reading(folder, "reports")
    import_module(f"{__name__}.reports").reports(plain(output) if "\x1b" in output else output, reading)
    return None if reading.outcome == "unknown" else reading


def readers_for(own: str, kind: Kind) -> list[str]:
    """A tool's own readers, and the one for its output when a hook has condensed it."""
    return [*own.split(), "condensed_tests" if kind == "test" else "condensed_findings"]


def read(text: str, folder: Folder, names: Iterable[str]) -> list[Reading]:
    """What each of these readers finds, leaving out those that find nothing."""
    readings = []
    for name in names:
        reader = READERS.get(name)
        if reader and any(map(text.__contains__, reader.marks)):
            reading = Reading(folder, name)
            _function(name)(text, reading)
            if reading.outcome != "unknown" or reading.passed or reading.warnings:
                readings.append(reading)
    return readings


@cache
def _function(name: str) -> Callable[[str, Reading], None]:
    function: Callable[[str, Reading], None] = getattr(import_module(f"{__name__}.{READERS[name].module}"), name)
    return function
