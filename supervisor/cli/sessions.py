"""`supervisor sessions` and `supervisor next`."""

import argparse
import time
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from supervisor.cli.common_options import all_argument, own_repository
from supervisor.cli.output import complain, say, say_json
from supervisor.errors import DONE, Refused
from supervisor.places import Places
from supervisor.text import age, one_line, show_path

if TYPE_CHECKING:
    from supervisor.rules.standing import Standing


def sessions_arguments(parser: argparse.ArgumentParser) -> None:
    all_argument(parser)
    parser.add_argument("--json", action="store_true")


def sessions(arguments: argparse.Namespace) -> int:
    from supervisor.outgoing import shareable, shareable_json

    found, now = _survey(None if arguments.all else Places()), time.time()
    if arguments.json:
        say_json(shareable_json([_record(standing) for standing in found]))
        return DONE
    width = max((len(standing.place) for standing in found), default=0)
    for standing in found:
        attempts = f"{standing.attempt}/{standing.max_attempts}" if standing.attempt else ""
        words = " · ".join(filter(None, [attempts, one_line(standing.headline(now), 60), one_line(standing.task, 60)]))
        say(shareable(f"{standing.word:8}{age(now - standing.since):>4}  {show_path(standing.place):{width}}  {words}"))
    if not found:
        say("No agent session yet. `supervisor doctor` says where it looks.")
    return DONE


def next_arguments(parser: argparse.ArgumentParser) -> None:
    all_argument(parser)


def next(arguments: argparse.Namespace) -> int:
    from supervisor.places import places_of
    from supervisor.service.agent_panes import jump_to
    from supervisor.service.connect import connect

    home = None if arguments.all else own_repository()
    needy = [standing for standing in _survey(home) if standing.needs_person]
    if not needy:
        say("No agent needs you.")
        return DONE
    refusals: list[Refused] = []
    for standing in needy:
        try:
            jump_to(standing)
        except Refused as error:
            refusals.append(error)
            continue
        for refusal in refusals:
            complain(refusal)
        if standing.state == "done":
            with connect(places_of(standing.root)) as client:
                client.mark_seen(standing.session)
        return DONE
    raise refusals[0]


def _survey(home: Places | None) -> "list[Standing]":
    from supervisor.service.survey import survey

    return survey(home, lambda root, error: complain(f"{show_path(root)}: {error}"))


def _record(standing: "Standing") -> dict[str, Any]:
    since = datetime.fromtimestamp(min(standing.since, time.time()), UTC) if standing.since > 0 else None
    return {
        "session_id": standing.session,
        "agent": standing.agent,
        "root": standing.root,
        "branch": standing.branch or None,
        "state": standing.state,
        "since": since and since.isoformat(timespec="seconds").replace("+00:00", "Z"),
        "task": standing.task,
        "attempt": standing.attempt,
        "gates": standing.gates,
    }
