"""A program in a pseudo-terminal, watched from outside."""

import contextlib
import fcntl
import os
import pty
import select
import struct
import subprocess
import termios
import time


class Terminal:
    def __init__(self, words, folder, env, size=(50, 30)):
        self._screen, inside = pty.openpty()
        fcntl.ioctl(inside, termios.TIOCSWINSZ, struct.pack("HHHH", size[1], size[0], 0, 0))
        self.last = b""
        self.began = time.perf_counter()
        self.process = subprocess.Popen(words, cwd=folder, env=env, stdin=inside, stdout=inside, stderr=inside)
        os.close(inside)

    def wait_for(self, *texts, seconds=120):
        """Returns when one of the texts was drawn."""
        seen, deadline = b"", time.monotonic() + seconds
        while not any(text.encode() in seen for text in texts):
            if not select.select([self._screen], [], [], max(deadline - time.monotonic(), 0))[0]:
                raise TimeoutError(f"{texts} was never drawn")
            seen = seen[-200:] + self._read()
        return time.perf_counter()

    def drain(self, seconds):
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            if select.select([self._screen], [], [], left)[0]:
                self._read()

    def type(self, keys):
        os.write(self._screen, keys.encode())

    def finish(self):
        """Reads until the program has ended, and returns whether the terminal echoes again."""
        with contextlib.suppress(OSError):
            while select.select([self._screen], [], [], 60)[0] and self._read():
                pass
        self.process.wait(60)
        return bool(termios.tcgetattr(self._screen)[3] & termios.ECHO)

    def _read(self):
        data = os.read(self._screen, 1 << 16)
        self.last = (self.last + data)[-20_000:]
        return data

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self._screen)
