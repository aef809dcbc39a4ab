"""Runs a check's command, for `supervisor run` and for the pane, and keeps its output."""

import contextlib
import os
import selectors
import signal
import subprocess
from collections.abc import Callable, Sequence

KEPT = 512 * 1024  # of the output's head, and of its tail


class CheckRun:
    """A `detached` one has no terminal, and is a process group of its own. Raises OSError if it cannot start."""

    def __init__(self, words: Sequence[str], cwd: str | None = None, *, detached: bool = False) -> None:
        self._output = bytearray()
        self.child = subprocess.Popen(
            words,
            cwd=cwd,
            stdin=subprocess.DEVNULL if detached else None,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT if detached else subprocess.PIPE,
            start_new_session=detached,
        )

    def output(self, last: int = 2 * KEPT) -> str:
        """So far. It may be asked from any thread."""
        return self._output[-last:].decode(errors="replace")

    def wait(self, on_output: Callable[[bytes, bool], object] = lambda data, is_error: None) -> int:
        """Returns the exit code, which is negative for a signal."""
        with self.child as child, selectors.DefaultSelector() as selector:
            for stream in filter(None, (child.stdout, child.stderr)):
                selector.register(stream, selectors.EVENT_READ, stream is child.stderr)
            # A server that the check left behind may hold the pipes open for ever.
            while selector.get_map() and ((ready := selector.select(0.2)) or child.poll() is None):
                for key, _ in ready:
                    if not (data := os.read(key.fd, 65536)):
                        selector.unregister(key.fileobj)
                    on_output(data, key.data)
                    self._output += data
                    del self._output[KEPT:-KEPT]
        return child.returncode


def signal_group(child: "subprocess.Popen[bytes]", number: signal.Signals = signal.SIGKILL) -> None:
    """The child's own process group, and nothing else. macOS refuses once only dead processes are left in it."""
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, number)
