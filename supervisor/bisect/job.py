"""The search's own process, `python -m supervisor.bisect.job`, and the handle that a front end has on it.

The two clear up for each other. If the front end dies, the search sees its input close. If the search dies, the front
end removes its folder. Being apart also keeps the search's work from delaying the engine, and so the hooks.
"""

import select
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress

import msgspec

from supervisor.bisect import leftovers
from supervisor.bisect.case import Case
from supervisor.bisect.isolation import Isolation
from supervisor.bisect.reports import Conclusion, Progress, Trouble
from supervisor.bisect.search import Search
from supervisor.crash import crashed
from supervisor.errors import Refused, SupervisorError
from supervisor.places import git_folders
from supervisor.records.codec import decode, encode

Report = Progress | Conclusion | Trouble


class Cancelled(Refused):
    def __init__(self) -> None:
        super().__init__("the search was stopped, and no file was changed")


class Job:
    """Only a person's consent to `case.command` may lead here."""

    def __init__(self, case: Case, isolation: Isolation) -> None:
        self._folder = leftovers.new_folder_name([case.root, *git_folders(case.root)])
        self._order, self._cancelled = encode((case, isolation, self._folder)), False
        words, pipe = [sys.executable, "-P", "-m", __name__], subprocess.PIPE
        try:
            self._child = subprocess.Popen(
                words, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, cwd="/", start_new_session=True
            )
        except OSError as error:
            raise Refused(f"cannot start the search: {error.strerror}") from None

    def wait(self, on_progress: Callable[[Progress], object]) -> Conclusion:
        """However it ends, the processes and the folder are gone by then."""
        child, decoder, last = self._child, msgspec.json.Decoder(Report), None
        assert child.stdin and child.stdout
        try:
            with suppress(BrokenPipeError, ValueError):
                child.stdin.write(self._order + b"\n")
                child.stdin.flush()
                for line in child.stdout:
                    if isinstance(last := decode(line, decoder), Progress):
                        on_progress(last)
        finally:
            child.terminate()
            with suppress(BrokenPipeError), child:
                pass
            leftovers.clear(self._folder)
        if isinstance(last, Conclusion):
            return last
        if isinstance(last, Trouble):
            raise Refused(last.cause, last.hint)
        raise Cancelled if self._cancelled else Refused("the search was killed, and no file was changed")

    def cancel(self) -> None:
        """From any thread."""
        self._cancelled = True
        self._child.terminate()


def main() -> None:
    signals: list[int] = []
    for number in signal.SIGTERM, signal.SIGINT, signal.SIGHUP:
        signal.signal(number, lambda received, _: signals.append(received))

    def tick() -> None:
        if signals or select.select([sys.stdin], [], [], 0)[0]:
            raise KeyboardInterrupt

    def send(report: Report) -> None:
        with suppress(BrokenPipeError):
            sys.stdout.buffer.write(encode(report) + b"\n")
            sys.stdout.buffer.flush()

    leftovers.adopt_orphans()
    case, isolation, folder = decode(sys.stdin.buffer.readline(), msgspec.json.Decoder(tuple[Case, Isolation, str]))
    try:
        leftovers.claim(folder)
        send(Search(case, folder, isolation, send, tick).conclusion())
    except SupervisorError as error:
        send(Trouble(error.cause, error.hint))
    except OSError as error:
        send(Trouble(f"cannot keep a copy of the files in {folder}: {error}", "TMPDIR chooses another place"))
    except Exception as error:
        send(Trouble(str(crashed(error))))
    finally:
        leftovers.end_children()
        leftovers.clear(folder)


if __name__ == "__main__":
    main()
