"""Finds the tmux pane in which an agent runs, and goes there."""

import os
import subprocess
from typing import NamedTuple

from supervisor.errors import Refused
from supervisor.places import find_root
from supervisor.processes import Process, descendants, processes

_FORMAT = "#{pane_id}\t#{pane_pid}\t#{pane_current_path}\t#{pane_title}"


class TmuxPane(NamedTuple):
    id: str
    pid: int
    folder: str
    title: str


class Sought(NamedTuple):
    """All that may tell an agent's pane from the others."""

    program: str
    folders: tuple[str, ...]  # the roots of the trees that it may have been started in, the likeliest first
    session: str = ""
    task: str = ""
    pid: int = 0


def panes() -> list[TmuxPane]:
    """None where there is no tmux, or no server."""
    rows = (line.split("\t", 3) for line in _tmux("list-panes", "-a", "-F", _FORMAT).splitlines())
    return [TmuxPane(row[0], int(row[1]), row[2], row[3]) for row in rows if len(row) == 4 and row[1].isdigit()]


def panes_of(sought: Sought) -> list[TmuxPane]:
    """More than one means that they cannot be told apart."""
    every = list({pane.id: pane for pane in panes()}.values())
    running = processes() if every else []
    inside = {pane: descendants(pane.pid, running) for pane in every}
    if sought.pid > 0:
        return [pane for pane in every if any(process.pid == sought.pid for process in inside[pane])]
    hosts = [pane for pane in every if any(_runs(process, sought.program) for process in inside[pane])]
    named = [pane for pane in hosts if sought.session and any(sought.session in p.command for p in inside[pane])]
    near = ([pane for pane in hosts if (find_root(pane.folder) or pane.folder) == root] for root in sought.folders)
    found = named or next(filter(None, near), [])
    return [pane for pane in found if sought.task and sought.task[:16] in pane.title] or found


def go_to(pane: TmuxPane) -> None:
    to = ("-t", pane.id)
    if pane.id not in _tmux("select-window", *to, ";", "select-pane", *to, ";", "display", "-p", *to, "#{pane_id}"):
        raise Refused("tmux could not go to the agent's pane", "it may have just closed")
    if "TMUX" in os.environ:
        _tmux("switch-client", "-t", pane.id)


def _runs(process: Process, program: str) -> bool:
    """The second word is for a script, after its interpreter."""
    return any(os.path.basename(word).partition(".")[0] == program for word in process.command.split()[:2])


def _tmux(*words: str) -> str:
    try:
        done = subprocess.run(
            ["tmux", "-u", *words], capture_output=True, stdin=subprocess.DEVNULL, timeout=2, check=False
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return os.fsdecode(done.stdout)
