"""What a prompt does to the task at hand: nothing, a new round of attempts, or a new task."""

import re
from functools import lru_cache
from typing import Literal

from supervisor.events import OUR_PREFIX, Prompted
from supervisor.lazy_regex import lazy
from supervisor.rules import fixes
from supervisor.rules.signs.phrases import only_says_go_on
from supervisor.rules.state import Session, Task, Track

TaskEffect = Literal["nothing", "new-round", "new-task"]
MAX_PROMPT = 4000
LEFT_AFTER = 3  # prompts in which no check showed a failure, until it no longer holds the task
NOD = 20  # bytes: one word in any script
_TRY_AGAIN = lazy(r"(?:\w+ ){0,9}(?:try (?:it |that )?again|retry)(?: \w+){0,9}")


def effect_of(session: Session, task: Task, prompt: Prompted) -> TaskEffect:
    """For a session that has been prompted before."""
    text, failing = words(prompt.text), own_failures(task)
    if says_nothing_new(prompt):
        return "nothing"
    if _TRY_AGAIN.fullmatch(text):
        return "new-round" if failing else "new-task"
    if text in (words(task.prompt), words(task.asked)):
        return "nothing"
    if not failing:
        return "new-task"
    is_nod = " " not in text and len(text.encode(errors="replace")) <= NOD
    # Not every log marks words typed in mid-turn. A fix that has yet to be checked shows that the turn goes on.
    unchecked = all(fixes.edits_since(task.fixes, track.seen.change).happened for track in failing)
    return "nothing" if is_nod or (session.working and unchecked and not task.halted) else "new-round"


def says_nothing_new(prompt: Prompted) -> bool:
    return prompt.mid_turn or OUR_PREFIX in prompt.text[:200] or only_says_go_on(words(prompt.text))


def own_failures(task: Task) -> list[Track]:
    """The failures that the task caused or works on, and has neither fixed nor left behind."""
    own = [
        t for t in task.tracks.values() if (t.history or t.problem or not t.baseline) and t.failure.id not in task.muted
    ]
    recent = (
        t for t in own if task.halted or (t.seen.serial > task.committed and task.prompts - t.prompt < LEFT_AFTER)
    )
    return [track for track in recent if track.open]


@lru_cache(maxsize=16)  # each prompt is compared with the same few
def words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text[:MAX_PROMPT].lower()))
