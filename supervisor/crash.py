"""A bug of ours leaves a log to send, and one line on screen."""

import os
import sys
import time

from supervisor.errors import SupervisorError


def crashed(error: BaseException) -> SupervisorError:
    import traceback

    import platformdirs

    cause = f"internal error: {type(error).__name__}: {error}"
    folder = platformdirs.user_state_dir("supervisor")
    path = os.path.join(folder, time.strftime("crash-%Y%m%d-%H%M%S.log"))
    try:
        os.makedirs(folder, exist_ok=True)
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "w", errors="replace") as file:
            # No local variables: they could hold the user's code and secrets.
            file.write(f"Python {sys.version} on {sys.platform}\n{''.join(traceback.format_exception(error))}")
    except OSError:
        return SupervisorError(cause)
    return SupervisorError(cause, f"please send {path} with a bug report")
