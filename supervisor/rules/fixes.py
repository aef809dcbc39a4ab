"""What was changed between two checks, and how much of it is a task's own fix."""

from msgspec import Struct

from supervisor.events import CallFinished
from supervisor.paths import bears_on_checks, is_test
from supervisor.rules.state import Edits, Moment, State, Task


class Change(Struct, frozen=True):
    """Only to files that can bear on a check."""

    paths: tuple[str, ...] = ()
    scripted: bool = False  # a script wrote files that the log does not name
    guessed: bool = False  # a program ran that may have written some

    @property
    def happened(self) -> bool:
        return bool(self.paths) or self.scripted or self.guessed

    @property
    def reaches_code(self) -> bool:
        return self.scripted or not all(map(is_test, self.paths))


def moment(state: State, call: CallFinished) -> Moment:
    return Moment(state.serial, state.changes, call.tree, call.tree_after)


def edits_since(edits: Edits, change: int) -> Change:
    paths = tuple([path for path, number in edits.paths.items() if number > change])
    return Change(paths, edits.scripted > change, edits.guessed > change)


def any_change(state: State, call: CallFinished, since: Moment) -> Change:
    """Whoever made it. The files say it best, and the logs say it where there are no hashes."""
    differing = _differing(call, since)
    return edits_since(state.edits, since.change) if differing is None else Change(differing)


def own_fix(state: State, task: Task, call: CallFinished, since: Moment) -> Change:
    logged, differing = edits_since(task.fixes, since.change), _differing(call, since)
    if differing is None or not logged.happened:
        return logged
    if not differing:
        return Change()
    if not (logged.scripted or logged.guessed):
        return logged
    # The files show what the log left unnamed, less what another session is known to have written.
    named = edits_since(state.edits, since.change).paths
    return Change((*logged.paths, *(path for path in differing if path not in named)))


def only_assertions(state: State, since: Moment) -> list[str]:
    """The files of code in which the logs show nothing changed but the assertions of the tests that they hold."""
    logged = edits_since(state.edits, since.change)
    paths = () if logged.scripted else logged.paths
    return [path for path in paths if state.edits.beyond_assertions.get(path, 0) <= since.change]


def _differing(call: CallFinished, since: Moment) -> tuple[str, ...] | None:
    if call.tree and call.tree in (since.tree, since.tree_after):
        return ()
    paths = call.differs.get(since.tree_after or since.tree)
    return None if paths is None else tuple(filter(bears_on_checks, paths))
