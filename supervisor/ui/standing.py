"""How a session's state looks, on the board and in its pane."""

from supervisor.rules.standing import Standing

_MARKS = {"waiting": "▲", "stuck": "■", "limited": "‖", "working": "●", "gone": "×", "idle": "○"}
_TONES = {"waiting": "warn", "stuck": "fail", "limited": "warn", "working": "accent", "gone": "muted", "idle": "muted"}
_DONE = {
    "failing": ("✗", "fail"),
    "bent": ("≈", "warn"),
    "unchecked": ("?", "warn"),
    "passing": ("✓", "pass"),
    "": ("◇", "text"),
}


def mark_and_tone(standing: Standing) -> tuple[str, str]:
    word = standing.word
    return _DONE[standing.quality] if word == "done" else (_MARKS[word], _TONES[word])


def headline_tone(standing: Standing) -> str:
    """A bad ending stands out even once it has been seen."""
    if standing.state == "done":
        return _DONE[standing.quality][1]
    return "muted" if standing.state in ("working", "gone") else "text"
