"""`supervisor rollback`, `revert`, `undo` and `decide`: preview, ask, restore."""

import argparse
import os

from supervisor.cli.output import confirm, say
from supervisor.errors import DONE, BadInput, Refused
from supervisor.places import Places
from supervisor.service.client import Client
from supervisor.service.connect import connect
from supervisor.text import one_line, show_path
from supervisor.workspace.results import Keeping, Preview, Purpose

VERBS = {"A": "restore", "M": "revert", "D": "delete"}
ANSWERS = {
    "manual": "Continuing by hand. These failures raise no dialog until the next halt.",
    "mute": "Muted for this task.",
    "extend": "The budget is extended.",
}


def undo_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask")
    parser.add_argument("--dry-run", action="store_true", help="show the preview, and change nothing")


def undo(arguments: argparse.Namespace) -> int:
    with connect(Places()) as client:
        return carry_out(client, client.preview("undo"), arguments)


def rollback_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [ID] [--yes] [--dry-run] [--finish] [-- PATH...]"
    parser.add_argument("id", nargs="?", default="", metavar="ID", help="default: the last checkpoint")
    parser.add_argument("--finish", action="store_true", help="complete a rollback that was interrupted")
    undo_arguments(parser)


def rollback(arguments: argparse.Namespace) -> int:
    places = Places()
    purpose: Purpose = "finish" if arguments.finish else "specific" if arguments.id else "last"
    paths = tuple(_from_root(places, path) for path in arguments.rest)
    with connect(places) as client:
        return carry_out(client, client.preview(purpose, arguments.id, paths, keeping="none"), arguments)


def revert_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "ids", nargs="+", metavar="STEP|HUNK", help="from `supervisor steps` or `supervisor diff --json`"
    )
    undo_arguments(parser)


def revert(arguments: argparse.Namespace) -> int:
    with connect(Places()) as client:
        return carry_out(client, client.preview_revert(arguments.ids), arguments)


def decide_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("answer", metavar="last|manual|escalate|ID", help="also: mute, extend, or tell with a TEXT")
    parser.add_argument("text", nargs="?", default="", metavar="TEXT")
    parser.add_argument(
        "--all", action="store_true", help="also roll back files that changed outside the agent's calls"
    )
    undo_arguments(parser)


def decide(arguments: argparse.Namespace) -> int:
    answer = arguments.answer
    with connect(Places()) as client:
        if answer != "extend" and not client.status()["proposal"]:
            raise Refused("there is no open proposal", "`supervisor rollback` works without one")
        if answer not in (*ANSWERS, "escalate", "tell"):
            keeping: Keeping = "none" if arguments.all else "never-edited"
            if answer == "last":
                return carry_out(client, client.preview("last", keeping=keeping), arguments)
            return carry_out(client, client.preview("specific", answer, keeping=keeping), arguments)
        if arguments.dry_run:
            raise BadInput("--dry-run goes with a rollback")
        result = client.answer(choice=answer, text=arguments.text)
    say(ANSWERS.get(answer) or f"{result.note.rstrip()}\n\nFor the agent, and saved in {result.note_file}")
    return DONE


def carry_out(client: Client, preview: Preview, arguments: argparse.Namespace) -> int:
    """Shows it, asks, and restores, as `yes` and `dry_run` in the arguments say."""
    _show(preview)
    if preview.shows_diff:
        say(client.patch(*preview.snapshots).removesuffix("\n"))
    if preview.kept:
        say("Files that the agent never edited are kept; --all rolls them back too.")
    if arguments.dry_run:
        return DONE
    if preview.files:
        confirm("Go ahead?", arguments.yes)
    result = client.restore(token=preview.token, keep=preview.kept)
    say(f"{result.summary}." + (" `supervisor undo` reverses it." if preview.files else ""))
    if result.note_file:
        say(f"A note for the agent is in {result.note_file}")
    return DONE


def _show(preview: Preview) -> None:
    nothing = "nothing can be restored" if preview.untouched else "the files are already the same"
    say(f"{preview.title}: {preview.cost(preview.kept) if preview.files else nothing}")
    for warning in preview.warnings:
        say(f"! {one_line(warning, 500)}")
    for file in preview.files:
        verb = "keep" if file.path in preview.kept else VERBS[file.status]
        remarks = [
            f"+{file.added} -{file.removed}",
            file.note,
            "changed outside the agent's calls" if file.outside else "",
        ]
        say(f"  {verb:8}{show_path(file.path)}  ({', '.join(filter(None, remarks))})")
    for path, why in preview.untouched.items():
        say(f"  {'leave':8}{show_path(path)}  ({why})")
    for command in preview.advice:
        say(f"To take the commits back as well, run: {command}")


def _from_root(places: Places, path: str) -> str:
    # Only the folder is resolved: the path itself may be a symlink that is to be restored.
    full = os.path.abspath(path)
    relative = os.path.relpath(
        os.path.join(os.path.realpath(os.path.dirname(full)), os.path.basename(full)), places.root
    )
    if relative == ".." or relative.startswith("../"):
        raise BadInput(f"{show_path(path)} is outside the repository", f"name a path under {places.root}")
    return relative
