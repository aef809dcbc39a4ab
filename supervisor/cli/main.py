"""The entry point: finds the command, runs it, and turns errors into one line."""

import gc
import os
import sys
from contextlib import suppress

from supervisor.errors import SupervisorError


def main() -> None:
    try:
        status = _run(sys.argv[1:])
        sys.stdout.flush()
    except SupervisorError as error:
        from supervisor.cli.output import complain

        complain(error)
        status = error.status
    except KeyboardInterrupt:
        status = 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 141
    except Exception as error:
        from supervisor.cli.output import complain
        from supervisor.crash import crashed

        complain(crashed(error))
        status = 1
    if sys.argv[1:2] in (["status"], ["report"]):
        _leave_at_once(status)
    gc.freeze()  # or Python would spend longer on its last collection than a short command took
    sys.exit(status)


def _leave_at_once(status: int) -> None:
    """For a command that has closed all that it wrote to. Unloading the modules takes a twentieth of a `status`."""
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, AttributeError):
            stream.flush()
    os._exit(status)


def _run(words: list[str]) -> int:
    if words[:1] == ["status"]:
        from supervisor.cli import status

        if words[1:] in status.PLAIN_FORMS:
            return status.show(words[1:])
    from supervisor.cli.parser import parse

    run, arguments = parse(words)
    return run(arguments)
