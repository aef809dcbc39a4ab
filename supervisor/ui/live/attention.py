"""What is worth a bell, and what the terminal's title says."""

import time
from collections.abc import Iterator, Sequence

from supervisor.rules.standing import Standing
from supervisor.workspace.frame import Frame

FRESH = 120.0  # seconds; an older change is history that has just been read


def alert_rung(before: Frame, frame: Frame) -> str:
    """What for. Empty if none has."""
    rung = frame.view.rung
    return rung.kind.rings if before.ready and rung and rung != before.view.rung else ""


def newly_needy(before: Frame, frame: Frame) -> Iterator[Standing]:
    """The sessions that have just begun to wait or are just done, where the settings ask to hear of that."""
    notify, earlier = frame.view.config.notify, {(row.session, row.state, row.since) for row in before.board}
    for row in frame.board if before.ready else ():
        wanted = {"waiting": notify.waiting, "limited": notify.waiting, "done": notify.done}.get(row.state)
        known = (row.session, row.state, row.since) in earlier
        if wanted and row.needs_person and not (known or row.dialog) and time.time() - row.since < FRESH:
            yield row


def title(frame: Frame, rows: Sequence[Standing], on_board: bool) -> str:
    view, needy = frame.view, sum(row.needs_person for row in rows)
    if on_board:
        return f"{need_words(needy) or 'all quiet'} · supervisor"
    words = "HALTED" if view.halted else "answer needed" if view.proposal else f"{view.attempt}/{view.max_attempts}"
    if view.standing and view.standing.state == "waiting" and not view.proposal:
        words = "waiting"
    return f"{words} · {frame.project} · supervisor"


def need_words(needy: int) -> str:
    return f"{needy} need{'s' if needy == 1 else ''} you" if needy else ""
