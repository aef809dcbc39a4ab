"""`supervisor checkpoint`, `checkpoints` and `gc`."""

import argparse

from supervisor.cli.output import say, say_json
from supervisor.cli.status import MARKS
from supervisor.errors import DONE
from supervisor.places import Places
from supervisor.service.connect import connect
from supervisor.text import count, one_line, show_path


def checkpoint_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", default="", metavar="NAME")
    parser.add_argument("--json", action="store_true")


def checkpoint(arguments: argparse.Namespace) -> int:
    with connect(Places()) as client:
        saved = client.checkpoint(name=arguments.name)
    if arguments.json:
        say_json(saved)
        return DONE
    named = arguments.name and arguments.name not in saved["id"]
    say(f"Saved {saved['id']}" + (f", named {one_line(arguments.name)}" if named else ""))
    for path, why in saved["why_skipped"].items():
        say(f"  not saved: {show_path(path)} ({why})")
    return DONE


def checkpoints_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true")


def checkpoints(arguments: argparse.Namespace) -> int:
    with connect(Places()) as client:
        records = client.checkpoints()
    if arguments.json:
        say_json(records)
        return DONE
    width = max((len(record["id"]) for record in records), default=0)
    for record in records:
        gates = " ".join(f"{kind} {MARKS[gate]}" for kind, gate in record["quality_gate"].items() if gate != "unknown")
        notes = "  ".join(filter(None, [gates, ", ".join(record["names"])]))
        files = count(len(record["files_changed"]), "file")
        say(f"{record['id']:{width}}  {record['timestamp']}  {files:>9}  {notes}".rstrip())
    if not records:
        say("No checkpoints yet. `supervisor checkpoint` saves one.")
    return DONE


def gc_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true")


def gc(arguments: argparse.Namespace) -> int:
    with connect(Places()) as client:
        result = client.gc()
    if arguments.json:
        say_json(result)
    else:
        sizes = f"freed {result['freed_bytes'] / 1e6:.1f} MB; the store holds {result['bytes'] / 1e6:.1f} MB"
        say(f"Dropped {count(result['pruned'], 'checkpoint')} and {sizes}.")
        if result["early"]:
            say(result["early"])
    return DONE
