"""The activity, drawn as a story: each prompt, and under it what the agent did about it."""

from collections import Counter
from collections.abc import Sequence

from supervisor.rules.activity import Row
from supervisor.text import age, count
from supervisor.ui.lines import Line, keep_end, moment

PAUSE = 300.0  # seconds between two rows, after which the later one shows its time
AWAY = 600.0  # seconds with no key and no prompt


def row_line(row: Row, before: Row | None, width: int, now: float | None = None) -> Line:
    is_prompt, quiet = row.kind == "prompt", row.kind in ("said", "call", "checkpoint")
    words = row.tone if quiet or row.kind in ("alert", "notice", "decision") else "bold" if is_prompt else ""
    text = keep_end(row.text, width - 10) if row.kind == "edit" else row.text
    timed = is_prompt or row.kind in ("alert", "decision") or before is None or row.at - before.at > PAUSE
    right = [(f"{row.detail} ", row.tone if row.tone in ("fail", "warn") else "muted")] if row.detail else []
    right += [(f"{when} ", "muted")] if timed and (when := moment(row.at, now)) else []
    left = [(" " if is_prompt else "   ", ""), (f"{row.mark} ", row.tone), (text, words)]
    return Line(left, right, "on-surface" if is_prompt else "")


def meanwhile(rows: Sequence[Row], looked_at: float, now: float) -> str:
    """What has happened since the person last pressed a key or gave a prompt. Empty unless that is long ago."""
    new: list[Row] = []
    for row in reversed(rows) if now - looked_at > AWAY else ():
        if row.at <= looked_at or row.kind in ("prompt", "decision"):
            looked_at = max(looked_at, row.at)
            break
        new.append(row)
    kinds = Counter(row.kind for row in new)
    files = {path for row in new if row.kind == "edit" for path in row.text.split(", ")}
    failed = sum(row.kind == "check" and row.tone == "fail" for row in new)
    parts = [
        count(kinds["alert"], "alert") if kinds["alert"] else "",
        count(len(files), "file") if files else "",
        (f"{failed} of {count(kinds['check'], 'check')} failed" if failed else count(kinds["check"], "check"))
        if kinds["check"]
        else "",
        count(kinds["commit"], "commit") if kinds["commit"] else "",
    ]
    since = looked_at or (new[-1].at if new else now)
    return f"Away {age(now - since)}: {', '.join(filter(None, parts))}" if any(parts) and now - since > AWAY else ""
