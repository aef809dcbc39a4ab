"""What the rules need to know of a call's writes, and can only be told from its text."""

from collections import deque

from msgspec.structs import replace

from supervisor.events import CallFinished, Deed, Edit, Effect
from supervisor.lazy_regex import lazy
from supervisor.patches import added_lines, removed_lines

REMEMBERED = 20
LONGEST_DIFF = 4000
# The command spells out its own edit: a script, an expression, a patch, or a switch that rewrites files.
_SPELLED_OUT = lazy(r"\n| -(?:[ce]|\w?i)\b| --(?:fix|write|in-place)\b|\b(?:apply|patch)\b")
_COPIES = ("cp ", "mv ")


class Writes:
    def __init__(self) -> None:
        self._recent: deque[int] = deque(maxlen=REMEMBERED)

    def described(self, call: CallFinished, deeds: tuple[Deed, ...]) -> tuple[Deed, ...]:
        undoes = bool(call.edits) and {self._undoes(edit) for edit in call.edits} == {True}
        return deeds and tuple([_described(call, deed, undoes) if type(deed) is Effect else deed for deed in deeds])

    def _undoes(self, edit: Edit) -> bool:
        if len(edit.diff) > LONGEST_DIFF:
            return False
        removed, added = tuple(removed_lines(edit.diff)), tuple(added_lines(edit.diff))
        undoes = bool(removed or added) and hash((edit.path, added, removed)) in self._recent
        self._recent.append(hash((edit.path, removed, added)))
        return undoes


def _described(call: CallFinished, effect: Effect, undoes: bool) -> Effect:
    if effect.kind == "revert" or (effect.kind == "write" and (undoes or effect.command.startswith(_COPIES))):
        return replace(effect, restores=bool(effect.paths) or effect.kind == "revert")
    if effect.kind == "write" and call.action == "shell" and not effect.paths:
        return replace(effect, guessed=not ("<<" in call.command or _SPELLED_OUT.search(effect.command)))
    return effect
