"""The frames for the first paint. A child process reads them while this one imports Textual, which takes as long."""

import os
import select
import signal
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from supervisor.errors import SupervisorError
from supervisor.places import Places, branch_of, places_of

if TYPE_CHECKING:
    from supervisor.workspace.frame import Frame

PATIENCE = 0.15  # seconds that the paint may wait for it
MOST_TREES = 30


class FirstLook:
    """Make it before any thread starts. The child only reads, so whatever befalls it costs only the head start."""

    def __init__(self, home: Places | None, log: Path | None, everywhere: bool) -> None:
        self._pipe, writing = os.pipe()
        try:
            self._child = os.fork()
        except OSError:
            self._child = -1
        if self._child == 0:
            try:
                with open(writing, "wb") as pipe:
                    pipe.write(_look(home, log, everywhere))
            finally:
                os._exit(0)
        os.close(writing)

    def frames(self) -> "dict[str, Frame]":
        """By root. Empty if the child is late."""
        import msgspec

        from supervisor.records.codec import decode
        from supervisor.workspace.frame import Frame

        data, deadline = b"", time.monotonic() + PATIENCE
        with open(self._pipe, "rb", buffering=0) as pipe:
            while select.select([pipe], [], [], max(deadline - time.monotonic(), 0))[0] and (
                more := pipe.read(1 << 20)
            ):
                data += more
        if self._child > 0:
            os.kill(self._child, signal.SIGKILL)
            with suppress(ChildProcessError):
                os.waitpid(self._child, 0)
        try:
            return decode(data, msgspec.json.Decoder(dict[str, Frame]))
        except ValueError:
            return {}


def _look(home: Places | None, log: Path | None, everywhere: bool) -> bytes:
    from msgspec.structs import replace

    from supervisor.agents.directory import LogDirectory
    from supervisor.records.codec import encode
    from supervisor.rules.view import view
    from supervisor.service.read_only_state import board_of, state_of
    from supervisor.workspace.frame import first_frame

    directory, frames = LogDirectory(os.environ, home.root if home and not everywhere else ""), {}
    if not log:
        directory.search()
    trees = directory.trees()
    roots = sorted(trees, key=lambda root: -trees[root][-1].modified)[:MOST_TREES]
    for root in dict.fromkeys([*([home.root] if home else ()), *roots]):
        with suppress(SupervisorError):
            places = home if home and root == home.root else places_of(root)
            state = state_of(places, directory, log, glance=True)
            # Only an engine can take an answer.
            board = tuple(replace(row, dialog="") for row in board_of(state, places))
            frames[root] = replace(first_frame(places), view=view(state), branch=branch_of(places), board=board)
    return encode(frames)
