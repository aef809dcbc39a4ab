"""A task's edits as the log has them: the diff where no checkpoint holds the files."""

from bisect import bisect_left
from typing import Literal

from supervisor.events import CallFinished, Effect
from supervisor.tree.types import FileChange

_STATUS: dict[str, Literal["A", "M", "D"]] = {"add": "A", "modify": "M", "delete": "D"}


class LoggedEdits:
    """It only grows, so that any earlier moment can be read from it: `upto` is how many calls had written by then."""

    def __init__(self) -> None:
        self.keys: list[str] = []  # of the calls that wrote
        self._sums: dict[str, tuple[list[int], list[FileChange]]] = {}  # by path: its calls, and the total after each

    def add(self, call: CallFinished) -> None:
        writes = [deed for deed in call.deeds if isinstance(deed, Effect) and deed.kind in ("write", "revert")]
        if not writes:
            return
        for edit in call.edits:
            diff = f"\n{edit.diff}"
            self._sum(FileChange(edit.path, _STATUS[edit.kind], diff.count("\n+"), diff.count("\n-")))
        for path in () if call.edits else dict.fromkeys(path for write in writes for path in write.paths):
            self._sum(FileChange(path, "M", note="shell"))
        self.keys.append(call.key)

    def files(self, upto: int) -> tuple[FileChange, ...]:
        found = [sums[n - 1] for calls, sums in list(self._sums.values()) if (n := bisect_left(calls, upto))]
        return tuple(sorted(found, key=lambda change: change.path))

    def calls(self, upto: int, path: str = "") -> list[str]:
        if not path:
            return self.keys[:upto]
        numbers = self._sums[path][0] if path in self._sums else ()
        return [self.keys[number] for number in dict.fromkeys(numbers) if number < upto]

    def _sum(self, change: FileChange) -> None:
        calls, sums = self._sums.setdefault(change.path, ([], []))
        if sums:
            old = sums[-1]
            status = "A" if old.status == "A" and change.status == "M" else change.status
            added, removed = old.added + change.added, old.removed + change.removed
            change = FileChange(change.path, status, added, removed, old.note or change.note)
        sums.append(change)
        calls.append(len(self.keys))
