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
