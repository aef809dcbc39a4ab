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
from collections.abc import Callable
from typing import Any

from supervisor.cli.output import complain, say
from supervisor.cli.status import summary
from supervisor.errors import DONE, HALTED, REFUSED, BadInput, Refused, Unreachable
from supervisor.places import Places
from supervisor.rules.alert_kinds import ALERTS
from supervisor.service.check_run import signal_group
from supervisor.service.client import Client
from supervisor.text import count, duration

ASK_EVERY = 0.2
GRACE = 5.0
ENDING = 2.0  # a turn that did nothing is noticed just before its run ends


def loop_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [--max-runs N] -- COMMAND..."
    parser.add_argument("--max-runs", type=int, default=50, metavar="N", help="give up after this many (default 50)")


def loop(arguments: argparse.Namespace) -> int:
    if not arguments.rest:
        raise BadInput("no command was given", 'supervisor loop -- claude -p "make the tests pass"')
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    from supervisor.service.lasting_client import LastingClient

    places, began, runs, failed = Places(), time.monotonic(), 0, 0
    with contextlib.closing(LastingClient(places, "supervisor loop")) as client:
        client.open()
        client.start()
        client.catch_up()
        status = _status(client)
        earlier = _spin(status)

        def stuck(status: dict[str, Any]) -> bool:
            return bool(status["halted"]) or _spin(status) not in (None, earlier)

        while not stuck(status) and runs < arguments.max_runs:
            runs += 1
            complain(f"run {runs}")
            code = _run(arguments.rest, client, stuck)
            status = _status(client)
            if code > 0:
                earlier = _spin(status)  # runs that fail at once, as at a rate limit, are waited out
            if code == 0 and status["green"] and not status["halted"]:
                say(f"The checks are green after {count(runs, 'run')} in {duration(time.monotonic() - began)}.")
                return DONE
            failed = failed + 1 if code else 0
            if not stuck(status) and runs < arguments.max_runs:
                _back_off(failed, code)
        outcome = "HALTED" if status["halted"] else "Stopped for no progress" if stuck(status) else "Gave up"
        _for_the_morning(client, status, outcome, runs, time.monotonic() - began)
    return HALTED if stuck(status) else REFUSED


def _status(client: Client) -> dict[str, Any]:
    """A pane that is suspended must not end the night's work."""
    from supervisor.service.onlooker import OnlookerClient

    try:
        return client.status()
    except Unreachable as error:
        return OnlookerClient(client.places, error.cause).status()


def _spin(status: dict[str, Any]) -> object:
    """The task's `no-progress` notice, if it has one."""
    return next((notice for notice in status["notices"] if notice["rule"] == "no-progress"), None)


def _run(words: list[str], client: Client, stuck: Callable[[dict[str, Any]], bool]) -> int:
    from_file = stat.S_ISREG(os.fstat(0).st_mode)
    if from_file:
        os.lseek(0, 0, os.SEEK_SET)  # each run reads the same prompt
    try:
        child = subprocess.Popen(words, stdin=None if from_file else subprocess.DEVNULL, start_new_session=True)
    except OSError as error:
        raise BadInput(f"cannot run {words[0]}: {error.strerror}") from None
    try:
        while child.poll() is None and not stuck(status := _status(client)):
            _wait(child, ASK_EVERY)
        if child.poll() is None and not status["halted"]:
            _wait(child, ENDING)
        return -signal.SIGTERM if child.poll() is None else child.returncode
    finally:
        if child.poll() is None:
            _stop(child)


def _wait(child: "subprocess.Popen[bytes]", seconds: float) -> None:
    with contextlib.suppress(subprocess.TimeoutExpired):
        child.wait(seconds)


def _stop(child: "subprocess.Popen[bytes]") -> None:
    for number in (signal.SIGTERM, signal.SIGKILL):
        signal_group(child, number)
        _wait(child, GRACE)


def _back_off(failed: int, code: int) -> None:
    seconds = min(2 ** min(failed, 12), 3600) * random.uniform(0.5, 1)
    complain(f"{f'the run exited {code}' if code else 'the checks are not green'}; again in {seconds:.1f} s")
    time.sleep(seconds)


def _for_the_morning(client: Client, status: dict[str, Any], outcome: str, runs: int, seconds: float) -> None:
    try:
        saved = f"The files are saved as {client.checkpoint('loop-stopped')['id']}."
    except Refused as error:
        saved = f"No checkpoint was saved: {error}"
    spent = f"{count(runs, 'run')}, {duration(seconds)} and {count(status['calls'], 'call')}"
    spent += f" (about ${status['cost_usd']:.2f})" if status["cost_usd"] else ""
    say(f"\n{outcome} after {spent}.\n{summary(status)}\n{saved}")
    if status["rule"] and ALERTS[status["rule"]].halts == "task":
        say("The failure report is under .kiro/refactor/sessions/. Run `supervisor` to see it and answer.")
