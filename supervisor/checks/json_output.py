"""A linter's JSON report as lines of `file:line:column: message`, which the readers understand."""

import json
from collections.abc import Iterator
from typing import Any

from supervisor.checks.lazy_regex import pattern
from supervisor.text import plain

MAX_DEPTH = 6

_START = pattern(r'^(?:\[\s{0,9}\{|\{)\s{0,9}"')
_FILE = ("filePath", "filename", "path", "file", "source")
_RULE = ("ruleId", "message-id", "code", "rule", "cop_name")
_WARNINGS = (1, "warning", "warn")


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
        file = _text(node, _FILE) or file
        message, rule = _text(node, ("message", "text")), _text(node, _RULE)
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


def _text(node: dict[str, Any], keys: tuple[str, ...]) -> str:
    return next((value for key in keys if isinstance(value := node.get(key), str)), "")
