"""A task's title. It is the person's words, unless they only point at something else, as "do that" does.

No list of words tells so, since the person may write in any language. The signs are that the prompt is short, that
it answers the agent, and that it names nothing of the work that followed.
"""

import re
from collections.abc import Iterable
from typing import Literal

from supervisor.text import head

Source = Literal["", "plan", "commit"]

SHORT, SHORT_WORDS = 40, 7  # cells, and words
NOD_WORDS, NOD = 2, 12  # too few to be a request
SHORTEST_PLAN = 16  # cells
_STEM = 4  # letters, so that "rounding" meets "round.py"
_WIDE = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_a-zA-Z]+")
_NAMES_CODE = re.compile(r"`|\w[./_]\w|[a-z][A-Z]|\d{3}|^/")
_HEADING = re.compile(r"#{1,6} +(.+)")
_LEAD = re.compile(r"^(?:#{1,6} +|[-*+>] +|\d{1,2}[.)] +)+")
_ENDS = re.compile(r"(?<=[.!?]) +|(?<=[。！？])")
_LINK = re.compile(r"\[([^\[\]]{1,200})\]\([^()]{1,500}\)")
_CHOICE = re.compile(r"(?<![\w.+,])\d(?![\w+,]|\.\d)")


def title_of(prompt: str, offer: str, reply: str, subjects: list[str], names: Iterable[str]) -> tuple[str, Source]:
    """`offer` is what the agent said last before the prompt, and `reply` what it said first after it. `subjects` are
    of the task's commits, and `names` are its files and checks."""
    if heading := _pasted_heading(prompt):
        return heading, "plan"
    if not offer or not is_short(prompt) or _NAMES_CODE.search(prompt):
        return prompt, ""
    work = _stems(" ".join([*subjects, *names]))
    if _stems(prompt) & work:
        return prompt, ""
    if subjects:
        return subjects[0] + (f", and {len(subjects) - 1} more" if len(subjects) > 1 else ""), "commit"
    plan = _plan(prompt, offer, work | _stems(reply))
    return (plan, "plan") if plan else (prompt, "")


def is_short(prompt: str) -> bool:
    return len(prompt) <= SHORT and _cells(prompt) <= SHORT and len(prompt.split()) <= SHORT_WORDS


def _pasted_heading(prompt: str) -> str:
    """Of a plan that the prompt holds, after at most a line such as "Implement the following plan:"."""
    lines = [line.strip() for line in head(prompt, 600).split("\n") if line.strip()]
    if len(lines) > 2 and lines[0].endswith((":", "：")) and _cells(lines[0]) <= SHORT:
        return _bare(found[1]) if (found := _HEADING.match(lines[1])) else ""
    return ""


def _plan(prompt: str, offer: str, work: set[str]) -> str:
    """The option that the person chose by its number, or else the sentence that is most like what was then done."""
    lines = [line.strip() for part in offer.split("```")[::2] for line in part.split("\n") if line.strip()]
    if len(numbers := _CHOICE.findall(prompt)) == 1:
        numbered = re.compile(rf"[#* ]*(?:[^\W\d]+ ?)?{numbers[0]}[.):：] ?\**\s*(.+)")
        if options := [found[1] for line in lines if (found := numbered.match(line))]:
            return _bare(max(options, key=lambda option: len(_stems(option) & work)))
    best, most = "", 0.0
    for number, line in enumerate(lines):
        is_title = not number and len(lines) > 1 and bool(_HEADING.match(line) or _LEAD.match(lines[1]))
        for sentence in _ENDS.split(_bare(line)):
            if _cells(sentence) >= SHORTEST_PLAN and not sentence.endswith((":", "：")):
                # A reply tells what was done before it offers more, so its end counts for more, as does a title.
                weight = 3 if is_title else 1 + number / len(lines)
                score = (len(_stems(sentence) & work) + 0.1) * weight * (0.9 if sentence[-1] in "?？" else 1)
                best, most = (sentence, score) if score > most else (best, most)
    is_nod = _cells(prompt) <= NOD and len(prompt.split()) <= NOD_WORDS
    was_asked = any(line.rstrip("*").endswith(("?", "？")) for line in lines[-1:])
    is_plan = bool(lines) and any(map(_LEAD.match, lines[:2]))
    return best.rstrip(".。") if is_nod or was_asked or is_plan or _stems(best) & work else ""


def _bare(line: str) -> str:
    return _LINK.sub(r"\1", _LEAD.sub("", line)).replace("**", "").strip()


def _stems(text: str) -> set[str]:
    """Scripts without spaces give each pair of characters."""
    stems = set[str]()
    for word in _WORD.findall(text):
        if _cells(word) > len(word):
            stems.update(word[start : start + 2] for start in range(len(word) - 1))
        elif len(word) >= _STEM:
            stems.add(word[:_STEM].lower())
    return stems


def _cells(text: str) -> int:
    return len(text) if text.isascii() else len(text) + len(re.findall(f"[{_WIDE}]", text))
