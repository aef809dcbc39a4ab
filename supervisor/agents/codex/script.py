"""Codex's code mode: the tool calls in a script, and their results in what it printed. Nothing is evaluated."""

import re
from typing import Any

from msgspec.structs import replace

from supervisor.agents.codex.output import CommandOutput, exited, result_of, unescape
from supervisor.agents.coerce import JsonObject, integer, parse, string, tables
from supervisor.lazy_regex import lazy

# A string that never closes runs to the end, so that no text is scanned twice.
_TOKEN = lazy(
    r""" "(?>[^"\\]++|\\.)*+"? | '(?>[^'\\\n]++|\\.)*+'? | `(?>[^`\\]++|\\.)*+`? | //[^\n]*+ | [\w$.]++ | \S """,
    re.S | re.X,
)
_TOOLS = ("tools.exec_command", "tools.shell_command", "tools.write_stdin", "tools.apply_patch")
_FIELDS = ("cmd", "command", "workdir", "session_id")
_MOST_CALLS = 64


def calls_in(script: str) -> list[tuple[str, JsonObject]]:
    """Each tool that it calls, with those arguments that are written out."""
    tokens = [*_TOKEN.findall(script), "", "", ""]
    names: dict[str, str] = {}
    calls: list[tuple[str, JsonObject]] = []
    depth = 0  # of brackets, inside the latest call

    def value(at: int) -> str:
        token = tokens[at]
        if tokens[at + 1] == "+" or (token[:1] == "`" and "${" in token):
            return ""
        if token[:1] in ('"', "'", "`"):
            return string(token[0] == '"' and parse(token)) or unescape(token[1:-1])
        return token if token.isdigit() else names.get(token, "")

    for at, token in enumerate(tokens[:-3]):
        following = tokens[at + 1]
        if token in _TOOLS and following == "(":
            calls.append((token.removeprefix("tools."), {"input": value(at + 2)}))
            depth = 0
        elif token == "(" and (depth or tokens[at - 1] in _TOOLS):
            depth += 1
        elif token == ")" and depth:
            depth -= 1
        elif following == "=":
            names[token] = value(at + 2)
        elif depth and calls and (field := token.strip("\"'")) in _FIELDS:
            calls[-1][1].setdefault(field, value(at + 2 if following == ":" else at))
    return calls[:_MOST_CALLS]


def split_output(output: Any) -> tuple[str, list[str]]:
    """The header's first line, and each thing that the script printed."""
    parts = [output] if type(output) is str else [string(part.get("text")) for part in tables(output)]
    head, _, first = (parts or [""])[0].partition("\nOutput:\n")
    return head.partition("\n")[0], [first, *parts[1:]] if first else parts[1:]


def printed_results(parts: list[str]) -> list[CommandOutput]:
    """The results that were printed whole, which alone carry an exit code."""
    results = []
    for part in parts:
        value = parse(part) if part.startswith(("{", "[{")) else None
        for item in tables(value if type(value) is list else [value]):
            if "output" in item and ("exit_code" in item or "session_id" in item):
                result = exited(integer(item.get("exit_code")), string(item["output"]))
                running = result.exit_code is None and item.get("session_id")
                results.append(replace(result, process=str(running or "")))
        if part.startswith("Exit code: "):
            results.append(result_of(part))
    return results
