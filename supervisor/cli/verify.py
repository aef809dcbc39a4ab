"""`supervisor verify`."""

import argparse
from pathlib import Path

from supervisor.cli.output import say, say_json
from supervisor.errors import DONE, REFUSED, BadInput, Refused
from supervisor.places import Places
from supervisor.service.connect import look

MARKS = {"pass": "✓", "fail": "✗", "unknown": "?"}
SCISSORS = "# ------------------------ >8 ------------------------"  # `git commit -v` puts the diff below it


def verify_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--staged", action="store_true", help="judge what is staged, as a pre-commit hook does")
    parser.add_argument("--scope", action="append", default=[], metavar="GLOB", help="where changes may be; repeatable")
    parser.add_argument("--message", type=Path, metavar="FILE", help="the commit message, as a commit-msg hook has it")
    parser.add_argument("--json", action="store_true")


def verify(arguments: argparse.Namespace) -> int:
    import msgspec

    from supervisor.config import load_config
    from supervisor.verify import checklist

    places = Places()
    if not places.in_git:
        raise Refused("the checklist needs a git repository", "run `git init`")
    config, message = load_config(Path(places.root)), _message(arguments.message)
    tests = look(places, lambda client: client.tests_item())
    items = checklist(places, config, tests, staged=arguments.staged, scope=arguments.scope, message=message)
    if arguments.json:
        say_json({"items": msgspec.to_builtins(items)})
    else:
        for number, item in enumerate(items):
            if number == 0 or item.stage != items[number - 1].stage:
                say(item.stage.capitalize())
            say(f"  {MARKS[item.status]} {item.id:18} {item.detail}")
    return REFUSED if any(item.status == "fail" for item in items) else DONE


def _message(path: Path | None) -> str | None:
    try:
        lines = path.read_text(errors="replace").partition(SCISSORS)[0].splitlines() if path else None
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None
    return None if lines is None else "\n".join(line for line in lines if not line.startswith("#")).strip()
