"""`supervisor report`."""

import argparse
from pathlib import Path

from supervisor.cli.output import complain, say_json
from supervisor.errors import BAD_INPUT, DONE, SupervisorError


def report_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("logs", nargs="+", type=Path, metavar="LOG")
    parser.add_argument("--json", action="store_true", help="one line of JSON for each log")


def report(arguments: argparse.Namespace) -> int:
    from supervisor.agents.source import Log
    from supervisor.config import load_config
    from supervisor.engine import report as judge

    config, status = load_config(None), DONE
    for path in arguments.logs:
        try:
            say_json(judge.report(Log(path), config))
        except SupervisorError as error:
            complain(error)
            status = BAD_INPUT
    return status
