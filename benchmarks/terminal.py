"""A program in a pseudo-terminal, watched from outside."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import termios
import time
from pathlib import Path


class Terminal:
    def __init__(self, words, folder, env, size=(50, 30)):
        self._screen, inside = pty.openpty()
        fcntl.ioctl(inside, termios.TIOCSWINSZ, struct.pack("HHHH", size[1], size[0], 0, 0))
        self.began = time.perf_counter()
        self.process = subprocess.Popen(words, cwd=folder, env=env, stdin=inside, stdout=inside, stderr=inside)
        os.close(inside)

    def wait_for(self, *texts, seconds=120):
        """Returns when one of the texts was drawn."""
        seen, deadline = b"", time.monotonic() + seconds
        while not any(text.encode() in seen for text in texts):
            if not select.select([self._screen], [], [], max(deadline - time.monotonic(), 0))[0]:
                raise TimeoutError(f"{texts} was never drawn")
            seen = seen[-200:] + os.read(self._screen, 1 << 16)
        return time.perf_counter()

    def drain(self, seconds):
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            if select.select([self._screen], [], [], left)[0]:
                os.read(self._screen, 1 << 16)

    def cpu(self):
        """Seconds so far, of its threads and its ended children. Linux only."""
        own = sum(
            int(path.read_text().split()[0]) for path in Path(f"/proc/{self.process.pid}/task").glob("*/schedstat")
        )
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return own / 1e9 + (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")

    def megabytes(self):
        return int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self._screen)
