"""Judges a commit message against the conventional format: `type(scope): description`."""

from typing import NamedTuple

from supervisor.lazy_regex import lazy
from supervisor.masking import mask
from supervisor.text import one_line

TYPES = ("fix", "feat", "docs", "refactor", "test", "chore", "perf", "security", "build", "ci", "style", "revert")

SUBJECT = lazy(r"(?P<type>\w++)(?:\((?P<scope>[^()]*+)\))?!?:(?P<description>.*)")
_BY_GIT = lazy(r"Merge (?:(?:remote-tracking )?branch(?:es)? '|tags? '|commit '|pull request #|\S+ into |\S+[:/])")
_REVERT = lazy(r'(?:Revert|Reapply) ".+"')


class Convention(NamedTuple):
    why: str  # how we know that the project uses the format
    types: tuple[str, ...] = TYPES  # none where a tool's own settings decide
    scoped: bool = False


def is_fixup(message: str) -> bool:
    """Whether a rebase is to fold this commit into an earlier one."""
    return message.startswith(("fixup! ", "squash! ", "amend! "))


def written_by_git(subject: str) -> bool:
    return is_fixup(subject) or bool(_BY_GIT.match(subject) or _REVERT.match(subject))


def problems(message: str, convention: Convention | None) -> str:
    """What is wrong with the message, in one line. Empty when nothing is."""
    lines = [line.rstrip() for line in message.split("\n") if not line.startswith("#")]
    subject, _, rest = "\n".join(lines).strip().partition("\n")
    if not subject:
        return "the message is empty"
    if convention is None or written_by_git(subject):
        return ""
    shown = one_line(mask(subject), 80)
    parts = SUBJECT.fullmatch(subject)
    if not parts:
        return f'"{shown}" is not of the form type(scope): description, and {convention.why}'
    found = []
    if convention.types and parts["type"] not in convention.types:
        found.append(f"its type is not one of {', '.join(convention.types)}")
    if convention.scoped and not (parts["scope"] or "").strip():
        found.append("it has no (scope)")
    if not parts["description"].strip():
        found.append("it has no description")
    elif not parts["description"].startswith(" "):
        found.append("a space must follow the colon")
    if rest and not rest.startswith("\n"):
        found.append("a blank line must follow the subject")
    return f'"{shown}": {"; ".join(found)}' if found else ""
