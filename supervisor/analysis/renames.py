"""Which deleted file became which new one."""

from collections import Counter

from supervisor.analysis.change import ChangedFile, Unreadable, Version, cached
from supervisor.paths import file_name

_INDEX_NAMES = ("__init__", "index", "mod", "main", "lib")
_COMMON = 20  # a line in more files than this says nothing about a move


def moves(changes: list[ChangedFile]) -> dict[str, str]:
    """From the old path to the new, going by the content, or else by the module's name."""
    created = [change.after for change in changes if not change.before.exists]
    deleted = [change.before for change in changes if not change.after.exists]
    if not created or not deleted:
        return {}
    by_line: dict[int, list[str]] = {}
    for version in created:
        for line in _lines(version):
            by_line.setdefault(line, []).append(version.path)
    by_name = {_module(version.path): version.path for version in created}
    moved = {}
    for version in deleted:
        holders = [by_line.get(line, []) for line in _lines(version)]
        votes = Counter(path for paths in holders if len(paths) <= _COMMON for path in paths)
        best, shared = max(votes.items(), key=lambda vote: (vote[1], vote[0]), default=("", 0))
        if target := best if shared * 2 > len(holders) else by_name.get(_module(version.path)):
            moved[version.path] = target
    return moved


def _module(path: str) -> str:
    stem = file_name(path).partition(".")[0]
    return file_name(path.rpartition("/")[0]) if stem in _INDEX_NAMES else stem


@cached
def _lines(version: Version) -> frozenset[int]:
    try:
        return frozenset(hash(line) for line in map(str.strip, version.lines) if len(line) > 3)
    except Unreadable:
        return frozenset([hash(version.data)])
