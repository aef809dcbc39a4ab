"""`supervisor mark`."""

import argparse

from supervisor.cli.output import say
from supervisor.cli.status import summary
from supervisor.errors import DONE
from supervisor.places import Places
from supervisor.service.connect import connect


def mark_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("verdict", choices=("works", "broken"))
    parser.add_argument("text", nargs="*", metavar="TEXT", help="what you saw")


def mark(arguments: argparse.Namespace) -> int:
    with connect(Places()) as client:
        saved = client.mark(arguments.verdict, " ".join(arguments.text))["checkpoint"]
        if arguments.verdict == "works":
            say(f"Marked as working, and saved as {saved}." if saved else "Marked as working. No checkpoint was saved.")
        else:
            say(summary(client.status()))
    return DONE
