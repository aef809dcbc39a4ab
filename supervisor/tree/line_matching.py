"""Which lines of two texts differ. difflib alone takes minutes on a long file, so rare lines are paired off first."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

_MOST_FOR_DIFFLIB = 200  # lines
_DEEPEST = 24

Lines = Sequence[bytes]


class Change(NamedTuple):
    """Lines of the old text, and those that took their place. Both count from 0."""

    old: range
    new: range


def changes(old: Lines, new: Lines) -> list[Change]:
    """In order, with at least one equal line between any two."""
    found: list[Change] = []
    for change in _between(old, new, range(len(old)), range(len(new)), 0):
        if found and found[-1].old.stop == change.old.start:
            last = found.pop()
            change = Change(range(last.old.start, change.old.stop), range(last.new.start, change.new.stop))
        found.append(change)
    return found


def _between(old: Lines, new: Lines, left: range, right: range, depth: int) -> Iterator[Change]:
    i, i_end, j, j_end = left.start, left.stop, right.start, right.stop
    while i < i_end and j < j_end and old[i] == new[j]:
        i, j = i + 1, j + 1
    while i < i_end and j < j_end and old[i_end - 1] == new[j_end - 1]:
        i_end, j_end = i_end - 1, j_end - 1
    if i == i_end and j == j_end:
        return
    if i == i_end or j == j_end or depth > _DEEPEST or not (pairs := _pairs(old[i:i_end], new[j:j_end])):
        yield Change(range(i, i_end), range(j, j_end))
        return
    for x, y in [*((i + x, j + y) for x, y in pairs), (i_end, j_end)]:
        if x > i or y > j:
            yield from _between(old, new, range(i, x), range(j, y), depth + 1)
        i, j = x + 1, y + 1


def _pairs(old: Lines, new: Lines) -> list[tuple[int, int]]:
    """Places of lines that can be taken for the same line, rising on both sides."""
    in_old, in_new = Counter(old), Counter(new)
    if not (shared := in_old.keys() & in_new.keys()):
        return []
    if len(old) + len(new) <= _MOST_FOR_DIFFLIB:
        blocks = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
        return [(x + n, y + n) for x, y, size in blocks for n in range(size)]
    rarity = {line: (abs(in_old[line] - in_new[line]), in_old[line]) for line in shared}
    rarest = min(rarity.values())
    places: dict[bytes, list[int]] = {line: [] for line in shared if rarity[line] == rarest}
    for y in reversed(range(len(new))):
        if new[y] in places:
            places[new[y]].append(y)
    return _longest_rise([(x, places[line].pop()) for x, line in enumerate(old) if places.get(line)])


def _longest_rise(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    ends: list[int] = []
    lengths = []
    for _, y in pairs:
        length = bisect_left(ends, y)
        ends[length : length + 1] = [y]
        lengths.append(length)
    rise, wanted = [], len(ends) - 1
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == wanted:
            rise.append(pair)
            wanted -= 1
    return rise[::-1]
