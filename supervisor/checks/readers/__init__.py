"""The readers of output, a module for each family of tools. A new tool is one line in this table."""

from collections.abc import Callable, Iterable
from importlib import import_module
from typing import NamedTuple

from supervisor.checks.folder import Folder
from supervisor.checks.readers.reading import Reading
from supervisor.events import Kind


class Reader(NamedTuple):
    module: str  # holds a function with the reader's name
    kind: Kind
    marks: tuple[str, ...]  # output with none of these is not this tool's
    tool: str = ""  # the tool, where only one prints this


READERS = {
    "pytest": Reader(
        "python_tests", "test", (".py", "ed in ", "ran in ", "error in ", "errors in ", "warning"), "pytest"
    ),
    "unittest": Reader("python_tests", "test", ("Ran ", "FAILED (", "FAIL: ", "ERROR: ", " ... "), "unittest"),
    "mypy": Reader("python_lint", "type", (".py:", ".pyi:", " source file", "prevented further"), "mypy"),
    "pyright": Reader("python_lint", "type", (" - error: ", " information", " note", "generalDiagnostics"), "pyright"),
    "ruff": Reader(
        "python_lint", "lint", (".py:", ".pyi:", "All checks passed", "Found ", "has been rated"), "ruff check"
    ),
    "formatters": Reader("formatters", "lint", ("format", "[warn] ", "Diff in ", "Prettier", "unchanged", "sorted")),
    "jest": Reader("jest", "test", ("●", "✕", "Tests: ", "PASS ", "FAIL ", "No tests found"), "jest"),
    "vitest": Reader("jest", "test", (" FAIL ", "Tests  ", "Test Files", "×", "No test files"), "vitest"),
    "mocha": Reader("javascript_tests", "test", (" passing", " failing", "  1) "), "mocha"),
    "node": Reader("node_test", "test", ("ok ", "# fail", "ℹ fail", "ms)")),
    "bun": Reader("javascript_tests", "test", ("(fail)", "(pass)", " fail", "✗ ", "Unhandled error"), "bun test"),
    "playwright": Reader("javascript_tests", "test", (" › ", " passed ("), "playwright test"),
    "tsc": Reader("javascript_lint", "type", ("error TS", "Found ", "Type error: "), "tsc"),
    "eslint": Reader("javascript_lint", "lint", (" error  ", " warning  ", " problem", "  Error: "), "eslint"),
    "biome": Reader("javascript_lint", "lint", ("━━", "Checked ")),
    "libtest": Reader("rust", "test", ("test result: ", " ... ", " stdout ----", "FAILED", "tests run: ")),
    "rustc": Reader("rust", "build", (".rs:", "could not compile", "Finished ")),
    "gotest": Reader("go", "test", ("--- ", "ok  ", "FAIL", "PASS", "[no test files]"), "go test"),
    "go": Reader("go", "build", (".go:", "import cycle", "# ")),
    "golangci": Reader("go", "lint", (".go:", " issues"), "golangci-lint run"),
    "cc": Reader("c", "build", ("error: ", "undefined reference", "Undefined symbols", "multiple definition")),
    "javac": Reader("java", "build", (".java:", ".kt:")),
    "junit": Reader("java", "test", ("Tests run: ", " FAILED", "BUILD ", "<<< ")),
    "rspec": Reader("ruby", "test", (" example", "rspec ", "Failure/Error"), "rspec"),
    "shellcheck": Reader("shellcheck", "lint", (" SC", "[SC"), "shellcheck"),
    "traceback": Reader("python_tests", "run", ('File "', "Sorry: ")),
    "crash": Reader("crashes", "run", ("    at ", "\tat ", "goroutine ", "panicked at", ".rb:")),
}


def read(text: str, folder: Folder, names: Iterable[str]) -> list[Reading]:
    """What each of these readers finds, leaving out those that find nothing."""
    readings = []
    for name in names:
        reader = READERS.get(name)
        if reader and any(mark in text for mark in reader.marks):
            function: Callable[[str, Reading], None] = getattr(import_module(f"{__name__}.{reader.module}"), name)
            reading = Reading(folder, name)
            function(text, reading)
            if reading.outcome != "unknown" or reading.passed or reading.warnings:
                readings.append(reading)
    return readings
