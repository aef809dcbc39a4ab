"""The scratch folder's life, and the end of every process that a check left behind."""

import ctypes
import fcntl
import glob
import os
import signal
import stat
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import suppress

PREFIX = "supervisor-bisect-"
MARK = "SUPERVISOR_BISECT"  # in the environment of all that a run starts; its value is the scratch folder
ON_LINUX = sys.platform == "linux"
_SET_CHILD_SUBREAPER = 36
_JUST_MADE = 60.0  # seconds in which a new folder may not be locked yet
_ROUNDS = 100


def new_folder_name(outside: list[str]) -> str:
    parent = os.path.realpath(tempfile.gettempdir())
    if any(f"{parent}/".startswith(f"{folder}/") for folder in outside):
        parent = os.path.realpath("/tmp")
    return os.path.join(parent, PREFIX + uuid.uuid4().hex[:10])


def claim(folder: str) -> None:
    """Makes it, and locks it while this process lives. Those that a power cut left have no lock, and go."""
    for other in glob.glob(os.path.join(glob.escape(os.path.dirname(folder)), PREFIX + "[0-9a-f]" * 10)):
        with suppress(OSError):
            _clear_if_abandoned(other)
    os.mkdir(folder, 0o700)
    fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_EX)


def clear(folder: str) -> None:
    end_marked(folder)
    remove(folder)


def remove(path: str) -> None:
    """Follows no link, and also takes the read-only folders that Go and overlays leave."""
    with suppress(OSError):
        if not stat.S_ISDIR(os.lstat(path).st_mode):
            os.unlink(path)
            return
        os.chmod(path, 0o700)
        for name in os.listdir(path):
            remove(os.path.join(path, name))
        os.rmdir(path)


def adopt_orphans() -> None:
    """On Linux, a daemon that a check starts then becomes this process's child, whatever it does to hide."""
    if ON_LINUX:
        ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))


def end_children() -> None:
    """For a process that adopts orphans, and has no child that it still needs."""
    while children := [
        pid for pid, line in _from_proc("stat") if int(line.rpartition(b")")[2].split()[1]) == os.getpid()
    ]:
        if not sum(map(_kill_and_wait, children)):
            return


def end_marked(folder: str) -> None:
    mark = os.fsencode(f"{MARK}={folder}")
    for _ in range(_ROUNDS):
        environments = _from_proc("environ") if ON_LINUX else _from_ps()
        if not (marked := [pid for pid, environment in environments if mark in environment]):
            return
        for pid in marked:
            with suppress(OSError):
                os.kill(pid, signal.SIGKILL)
        time.sleep(0.01)


def _kill_and_wait(pid: int) -> bool:
    try:
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
    except OSError:
        return False
    return True


def _clear_if_abandoned(folder: str) -> None:
    opened = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        info = os.fstat(opened)
        if info.st_uid == os.geteuid() and time.time() - info.st_mtime > _JUST_MADE:
            fcntl.flock(opened, fcntl.LOCK_EX | fcntl.LOCK_NB)
            clear(folder)
    finally:
        os.close(opened)


def _from_proc(name: str) -> list[tuple[int, bytes]]:
    found = []
    for pid in filter(str.isdigit, os.listdir("/proc") if ON_LINUX else ()):
        with suppress(OSError), open(f"/proc/{pid}/{name}", "rb") as file:
            found.append((int(pid), file.read()))
    return [(pid, data) for pid, data in found if data]


def _from_ps() -> list[tuple[int, bytes]]:
    """`e` adds the environment to the command."""
    try:
        listing = subprocess.run(["ps", "axeww", "-o", "pid=,command="], capture_output=True, check=False).stdout
    except OSError:
        return []
    rows = (line.strip().partition(b" ") for line in listing.splitlines())
    return [(int(pid), rest) for pid, _, rest in rows if pid.isdigit()]
