"""`supervisor diff`."""

import argparse

from supervisor.cli.output import say
from supervisor.errors import DONE
from supervisor.places import Places
from supervisor.service.connect import connect


def diff_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("first", nargs="?", default="", metavar="ID", help="default: the last checkpoint")
    parser.add_argument("second", nargs="?", default="", metavar="ID", help="default: the files as they are")


def diff(arguments: argparse.Namespace) -> int:
    with connect(Places()) as client:
        patch = client.patch(*client.compare(first=arguments.first, second=arguments.second))
    if patch:
        say(patch.removesuffix("\n"))
    return DONE
