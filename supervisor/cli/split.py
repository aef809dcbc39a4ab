"""`supervisor split`: the agent on the left, the live view on the right."""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import tempfile

from supervisor.cli.common_options import require_terminal
from supervisor.errors import BadInput, Refused
from supervisor.places import Places

# What describes the terminal, or a shell keeps for itself.
_OF_THE_PANE = (
    *("TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TMUX", "TMUX_PANE", "COLUMNS", "LINES"),
    *("PWD", "OLDPWD", "SHLVL", "_", "SHELLOPTS", "BASHOPTS", "UID", "EUID", "PPID"),
)


def split_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [--width N] -- AGENT..."
    parser.add_argument("--width", type=int, default=50, metavar="N", help="of the live view (default 50)")


def split(arguments: argparse.Namespace) -> int:
    agent = arguments.rest
    if not agent:
        raise BadInput("no agent was given", "supervisor split -- claude")
    if not shutil.which("tmux"):
        raise Refused("tmux is not installed", "install it, or run `supervisor` in a split of your terminal")
    if not shutil.which(agent[0]):
        raise BadInput(f"{agent[0]}: command not found")
    Places()
    require_terminal("run it in one")
    # tmux reads `#` in a start folder as a format, and a trailing `;` as the next command. A shell line has neither.
    here = f"cd {shlex.quote(os.getcwd())} && "
    variables = _variables_file()
    view = f"{here}. {shlex.quote(variables)} && {shlex.join([sys.executable, '-P', '-m', 'supervisor'])} || read -r _"
    pane = ["split-window", "-d", "-h", "-l", str(arguments.width), "sh", "-c", view]
    if "TMUX" not in os.environ:
        size = os.get_terminal_size()
        session = [
            "new-session",
            "-x",
            str(size.columns),
            "-y",
            str(size.lines),
            "sh",
            "-c",
            f"{here}. {shlex.quote(_variables_file())} && exec {shlex.join(agent)}",
        ]
        os.execvp("tmux", ["tmux", *session, ";", *pane])
    done = subprocess.run(["tmux", *pane], capture_output=True, text=True, check=False)
    if done.returncode:
        os.unlink(variables)
        raise Refused(f"tmux could not split the window: {done.stderr}", "try a smaller --width")
    os.execvp(agent[0], agent)


def _variables_file() -> str:
    """A pane gets the tmux server's environment. This shell's goes by a private file, since `ps` would show it."""
    passed = {name: value for name, value in os.environ.items() if name.isidentifier() and name.isascii()}
    lines = [f"export {name}={shlex.quote(value)}\n" for name, value in passed.items() if name not in _OF_THE_PANE]
    file, path = tempfile.mkstemp(prefix="supervisor-")
    with open(file, "wb") as opened:
        opened.write(os.fsencode("".join([f"command -p rm -f {shlex.quote(path)}\n", *lines])))
    return path
