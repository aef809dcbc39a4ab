"""JSON in a command's output. A linter's report becomes lines of `file:line:column: message`, for the readers."""

import json
from collections.abc import Iterator
from typing import Any

from supervisor.lazy_regex import pattern
from supervisor.text import plain

MAX_DEPTH = 6
MAX_MISSES = 5

_START = pattern(r'^(?:\[\s{0,9}\{|\{)\s{0,9}"')
_FILE = ("filePath", "filename", "path", "file", "source")
_RULE = ("ruleId", "message-id", "code", "rule", "cop_name")
_WARNINGS = (1, "warning", "warn")


def documents(output: str) -> Iterator[Any]:
    """Each whole list or object that starts a line. A broken one can cost a pass over the text, so few are tried."""
    at, misses, decoder = 0, 0, json.JSONDecoder(strict=False)
    while misses < MAX_MISSES and (start := _START.search(output, at)):
        try:
            document, at = decoder.raw_decode(output, start.start())
        except (ValueError, RecursionError):
            at, misses = start.end(), misses + 1
        else:
            yield document


def entries(node: dict[str, Any], key: str) -> list[dict[str, Any]]:
    return [entry for entry in node[key] if isinstance(entry, dict)] if isinstance(node.get(key), list) else []


def text_of(node: dict[str, Any], *keys: str) -> str:
    """The first of these that holds any."""
    return next((plain(value) for key in keys if isinstance(value := node.get(key), str) and value), "")


def as_lines(output: str) -> str:
    """Only a whole report with findings is rewritten."""
    output = plain(output)
    start = _START.search(output)
    if not start:
        return output
    try:
        report, end = json.JSONDecoder().raw_decode(output, start.start())
    except (ValueError, RecursionError):
        return output
    lines = "\n".join(_findings(report, "", 0))
    return output[: start.start()] + lines + output[end:] if lines else output


def _findings(node: Any, file: str, depth: int) -> Iterator[str]:
    if isinstance(node, dict):
        file = text_of(node, *_FILE) or file
        message, rule = text_of(node, "message", "text"), text_of(node, *_RULE)
        place = node["location"] if isinstance(node.get("location"), dict) else node
        line = place.get("line", place.get("row"))
        if file and message and rule and isinstance(line, int):
            # rubocop fails on an offence of any severity.
            severity = "warning: " if node.get("severity") in _WARNINGS and "cop_name" not in node else ""
            said = " ".join(message.removeprefix(f"{rule}: ").removesuffix(f" ({rule})").split())
            yield f"{file}:{line}:{place.get('column', 0)}: {severity}[{rule}] {said}"
            return
        node = list(node.values())
    for child in node if isinstance(node, list) and depth < MAX_DEPTH else ():
        yield from _findings(child, file, depth + 1)
