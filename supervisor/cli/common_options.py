"""Options that several commands take, and what those commands check before they start."""

import argparse
import sys

from supervisor.errors import BadInput, SupervisorError
from supervisor.places import Places


def theme_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--theme", default="", metavar="NAME", help="use this theme, now and from now on")


def all_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--all", action="store_true", help="every repository that has a session, not only this one")


def own_repository() -> Places | None:
    """None outside git, for the commands that then look everywhere."""
    try:
        places = Places()
    except SupervisorError:
        return None
    return places if places.in_git else None


def require_terminal(hint: str) -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise BadInput("the live view needs a terminal", hint)
