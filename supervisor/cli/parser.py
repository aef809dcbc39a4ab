"""The table of commands. Each module has `<name>_arguments` (optional) and `<name>`, and is imported only when used."""

import argparse
import copy
import importlib
from collections.abc import Callable
from typing import Any, NoReturn

from supervisor.errors import BadInput

# name: (module, summary)
COMMANDS = {
    "watch": ("watch", "open the live view (the default)"),
    "demo": ("demo", "try it beside a scripted agent, in a temporary repository"),
    "split": ("split", "open an agent and the live view side by side in tmux"),
    "status": ("status", "say how the agent is doing"),
    "sessions": ("sessions", "list the agents, those that need you first"),
    "next": ("sessions", "go to the tmux pane of the agent that most needs you"),
    "decide": ("restore", "answer the open proposal"),
    "mark": ("mark", "say that the work works, or is still broken"),
    "checkpoint": ("checkpoints", "save a checkpoint"),
    "checkpoints": ("checkpoints", "list the checkpoints"),
    "steps": ("steps", "list what each call of the agent did to the files"),
    "diff": ("diff", "compare checkpoints, or one with the files"),
    "rollback": ("restore", "put the files back to a checkpoint"),
    "revert": ("restore", "take single steps or hunks out, and keep the rest"),
    "bisect": ("bisect", "find the edit that broke a check"),
    "undo": ("restore", "reverse the last rollback or revert"),
    "gc": ("checkpoints", "drop the checkpoints of old sessions and free their space"),
    "report": ("report", "judge finished logs"),
    "replay": ("replay", "step through a session"),
    "stabilize": ("stabilize", "switch stabilization on or off, or see how it stands"),
    "verify": ("verify", "run the checklist"),
    "loop": ("loop", "run an agent again and again, until the checks pass or a halt"),
    "run": ("run", "run a check for an agent whose log lacks results"),
    "hooks": ("hooks", "let a halt hold the agent"),
    "errors": ("memory", "look into the error memory"),
    "mcp": ("memory", "serve the error memory over MCP on standard input and output"),
    "doctor": ("doctor", "say what was found, where it looked, and what is off"),
    "completion": ("completion", "print the completion script for a shell"),
}
TAKE_REST = ("split", "rollback", "loop", "run")


class Parser(argparse.ArgumentParser):
    _mixing = False

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        """argparse alone refuses an option between two operands, as in `hooks install --user codex`."""
        found, left = super().parse_known_args(args, copy.copy(namespace))
        if left and not (self._subparsers or self._mixing):
            self._mixing = True  # what follows calls this method again
            try:
                return self.parse_known_intermixed_args(args, namespace)
            finally:
                self._mixing = False
        return found, left

    def error(self, message: str) -> NoReturn:
        raise BadInput(message, f"see `{self.prog} --help`")


class PrintVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(f"supervisor {version('three-strikes')}")
        parser.exit()


def build(only: str | None = None) -> Parser:
    """With `only`, no other command's module is imported."""
    parser = Parser(prog="supervisor", description="Watches a coding agent, and offers a rollback when it is stuck.")
    parser.add_argument("--version", action=PrintVersion, nargs=0, help="print the version")
    commands = parser.add_subparsers(metavar="COMMAND", dest="command")
    for name, (module_name, summary) in COMMANDS.items():
        if only in COMMANDS and name != only:
            continue
        command = commands.add_parser(name, help=summary, description=summary[0].upper() + summary[1:] + ".")
        if only in (None, name):
            module = importlib.import_module(f"supervisor.cli.{module_name}")
            getattr(module, f"{name}_arguments", lambda _: None)(command)
            command.set_defaults(run=getattr(module, name))
    return parser


def parse(words: list[str]) -> tuple[Callable[[argparse.Namespace], int], argparse.Namespace]:
    """What follows `--` is in `rest`, untouched."""
    if not words or (words[0].startswith("-") and words[0] not in ("-h", "--help", "--version")):
        words = ["watch", *words]
    rest: list[str] = []
    if words[0] in TAKE_REST and "--" in words:
        words, rest = words[: words.index("--")], words[words.index("--") + 1 :]
    arguments = build(words[0]).parse_args(words, argparse.Namespace(rest=rest))
    return arguments.run, arguments
