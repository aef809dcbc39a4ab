"""`supervisor status`. Status lines run it every few seconds, so it imports as little as it can."""

import gc
from typing import TYPE_CHECKING, Any

from supervisor.cli.light_msgspec import import_msgspec_lightly
from supervisor.cli.output import say, say_json
from supervisor.errors import DONE
from supervisor.places import Places
from supervisor.service import status_cache
from supervisor.text import one_line, show_path

if TYPE_CHECKING:
    import argparse

PLAIN_FORMS: tuple[list[str], ...] = ([], ["--json"], ["--line"])  # these need no parser
MARKS = {"pass": "✓", "fail": "✗", "blocked": "!", "unknown": "–", "stale": "~", "bent": "≈"}
MOST_NOTICES = 3


def status_arguments(parser: "argparse.ArgumentParser") -> None:
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true")
    form.add_argument("--line", action="store_true", help="a few characters, for a tmux or agent status line")


def status(arguments: "argparse.Namespace") -> int:
    return show(["--json"] if arguments.json else ["--line"] if arguments.line else [])


def show(options: list[str]) -> int:
    places = Places()
    record = status_cache.load(places)
    if record is None:
        gc.disable()  # it ends in a moment, and all that the imports make stays
        import_msgspec_lightly()
        from supervisor.service.connect import look

        record = look(places, lambda client: client.status())
    if "--json" in options:
        say_json(record)
    else:
        say(line(record) if "--line" in options else summary(record))
    return DONE


def line(record: dict[str, Any]) -> str:
    """Holds no text from a log: tmux would read `#(…)` in it as a command."""
    attempt, most = record["attempt"], record["max_attempts"]
    dots = "●" * attempt + "○" * (most - attempt) + " " if most <= 5 else ""
    state = record.get("state")
    flags = [
        state if state in ("waiting", "limited") or (state == "done" and not record["seen"]) else "",
        "HALT" if record["halted"] else "decide?" if record["proposal"] else "",
        "stabilizing" if record["stabilizing"] else "",
    ]
    return " ".join(filter(None, [f"{dots}{attempt}/{most}", *flags]))


def summary(record: dict[str, Any]) -> str:
    lines = [f"Attempt {line(record)}"]
    if not (record["agent"] or record.get("worktrees")):
        lines.append("No agent session yet. `supervisor doctor` says where it looks.")
    if record["task"]:
        lines.append(f"Task: {record['task']}")
    for failure in record["failures"][:10]:
        times = f" ×{failure['occurrences']}" if failure["occurrences"] else ""
        lines.append(f"✗ {one_line(failure['id'])}{times}  {one_line(failure['message'], 100)}")
    lines.append(
        "   ".join(
            f"{'you' if kind == 'person' else kind} {MARKS[outcome]}" for kind, outcome in record["gates"].items()
        )
    )
    lines += [f"△ {one_line(notice['text'], 200)}" for notice in record["notices"][-MOST_NOTICES:]]
    if limit := record["budget"].get("cost"):
        guesses = "".join(
            f"; {model} is priced as {like}" for model, like in record.get("estimated_models", {}).items()
        )
        lines.append(one_line(f"Cost: about ${limit['used']:,.2f} of ${limit['limit']:,.2f}{guesses}", 200))
    if record["proposal"]:
        lines.append(f"{one_line(record['reason'])}. Answer with `supervisor decide last|manual|escalate`.")
    if record["interrupted"]:
        lines.append(
            "A rollback was interrupted: `supervisor rollback --finish` completes it, `supervisor undo` reverses it."
        )
    for worktree in record.get("worktrees", ()):
        lines.append(f"Also at work in {show_path(worktree['root'])}: {', '.join(worktree['agents'])}")
    if not record["checkpoints"]:
        lines.append("Checkpoints need a git repository.")
    return "\n".join([*lines, *(f"Warning: {one_line(warning)}" for warning in record["warnings"])])
