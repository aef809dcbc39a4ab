"""`supervisor stabilize`."""

import argparse
import sys

from supervisor.cli.output import confirm, say, say_json
from supervisor.cli.status import MARKS
from supervisor.errors import DONE, BadInput
from supervisor.places import Places
from supervisor.service.connect import connect
from supervisor.text import show_path


def stabilize_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("change", choices=["on", "off", "status", "approve", "waive"], nargs="?", default="status")
    parser.add_argument("words", nargs="*", metavar="REASON", help="for `on`, why; for `waive`, the violation's id")
    parser.add_argument("--reason", default="", help=argparse.SUPPRESS)
    parser.add_argument("--tasks", type=int, metavar="N", help="for how many tasks")
    parser.add_argument("-y", "--yes", action="store_true", help="leave early without asking")
    parser.add_argument("--json", action="store_true")


def stabilize(arguments: argparse.Namespace) -> int:
    if arguments.tasks is not None and arguments.tasks < 1:
        raise BadInput("--tasks must be 1 or more")
    reason = arguments.reason or " ".join(arguments.words)
    with connect(Places()) as client:
        unmet = client.stabilize(change="status")["unmet"] if arguments.change == "off" else []
        # In a script, the command is its own confirmation. It is logged as an override either way.
        if unmet and sys.stdin.isatty():
            confirm(f"Not met: {', '.join(unmet)}. Leave early?", arguments.yes)
        record = client.stabilize(change=arguments.change, reason=reason, tasks=arguments.tasks)
    if arguments.json:
        say_json(record)
    elif not record["stabilizing"]:
        say(
            "Stabilization is off."
            + (f" Logged as an override, with these not met: {', '.join(unmet)}." if unmet else "")
        )
    else:
        say(f"Stabilization is on{' (provisional)' if record['provisional'] else ''}: {record['reason']}")
        for criterion in record["criteria"]:
            say(f"  {MARKS[criterion['status']]} {criterion['label']}  {criterion['detail']}".rstrip())
        for mark, findings in (("▲", record["violations"]), ("?", record["unknown"])):
            for finding in findings:
                say(f"  {mark} {finding['rule']}  {show_path(finding['path'])}  {finding['detail']}")
    return DONE
