"""Questions about other processes. It only looks."""

import os
import subprocess
from typing import NamedTuple


class Process(NamedTuple):
    pid: int
    parent: int
    command: str


def processes() -> list[Process]:
    try:
        words = ["ps", "-A", "-ww", "-o", "pid=", "-o", "ppid=", "-o", "args="]
        listed = subprocess.run(words, capture_output=True, stdin=subprocess.DEVNULL, timeout=5, check=False).stdout
    except (OSError, subprocess.TimeoutExpired):
        return []
    rows = (line.split(None, 2) for line in os.fsdecode(listed).splitlines())
    return [Process(int(row[0]), int(row[1]), row[2]) for row in rows if len(row) == 3 and (row[0] + row[1]).isdigit()]


def descendants(pid: int, running: list[Process]) -> list[Process]:
    """With the process itself."""
    found = [process for process in running if process.pid == pid]
    for parent in found:
        found += [process for process in running if process.parent == parent.pid != process.pid]
    return found


def is_alive(pid: int, started: str = "") -> bool:
    """`started` is Linux's count of clock ticks at its start, which tells it from a later process with its id."""
    try:
        with open(f"/proc/{pid}/stat", "rb") as file:
            fields = file.read().rpartition(b")")[2].decode().split()
        return fields[0] != "Z" and (not started.isdigit() or fields[19] == started)
    except (OSError, IndexError):
        pass
    try:
        os.kill(pid, 0)
    except PermissionError:
        return True
    except (OSError, OverflowError):
        return False
    return True
