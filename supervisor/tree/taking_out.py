"""Reverses hunks in a file that may have been edited since. Where that would take a guess, it refuses. No I/O."""

import stat
from collections.abc import Collection, Iterator
from typing import NamedTuple

from supervisor.tree import line_matching
from supervisor.tree.hunks import Content, FileHunks, Hunk, compare, encoding_of, lines_of, spliced
from supervisor.tree.line_matching import Change


class TakenOut(NamedTuple):
    content: Content | None  # of no use if any hunk is `overlapped`
    gone: tuple[Hunk, ...] = ()  # these had been reversed already
    overlapped: tuple[Hunk, ...] = ()  # later edits changed the same lines


def take_out(file: FileHunks, ids: Collection[str], now: Content | None) -> TakenOut:
    """`now` is the file as it is, which came from `file.after` by later edits."""
    hunks = tuple(hunk for hunk in file.hunks if hunk.id in ids)
    if now == file.before:
        return TakenOut(now, gone=hunks)
    # Best of all is that the hunks are still there as they were, since no lines need matching then.
    fresh = file if now == file.after else compare(file.path, file.before, now)
    if (wanted := {hunk.id for hunk in hunks}) <= {hunk.id for hunk in fresh.hunks}:
        return TakenOut(fresh.without(wanted))
    before, after = file.before, file.after
    if after and not before and now and now.data == after.data and stat.S_IFMT(now.mode) == stat.S_IFMT(after.mode):
        return TakenOut(None)
    if not (before and after and now) or any(stat.S_ISLNK(side.mode) for side in (before, after, now)):
        return TakenOut(now, overlapped=hunks)
    (mode, data), gone, overlapped = now, list[Hunk](), list[Hunk]()
    if lined := [hunk for hunk in hunks if hunk.kind == "lines"]:
        data, gone, overlapped = _lines_out(lined, before.data, after.data, now.data)
    for hunk in hunks:
        if (hunk.kind == "mode" and mode == before.mode) or (hunk.kind == "binary" and data == before.data):
            gone.append(hunk)
        elif hunk.kind == "mode" and mode == after.mode:
            mode = before.mode
        elif hunk.kind == "binary" and data == after.data:
            data = before.data
        elif hunk.kind != "lines":
            overlapped.append(hunk)
    return TakenOut(Content(mode, data), tuple(gone), tuple(overlapped))


def _lines_out(hunks: list[Hunk], before: bytes, after: bytes, now: bytes) -> tuple[bytes, list[Hunk], list[Hunk]]:
    """The new bytes, the hunks that are gone, and those that are overlapped."""
    if encoding_of(now) != encoding_of(after):
        return now, [], hunks
    old, new, lines = lines_of(before), lines_of(after), lines_of(now)
    later = line_matching.changes(new, lines)
    reaches = [_reach(change, new, lines) for change in later]
    gone, overlapped, put_back = [], [], list[tuple[range, list[bytes]]]()
    first = shift = 0  # the first later change that is not wholly above the hunk, and what those above it add
    for hunk in hunks:
        wanted = old[hunk.old.start : hunk.old.stop]
        while first < len(later) and reaches[first].stop < hunk.new.start:
            shift, first = shift + len(later[first].new) - len(later[first].old), first + 1
        start = hunk.new.start + shift
        for change, reach in _near(later, reaches, first, hunk.new):
            if _undoes(change, reach, hunk, lines, wanted):
                gone.append(hunk)
                break
            if (above := _is_above(change, reach, hunk.new)) is None:
                overlapped.append(hunk)
                break
            start += len(change.new) - len(change.old) if above else 0
        else:
            place = range(start, start + len(hunk.new))
            clear = not put_back or put_back[-1][0].stop <= start
            if (
                clear
                and lines[start : place.stop] == new[hunk.new.start : hunk.new.stop]
                and _fits(lines, place, wanted)
            ):
                put_back.append((place, wanted))
            else:
                overlapped.append(hunk)
    return b"".join(spliced(lines, put_back)), gone, overlapped


def _reach(change: Change, old: list[bytes], new: list[bytes]) -> range:
    """Lines that were only added or only removed among their like could as well lie higher or lower: how far."""
    if change.old and change.new:
        return change.old
    lines, run = (old, change.old) if change.old else (new, change.new)
    up = down = 0
    while run.start - up > 0 and lines[run.start - up - 1] == lines[run.stop - up - 1]:
        up += 1
    while run.stop + down < len(lines) and lines[run.start + down] == lines[run.stop + down]:
        down += 1
    return range(change.old.start - up, change.old.stop + down)


def _near(later: list[Change], reaches: list[range], first: int, place: range) -> Iterator[tuple[Change, range]]:
    for number in range(first, len(later)):
        if reaches[number].start > place.stop:
            return
        yield later[number], reaches[number]


def _undoes(change: Change, reach: range, hunk: Hunk, lines: list[bytes], wanted: list[bytes]) -> bool:
    if (len(change.old), len(change.new)) != (len(hunk.new), len(wanted)):
        return False
    start = change.new.start + hunk.new.start - change.old.start
    return (
        reach.start <= hunk.new.start and hunk.new.stop <= reach.stop and lines[start : start + len(wanted)] == wanted
    )


def _is_above(change: Change, reach: range, place: range) -> bool | None:
    """None if it overlaps the place, or nothing tells on which side it lies."""
    if not change.old and place:  # added lines harm nothing, if they can lie outside
        if change.old.start <= place.start or change.old.start >= place.stop:
            return change.old.start <= place.start
        return True if reach.start <= place.start else False if reach.stop >= place.stop else None
    if not change.old and reach.start <= place.start <= reach.stop:
        return None
    return True if reach.stop <= place.start else False if reach.start >= place.stop else None


def _fits(lines: list[bytes], place: range, wanted: list[bytes]) -> bool:
    """A line with no ending must stay the last."""
    around = [*lines[max(place.start - 1, 0) : place.start], *wanted, *lines[place.stop : place.stop + 1]]
    top = lines[:1] if place.start > 1 else []  # its byte order mark says how lines end
    return lines_of(b"".join([*top, *around])) == [*top, *around]
