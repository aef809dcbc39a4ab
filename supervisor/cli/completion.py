"""`supervisor completion`."""

import argparse

from supervisor.cli.parser import build
from supervisor.errors import DONE


def completion_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=["bash", "zsh", "fish", "tcsh"])


def completion(arguments: argparse.Namespace) -> int:
    import shtab

    print(shtab.complete(build(), arguments.shell))
    return DONE
