"""`supervisor watch`: the live view, or the engine alone."""

import argparse
import gc
import sys
from pathlib import Path

from supervisor.errors import BadInput
from supervisor.places import Places


def theme_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--theme", default="", metavar="NAME", help="use this theme, now and from now on")


def require_terminal(hint: str) -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise BadInput("the live view needs a terminal", hint)


def watch_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--log", type=Path, metavar="FILE", help="follow this log, which need not exist yet")
    parser.add_argument("--headless", action="store_true", help="no screen: print a line of JSON for each event")
    parser.add_argument("--exit-on-halt", action="store_true", help="with --headless, exit 3 at a halt")
    theme_argument(parser)


def watch(arguments: argparse.Namespace) -> int:
    places, log = Places(), arguments.log and arguments.log.absolute()
    if log and log.is_dir():
        raise BadInput(f"{log} is a folder", "--log takes one file")
    if arguments.headless:
        from supervisor.cli.headless import run_headless

        return run_headless(places, log, arguments.exit_on_halt)
    if arguments.exit_on_halt:
        raise BadInput("--exit-on-halt goes with --headless")
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        from supervisor.service.host import Host

        # Who holds the tree, or a bad config, is the better thing to hear first.
        Host(places, log, role="a live view").stop()
        require_terminal("use `supervisor watch --headless`")
    gc.disable()  # all that the imports make stays, so collecting meanwhile only delays the first paint
    from supervisor.ui.live.launch import run_live

    return run_live(places, log, arguments.theme)
