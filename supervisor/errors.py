"""The errors that a person is meant to read: a cause, a hint and an exit status."""

DONE, REFUSED, BAD_INPUT, HALTED = 0, 1, 2, 3


class SupervisorError(Exception):
    """Shown as one line, never as a traceback."""

    status = REFUSED

    def __init__(self, cause: str, hint: str = "") -> None:
        super().__init__(f"{cause} (hint: {hint})" if hint else cause)
        self.cause = cause
        self.hint = hint


class Refused(SupervisorError):
    """The request was understood and not carried out."""


class BadInput(SupervisorError):
    """Wrong usage, or input that cannot be read."""

    status = BAD_INPUT


class TreeMoved(Refused):
    """The files are no longer what the preview showed. Nothing was touched."""

    def __init__(self, cause: str = "the files changed after the preview", hint: str = "preview again") -> None:
        super().__init__(cause, hint)


class Busy(Refused):
    """Another process is writing."""


class NotRunning(Refused):
    """No supervisor answers for this tree."""


class Unreachable(Refused):
    """No engine can be had: the one that holds this tree is frozen, or a sandbox is in the way."""


# What an error is still known as after it has crossed the socket.
KINDS = {kind.__name__: kind for kind in (SupervisorError, Refused, BadInput, TreeMoved, Busy, NotRunning, Unreachable)}


def kind_of(error: SupervisorError) -> str:
    return next(kind.__name__ for kind in type(error).__mro__ if kind in KINDS.values())
