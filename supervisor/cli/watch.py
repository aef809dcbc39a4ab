"""`supervisor watch`: the live view, or the engine alone."""

import argparse
import gc
import sys
from pathlib import Path

from supervisor.cli.common_options import all_argument, own_repository, require_terminal, theme_argument
from supervisor.errors import BadInput
from supervisor.places import Places
from supervisor.service.first_look import FirstLook


def watch_arguments(parser: argparse.ArgumentParser) -> None:
    all_argument(parser)
    parser.add_argument("--log", type=Path, metavar="FILE", help="follow this log, which need not exist yet")
    parser.add_argument("--headless", action="store_true", help="no screen: print a line of JSON for each event")
    parser.add_argument("--exit-on-halt", action="store_true", help="with --headless, exit 3 at a halt")
    theme_argument(parser)


def watch(arguments: argparse.Namespace) -> int:
    places, log = own_repository() if arguments.all else Places(), arguments.log and arguments.log.absolute()
    if log and arguments.all:
        raise BadInput("--log follows one log, and --all finds every one", "give one of them")
    if log and log.is_dir():
        raise BadInput(f"{log} is a folder", "--log takes one file")
    if arguments.headless:
        from supervisor.cli.headless import run_headless

        return run_headless(places, log, arguments.exit_on_halt, everywhere=arguments.all)
    if arguments.exit_on_halt:
        raise BadInput("--exit-on-halt goes with --headless")
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        from supervisor.config import load_config

        load_config(Path(places.root) if places else None)  # a bad one is the better thing to hear of first
        require_terminal("use `supervisor watch --headless`")
    gc.disable()  # all that the imports make stays, so collecting meanwhile only delays the first paint
    look = FirstLook(places, log, arguments.all)
    from supervisor.ui.live.launch import run_live

    return run_live(places, log, arguments.theme, everywhere=arguments.all, frames=look.frames())
