"""`supervisor steps`."""

import argparse

from supervisor.cli.output import say, say_json
from supervisor.errors import DONE
from supervisor.places import Places
from supervisor.service.client import Record
from supervisor.service.connect import connect
from supervisor.text import listed, one_line


def steps_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true")


def steps(arguments: argparse.Namespace) -> int:
    with connect(Places()) as client:
        records = client.steps()
    if arguments.json:
        say_json(records)
        return DONE
    for record in records:
        words = f'"{one_line(record["words"], 60)}"' if record["words"] else ""
        say("  ".join(filter(None, [record["id"], record["at"], listed(record["paths"]), words, _doubt(record)])))
    if not records:
        say("No steps yet. Each call of the agent that changes files makes one.")
    return DONE


def _doubt(record: Record) -> str:
    if len(record["call_ids"]) > 1:
        return f"({len(record['call_ids'])} calls that cannot be told apart)"
    return "" if record["exact"] else "(may hold other edits)"
