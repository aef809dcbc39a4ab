"""An edit from a log, as the two texts that each of its hunks shows."""

from typing import NamedTuple


class Hunk(NamedTuple):
    before: str
    after: str


def hunks(diff: str) -> list[Hunk]:
    """A hunk's heading names the function or section that it is in, and so counts as its first line."""
    sides: list[tuple[list[str], list[str]]] = [([], [])]
    for line in diff.replace("\r\n", "\n").split("\n"):
        if line.startswith("@@"):
            sides.append(([], []))
            line = " " + line[2:].rpartition("@@")[2].removeprefix(" ")
        before, after = sides[-1]
        if not line.startswith(("+", "\\")):
            before.append(line[1:])
        if not line.startswith(("-", "\\")):
            after.append(line[1:])
    return [Hunk("\n".join(before) + "\n", "\n".join(after) + "\n") for before, after in sides if before != after]
