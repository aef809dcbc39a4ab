"""`supervisor diff`."""

import argparse
import sys

from supervisor.cli.output import say, say_json
from supervisor.errors import DONE, BadInput
from supervisor.places import Places
from supervisor.service.connect import connect


def diff_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("first", nargs="?", default="", metavar="ID", help="default: the last checkpoint")
    parser.add_argument("second", nargs="?", default="", metavar="ID", help="default: the files as they are")
    parser.add_argument(
        "--scope",
        choices=("turn", "looked", "good", "task"),
        help="this turn, since you last looked, since it was last good, or the whole task",
    )
    parser.add_argument("--json", action="store_true", help="list the hunks, with the ids that `revert` takes")


def diff(arguments: argparse.Namespace) -> int:
    if arguments.scope and arguments.first:
        raise BadInput("--scope says where the diff starts, so it takes no ID")
    with connect(Places()) as client:
        scope = client.scope(arguments.scope) if arguments.scope else None
        before, after = scope.snapshots if scope else client.compare(first=arguments.first, second=arguments.second)
        if arguments.json:
            say_json([hunk.record for file in client.hunks(before, after, listed=True) for hunk in file.hunks])
            return DONE
        if patch := client.patch(before, after):
            say(patch.removesuffix("\n"))
        if scope and sys.stdout.isatty():  # a script or an agent that reads the diff is not the person looking
            client.looked_at(after)
    return DONE
