"""The standard parsers, made quiet and safe for any input."""

import ast
import json
import re
import threading
import tomllib
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from supervisor.analysis.change import Unreadable, Version

_WARNINGS = threading.Lock()  # the filters belong to the whole process


class Malformed(Unreadable):
    """The parser names a mistake in the file."""


@contextmanager
def _depth_guard() -> Iterator[None]:
    try:
        yield
    except (RecursionError, MemoryError):
        raise Unreadable("not read: it is nested too deeply") from None


def parse_python(version: Version, *, compiled: bool = False) -> ast.Module:
    """Compiling also finds what the grammar allows, such as `return` outside a function. Nothing is run."""
    source = version.data if version.text else b""  # bytes, so that a declared encoding is honoured
    with _depth_guard(), _WARNINGS, warnings.catch_warnings(action="ignore"):
        try:
            tree = ast.parse(source, "<inspected>")
            if compiled:
                compile(source, "<inspected>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
        except SyntaxError as error:
            raise Malformed(error.msg, max(error.lineno or 0, 0)) from None
        except ValueError as error:
            raise Malformed(str(error)) from None
    return tree


def parse_json(text: str) -> Any:
    with _depth_guard():
        try:
            return json.loads(text, parse_int=str)  # Python refuses very long integers; JSON does not
        except json.JSONDecodeError as error:
            raise Malformed(error.msg, error.lineno) from None


def parse_toml(text: str) -> dict[str, Any]:
    if re.search(r"^[ \t\[]*+(?:[\w\"' -]++\.){200}", text, re.MULTILINE):  # tomllib is quadratic in a key's parts
        raise Unreadable("not read: it is nested too deeply")
    with _depth_guard():
        try:
            return tomllib.loads(text)
        except ValueError as error:
            message, _, place = str(error).partition(" (at ")
            line = re.match(r"line (\d+)", place)
            raise Malformed(message, int(line[1]) if line else text.rstrip().count("\n") + 1) from None
