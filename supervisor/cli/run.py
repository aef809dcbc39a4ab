"""`supervisor run`: the command's output and status pass through, whatever becomes of us."""

import argparse
import contextlib
import os
import selectors
import shlex
import signal
import subprocess
import sys

from supervisor.cli.output import complain
from supervisor.errors import BadInput
from supervisor.places import Places
from supervisor.service.client import connect

KEPT = 512 * 1024  # of the output's head, and of its tail


def run_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [--kind KIND] -- COMMAND..."
    kinds = ["test", "lint", "type", "build"]
    parser.add_argument("--kind", choices=kinds, default="test", help="for a command that is no known check")


def run(arguments: argparse.Namespace) -> int:
    words = arguments.rest
    if not words:
        raise BadInput("no command was given", "supervisor run -- pytest -q")
    tree = _tell("before_check")
    output, code = _tee(words)
    if tree is not None:
        facts = {"command": shlex.join(words), "cwd": os.path.realpath("."), "output": output, "kind": arguments.kind}
        _tell("after_check", tree=tree, exit_code=code if code >= 0 else None, **facts)
    return code if code >= 0 else 128 - code


def _tell(name: str, **arguments: object) -> object:
    try:
        with connect(Places()) as call:
            return call(name, **arguments)
    except Exception as error:
        complain(f"this check is not counted: {error}")
        return None


def _tee(words: list[str]) -> tuple[str, int]:
    try:
        child = subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    except OSError as error:
        missing = isinstance(error, FileNotFoundError)
        text = f"{words[0]}: {'command not found' if missing else error.strerror}"
        complain(text)
        return text, 127 if missing else 126
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the terminal sends it to the child too
    signal.signal(signal.SIGTERM, lambda *_: child.terminate())
    head, tail = bytearray(), bytearray()
    with child, selectors.DefaultSelector() as selector:
        assert child.stdout and child.stderr
        selector.register(child.stdout, selectors.EVENT_READ, sys.stdout.buffer)
        selector.register(child.stderr, selectors.EVENT_READ, sys.stderr.buffer)
        # A server that the check left behind may hold the pipes open for ever.
        while selector.get_map() and ((ready := selector.select(0.2)) or child.poll() is None):
            for key, _ in ready:
                if not (data := os.read(key.fd, 65536)):
                    selector.unregister(key.fileobj)
                with contextlib.suppress(BrokenPipeError):
                    key.data.write(data)
                    key.data.flush()
                (head if len(head) < KEPT else tail).extend(data)
                del tail[:-KEPT]
    return (head + tail).decode(errors="replace"), child.returncode
