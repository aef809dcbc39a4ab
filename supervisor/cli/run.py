"""`supervisor run`: the command's output and status pass through, whatever becomes of us."""

import argparse
import contextlib
import os
import shlex
import signal
import sys
from collections.abc import Callable

from supervisor.cli.output import complain
from supervisor.errors import BadInput
from supervisor.places import Places
from supervisor.service.check_run import CheckRun
from supervisor.service.client import Client
from supervisor.service.connect import connect

PATIENCE = 5.0  # seconds that the command may be kept waiting


def run_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [--kind KIND] -- COMMAND..."
    kinds = ["test", "lint", "type", "build"]
    parser.add_argument("--kind", choices=kinds, default="test", help="for a command that is no known check")


def run(arguments: argparse.Namespace) -> int:
    words = arguments.rest
    if not words:
        raise BadInput("no command was given", "supervisor run -- pytest -q")
    tree = _tell(lambda client: client.before_check())
    output, code = _tee(words)
    if tree is not None:
        command, exit_code = shlex.join(words), code if code >= 0 else None
        _tell(
            lambda client: client.after_check(tree, command, os.path.realpath("."), output, exit_code, arguments.kind)
        )
    return code if code >= 0 else 128 - code


def _tell(request: Callable[[Client], str]) -> str | None:
    try:
        with connect(Places(), PATIENCE) as client:
            return request(client)
    except Exception as error:
        complain(f"this check is not counted: {error}")
        return None


def _tee(words: list[str]) -> tuple[str, int]:
    try:
        running = CheckRun(words)
    except OSError as error:
        missing = isinstance(error, FileNotFoundError)
        text = f"{words[0]}: {'command not found' if missing else error.strerror}"
        complain(text)
        return text, 127 if missing else 126
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the terminal sends it to the child too
    signal.signal(signal.SIGTERM, lambda *_: running.child.terminate())
    code = running.wait(_pass_on)
    return running.output(), code


def _pass_on(data: bytes, is_error: bool) -> None:
    stream = sys.stderr.buffer if is_error else sys.stdout.buffer
    with contextlib.suppress(BrokenPipeError):
        stream.write(data)
        stream.flush()
