"""Printing. Whatever came from a log or a file reaches the terminal as plain text."""

import json
import sys
from collections.abc import Iterable

from supervisor.errors import Refused, SupervisorError
from supervisor.text import one_line, plain


def say(text: str = "") -> None:
    encoding = sys.stdout.encoding or "utf-8"
    print(plain(text).encode(encoding, "replace").decode(encoding))


def say_styled(lines: Iterable[tuple[str, str]]) -> None:
    """Each line with its style, where there is a terminal to show it."""
    if not sys.stdout.isatty() or "utf" not in sys.stdout.encoding.lower():
        for line, _ in lines:
            say(line)
        return
    from rich.console import Console
    from rich.padding import Padding
    from rich.text import Text

    console = Console()
    for line, style in lines:
        # A long line wraps under its own indent.
        text = Text(plain(line).lstrip(" "), style)
        console.print(Padding(text, (0, 0, 0, len(line) - len(line.lstrip(" "))), expand=False) if line else "")


def say_json(value: object) -> None:
    print(json.dumps(value), flush=True)


def complain(error: SupervisorError | str) -> None:
    print(f"supervisor: {one_line(str(error), 1000)}", file=sys.stderr)


def confirm(question: str, yes: bool) -> None:
    """Returns only if the person agrees."""
    if yes:
        return
    if not sys.stdin.isatty():
        raise Refused("nothing was changed: there is no terminal to ask on", "pass --yes to confirm")
    try:
        answer = input(f"{question} [y/N] ")
    except EOFError:
        answer = ""
    if answer.strip().lower() not in ("y", "yes"):
        raise Refused("nothing was changed")
