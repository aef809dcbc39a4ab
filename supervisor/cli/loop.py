"""`supervisor loop`: the overnight loop, supervised."""

import argparse
import contextlib
import os
import random
import signal
import stat
import subprocess
import sys
import time
from collections.abc import Iterator
from typing import Any

from supervisor.cli.output import complain, say
from supervisor.cli.status import summary
from supervisor.errors import DONE, HALTED, REFUSED, BadInput, Refused
from supervisor.places import Places
from supervisor.service import client
from supervisor.text import count, duration

ASK_EVERY = 0.2
GRACE = 5.0


def loop_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [--max-runs N] -- COMMAND..."
    parser.add_argument("--max-runs", type=int, default=50, metavar="N", help="give up after this many (default 50)")


def loop(arguments: argparse.Namespace) -> int:
    if not arguments.rest:
        raise BadInput("no command was given", 'supervisor loop -- claude -p "make the tests pass"')
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    places, began, runs, failed = Places(), time.monotonic(), 0, 0
    with _engine(places) as call:
        status = call("status")
        while not status["halted"] and runs < arguments.max_runs:
            runs += 1
            complain(f"run {runs}")
            code = _run(arguments.rest, call)
            status = call("status")
            if code == 0 and status["green"] and not status["halted"]:
                say(f"The checks are green after {count(runs, 'run')} in {duration(time.monotonic() - began)}.")
                return DONE
            failed = failed + 1 if code else 0
            if not status["halted"] and runs < arguments.max_runs:
                _back_off(failed, code)
        _for_the_morning(call, status, runs, time.monotonic() - began)
    return HALTED if status["halted"] else REFUSED


@contextlib.contextmanager
def _engine(places: Places) -> Iterator[client.Call]:
    """A live view that is open does the watching. If none is, or it closes, we do."""
    from supervisor.service.host import Host

    with contextlib.ExitStack() as hosting:

        def call(name: str, /, **arguments: object) -> Any:
            with contextlib.suppress(client.NotRunning):
                return client.ask(places, name, **arguments)
            host = Host(places, role="supervisor loop")
            hosting.callback(host.stop)
            host.start()
            host.submit(lambda _: host.engine.catch_up()).result()
            return client.ask(places, name, **arguments)

        yield call


def _run(words: list[str], call: client.Call) -> int:
    from_file = stat.S_ISREG(os.fstat(0).st_mode)
    if from_file:
        os.lseek(0, 0, os.SEEK_SET)  # each run reads the same prompt
    try:
        child = subprocess.Popen(words, stdin=None if from_file else subprocess.DEVNULL, start_new_session=True)
    except OSError as error:
        raise BadInput(f"cannot run {words[0]}: {error.strerror}") from None
    try:
        while child.poll() is None and not call("status")["halted"]:
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.wait(ASK_EVERY)
    finally:
        if child.poll() is None:
            _stop(child)
    return child.returncode


def _stop(child: "subprocess.Popen[bytes]") -> None:
    """The child's own process group, and nothing else."""
    for number in (signal.SIGTERM, signal.SIGKILL):
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, number)
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(GRACE)


def _back_off(failed: int, code: int) -> None:
    seconds = min(2 ** min(failed, 12), 3600) * random.uniform(0.5, 1)
    complain(f"{f'the run exited {code}' if code else 'the checks are not green'}; again in {seconds:.1f} s")
    time.sleep(seconds)


def _for_the_morning(call: client.Call, status: dict[str, Any], runs: int, seconds: float) -> None:
    try:
        saved = f"The files are saved as {call('checkpoint', name='loop-stopped')['id']}."
    except Refused as error:
        saved = f"No checkpoint was saved: {error}"
    spent = f"{count(runs, 'run')}, {duration(seconds)} and {count(status['calls'], 'call')}"
    spent += f" (about ${status['cost_usd']:.2f})" * bool(status["cost_usd"])
    say(f"\n{'HALTED' if status['halted'] else 'Gave up'} after {spent}.\n{summary(status)}\n{saved}")
    if status["rule"] == "three-strikes":
        say("The failure report is under .kiro/refactor/sessions/. Run `supervisor` to see it and answer.")
