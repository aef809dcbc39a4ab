"""Saves what a call can overwrite, while its hook holds it."""

import glob
import os
import stat
from itertools import islice

from supervisor.bounded import remember
from supervisor.checks.discarding import Discarding, discarding
from supervisor.errors import Refused
from supervisor.events import CallStarted, Copied
from supervisor.lazy_regex import lazy
from supervisor.paths import file_name, is_artefact
from supervisor.rules.agent_steps import reach_of
from supervisor.rules.discards import MAX_COPIES
from supervisor.rules.queries import checkpoint_at
from supervisor.rules.state import Reach
from supervisor.tree.disk import OURS, covering
from supervisor.tree.types import Snapshot
from supervisor.workspace.checkpointer import Checkpointer
from supervisor.workspace.step_maker import with_targets
from supervisor.workspace.workspace import Workspace

SMALL = 2**20  # bytes; a larger ignored file is not copied
MOST_COPIED = 50
_WORD = lazy(r"[\w.@+-]+")


class Safeguard:
    def __init__(self, workspace: Workspace, checkpointer: Checkpointer) -> None:
        self._workspace, self._checkpointer, self._root = workspace, checkpointer, workspace.places.root
        self.made_by_agent: dict[str, bool] = {}  # files that were not there before a call that named them

    def has_work_before(self, call: CallStarted) -> bool:
        """From any thread. An edit seldom has to wait: the watcher has mostly seen its file already."""
        reach = reach_of(call)
        if reach is None or self._workspace.current is None:
            return False
        if _is_plain_edit(call, reach):
            return not self._workspace.store.has_saved(with_targets(self._root, reach.named))
        return reach.anywhere or bool(reach.named)

    def before(self, call: CallStarted, since: float) -> None:
        """`since` is when the call was ready to run."""
        reach, checkpointer = reach_of(call), self._checkpointer
        if reach is None or self._workspace.current is None:
            return
        named = with_targets(self._root, reach.named)
        if self.has_work_before(call):
            try:
                self._save(call, reach, named, since)
            except Refused as error:
                checkpointer.failed(error)
        for path in named:
            if not os.path.lexists(os.path.join(self._root, path)):
                remember(self.made_by_agent, path, True, 1000)

    def _save(self, call: CallStarted, reach: Reach, named: tuple[str, ...], since: float) -> None:
        workspace, checkpointer, edit = self._workspace, self._checkpointer, _is_plain_edit(call, reach)
        fresh = not edit and checkpointer.scanned_at >= since
        now = (fresh and workspace.current) or checkpointer.refresh(named, full=not edit)
        how = discarding(call.command, call.cwd, self._root) if call.action == "shell" else Discarding()
        if ignored := self._ignored_in_reach(call, named, how, now):
            slot = workspace.state.copies_made % MAX_COPIES
            snapshot, paths = workspace.store.copy_files(ignored, slot)
            workspace.record(Copied(session=call.session, call_id=call.call_id, snapshot=snapshot, paths=paths))
        if how.program and not self._is_kept(now):
            checkpointer.checkpoint(now, "discard", f"before-{how.program}", call.session)

    def _is_kept(self, now: Snapshot) -> bool:
        state = self._workspace.state
        latest = next(reversed(state.agent_steps.values()), None)
        return bool(checkpoint_at(state, now.tree) or (latest and latest.tree == now.tree))

    def _ignored_in_reach(self, call: CallStarted, named: tuple[str, ...], how: Discarding, now: Snapshot) -> list[str]:
        """Ignored folders are not searched: they are mostly large, and can be built again."""
        ignored = self._workspace.store.ignored(now.id)
        patterns = (os.path.expanduser(path) for path in (*how.removed, *how.moved))
        matches = (match for path in patterns for match in islice(self._matches(path), MOST_COPIED))
        going = {os.path.relpath(match, self._root) for match in matches}
        found = [path for path in dict.fromkeys([*named, *sorted(going)]) if covering(ignored, path)]
        if call.action == "shell":
            words, everything = set(_WORD.findall(call.command)), how.ignored_too or "." in going
            reached = (path for path in ignored if everything or covering(going, path) or file_name(path) in words)
            found += sorted(reached, key=lambda path: (path.count("/"), path))
        worth = (path for path in dict.fromkeys(found) if not (is_artefact(path) or covering({OURS}, path)))
        return list(islice(filter(self._is_small, worth), MOST_COPIED))

    def _matches(self, path: str) -> list[str]:
        inside = f"{path}/".startswith(f"{self._root}/") and "\0" not in path
        return [path, *glob.glob(glob.escape(self._root) + path.removeprefix(self._root))] if inside else []

    def _is_small(self, path: str) -> bool:
        full = os.path.join(self._root, path)
        try:
            info = os.lstat(full)
        except (OSError, ValueError):
            return False
        return stat.S_ISREG(info.st_mode) and 0 < info.st_size <= SMALL and os.path.realpath(full) == full


def _is_plain_edit(call: CallStarted, reach: Reach) -> bool:
    return call.action == "edit" and not reach.anywhere
