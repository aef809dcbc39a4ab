"""A live Codex thread holds a lock, and its terminal's title says when it waits for the person."""

import fcntl
import os
import re
import struct
import sys
import time
from contextlib import suppress

from supervisor import tmux
from supervisor.agents.probe import Probe, Sighting, Subject
from supervisor.bounded import remember
from supervisor.lazy_regex import lazy
from supervisor.processes import descendants, processes

_WAITING = "Action Required"
_SETTLED = 1.0  # seconds: most calls end sooner, and are not worth a look
_LOOK_EVERY = 1.0
_SEEK_EVERY = 30.0
_LONG_SILENT = 600.0
_FLOCK = lazy(r"FLOCK +\w+ +WRITE +(\d+) +\w+:\w+:(\d+) ")


class ThreadState(Probe):
    def __init__(self) -> None:
        self._panes: dict[str, tuple[float, str]] = {}  # by session, when its pane was sought, and its id
        self._titles: tuple[float, dict[str, str]] = -_LOOK_EVERY, {}
        self._locks: tuple[float, dict[int, int] | None] = -_LOOK_EVERY, None

    def look(self, subject: Subject, *, fresh: bool) -> Sighting | None:
        lock, quiet = _lock_of(subject), time.time() - subject.active
        if not os.path.isdir(os.path.dirname(lock)):
            return None
        try:
            holder = self._holder(lock, fresh)
        except FileNotFoundError:
            # It removes the file when it ends. Older versions never made one.
            return Sighting("gone") if subject.pid or quiet > _LONG_SILENT else None
        except OSError:
            return None
        if holder == 0:
            return Sighting("gone", detail="killed") if quiet > _SETTLED else None
        in_call = subject.state == "waiting" or (subject.state == "working" and subject.call_since)
        sighting = self._during_call(subject, holder) if in_call and quiet > _SETTLED else None
        return sighting or Sighting(None, pid=-1)

    def sources(self, subject: Subject) -> list[str]:
        return [_lock_of(subject)]

    def _during_call(self, subject: Subject, holder: int) -> Sighting | None:
        if title := self._title(subject):
            return Sighting("waiting" if _WAITING in title else "working", time.time())
        # No hook and no record tells of an approval, but the command then shows among the processes.
        start = subject.command.partition("\n")[0][:60]
        if subject.state == "waiting" and holder > 0 and start:
            running = descendants(holder, processes())
            return (
                Sighting("working", time.time()) if any(start in process.command for process in running[1:]) else None
            )
        return None

    def _title(self, subject: Subject) -> str:
        now = time.monotonic()
        sought_at, pane = self._panes.get(subject.session, (-_SEEK_EVERY, ""))
        if now - sought_at >= _SEEK_EVERY:
            found = tmux.panes_of(tmux.Sought("codex", (subject.root,), subject.session, subject.task))
            pane = found[0].id if len(found) == 1 else ""
            remember(self._panes, subject.session, (now, pane), 500)
        if pane and now - self._titles[0] >= _LOOK_EVERY:
            self._titles = now, {other.id: other.title for other in tmux.panes()}
        title = self._titles[1].get(pane, "")
        # The person may have set Codex to leave the title alone.
        return title if _WAITING in title or title.endswith(f" {os.path.basename(subject.root)}") else ""

    def _holder(self, lock: str, fresh: bool) -> int:
        """Its pid, -1 if that is unknown, or 0 for none. Taking the lock to find out could make Codex fail to."""
        if sys.platform == "darwin":
            with open(lock, "rb") as file:
                asked = struct.pack("qqihh", 0, 0, 0, fcntl.F_RDLCK, os.SEEK_SET)
                kind = struct.unpack("qqihh", fcntl.fcntl(file, fcntl.F_GETLK, asked))[3]
            return 0 if kind == fcntl.F_UNLCK else -1
        inode, (read_at, locks) = os.stat(lock).st_ino, self._locks
        if fresh or time.monotonic() - read_at >= _LOOK_EVERY or inode not in (locks or {}):
            locks = None
            with suppress(OSError), open("/proc/locks") as listed:
                locks = {int(number): int(pid) or -1 for pid, number in _FLOCK.findall(listed.read())}
            self._locks = time.monotonic(), locks
        return -1 if locks is None else locks.get(inode, 0)


def _lock_of(subject: Subject) -> str:
    home = re.sub(r"/(?:sessions/\d+/\d+/\d+|archived_sessions)/[^/]*$", "", subject.log)
    return f"{home}/thread-writer-locks/{os.path.basename(subject.session)}.lock"
