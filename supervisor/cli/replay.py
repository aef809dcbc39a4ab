"""`supervisor replay`."""

import argparse
import os
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING

from supervisor.cli.common_options import theme_argument
from supervisor.cli.output import complain, say
from supervisor.errors import DONE, BadInput, SupervisorError
from supervisor.places import Places, places_of, worktrees_of
from supervisor.text import count, one_line, show_path

if TYPE_CHECKING:
    from supervisor.config import Config
    from supervisor.review.replay import Playback
    from supervisor.review.sessions import Catalogue


def replay_arguments(parser: argparse.ArgumentParser) -> None:
    words = "a log, a folder of logs, or the start of a session's id; default: choose among this tree's sessions"
    parser.add_argument("what", nargs="?", default="", metavar="LOG|SESSION", help=words)
    theme_argument(parser)


def replay(arguments: argparse.Namespace) -> int:
    from supervisor.review.report import config_here
    from supervisor.review.sessions import Catalogue

    config, what = config_here(), arguments.what
    shown = _named(what, config) if what else Catalogue(config, Places())
    if sys.stdin.isatty() and sys.stdout.isatty():
        from supervisor.ui.launch import run_app
        from supervisor.ui.replay.app import ReplayApp

        return run_app(ReplayApp(shown, arguments.theme, config.keys))
    if not isinstance(shown, Catalogue):
        shown.close()
        raise BadInput("replay needs a terminal", "`supervisor report` prints the outline")
    _print_sessions(shown)
    return DONE


def _named(what: str, config: "Config") -> "Catalogue | Playback":
    from supervisor import agents
    from supervisor.review.replay import LogPlayback
    from supervisor.review.report import sessions_in
    from supervisor.review.sessions import Catalogue

    if os.path.lexists(what) or "/" in what:
        logs = sessions_in(Path(what))
        if len(logs) > 1:
            return Catalogue(config, logs=logs)
        agents.open_log(logs[0]).read(final=True)  # a file that is no log says so before the screen opens
        return LogPlayback(logs[0], config)
    unknown = BadInput(f"there is no log or session {show_path(what)}", "`supervisor replay` lists the sessions")
    try:
        places = Places()
    except SupervisorError:
        raise unknown from None
    for root in worktrees_of(places.root) if places.in_git else [places.root]:
        catalogue = Catalogue(config, places if root == places.root else places_of(root))
        catalogue.list_sessions()
        catalogue.entries = catalogue.named(what)
        if catalogue.entries or catalogue.problem:
            break
    if not catalogue.entries:
        raise BadInput(catalogue.problem) if catalogue.problem else unknown
    return catalogue.open(catalogue.entries[0]) if len(catalogue.entries) == 1 else catalogue


def _print_sessions(catalogue: "Catalogue") -> None:
    if not catalogue.listed:
        catalogue.list_sessions()
    if catalogue.problem:
        complain(catalogue.problem)
    list(catalogue.read_logs())
    for entry in catalogue.entries:
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(entry.at)) if 0 < entry.at < 1e11 else ""
        fields = entry.session, entry.agent, when, "log" if entry.log else "supervised"
        say("\t".join(map(one_line, (*fields, count(entry.strikes, "strike"), entry.outcome, entry.prompt))))
    if not catalogue.entries:
        complain("no session here yet (hint: `supervisor doctor` says where it looks)")
