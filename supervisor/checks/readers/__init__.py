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


READERS = {
    "pytest": Reader("python_tests", "test", (".py", " passed", " failed", "no tests ran", " error", "ed in ")),
    "unittest": Reader("python_tests", "test", ("Ran ", "FAILED (", "FAIL: ", "ERROR: ", " ... ")),
    "traceback": Reader("python_tests", "run", ('File "', "Sorry: ")),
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
