"""The protocol's commit format: `type(scope): description`."""

import re

from supervisor.masking import mask
from supervisor.text import one_line

TYPES = ("fix", "feat", "docs", "refactor", "test", "chore", "perf", "security")

_SUBJECT = re.compile(r"(?P<type>\w++)(?:\((?P<scope>[^()]*+)\))?!?:(?P<description>.*)")
_BY_GIT = re.compile(
    r"Merge (?:(?:remote-tracking )?branch(?:es)? '|tags? '|commit '|pull request #|\S+ into |\S+[:/])"
)
_REVERT = re.compile(r'(?:Revert|Reapply) ".+"')


def problems(message: str) -> str:
    """What is wrong with the message, in one line. Empty when nothing is."""
    lines = [line.rstrip() for line in message.split("\n") if not line.startswith("#")]
    subject, _, rest = "\n".join(lines).strip().partition("\n")
    if not subject:
        return "the message is empty"
    if _BY_GIT.match(subject) or _REVERT.match(subject):
        return ""
    shown = one_line(mask(subject), 80)
    parts = _SUBJECT.fullmatch(subject)
    if not parts:
        return f'"{shown}" is not of the form type(scope): description'
    found = []
    if parts["type"] not in TYPES:
        found.append(f"its type is not one of {', '.join(TYPES)}")
    if not (parts["scope"] or "").strip():
        found.append("it has no (scope)")
    if not parts["description"].strip():
        found.append("it has no description")
    elif not parts["description"].startswith(" "):
        found.append("a space must follow the colon")
    if rest and not rest.startswith("\n"):
        found.append("a blank line must follow the subject")
    return f'"{shown}": {"; ".join(found)}' if found else ""
