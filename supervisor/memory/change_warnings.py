"""Looks over each change to the files for undone fixes, open patterns and the failure registry's entries."""

import hashlib
import time

from supervisor.errors import SupervisorError
from supervisor.events import Effect, Noticed
from supervisor.memory import regressions, wording
from supervisor.memory.cases import without_case
from supervisor.memory.failure_registry import FailureRegistry
from supervisor.memory.proofs import Proofs
from supervisor.memory.sightings import Sightings
from supervisor.memory.store import Memory
from supervisor.paths import is_artefact
from supervisor.rules.queries import focus
from supervisor.rules.state import State
from supervisor.workspace.workspace import Workspace

MAX_FILES, MAX_NOTICES = 200, 3
OPEN_FOR = 30 * 86400.0
REGISTRY_SECONDS = 0.1


class ChangeWarnings:
    def __init__(self, workspace: Workspace, memory: Memory) -> None:
        self._workspace, self._memory, self._sightings = workspace, memory, Sightings(memory)
        self._registry = FailureRegistry(workspace.places.root)
        self._seen = self._sightings.position()[1]

    def is_due(self) -> bool:
        """A stash takes the fixes away only for a moment."""
        current = self._workspace.current
        return current is not None and current.id != self._seen and not _stashing(self._workspace.state)

    def look(self) -> list[Noticed]:
        store, current = self._workspace.store, self._workspace.current
        assert current
        try:
            # Another branch has other fixes.
            if not self._seen or store.load(self._seen).head.branch != current.head.branch:
                return []
            changed = self._workspace.changed_paths(self._seen, current.id)
        except SupervisorError:
            return []  # the older snapshot has been collected
        paths = [path for path in changed if not is_artefact(path)][:MAX_FILES]
        remembering = self._workspace.state.config.rollback_guard.error_tracking
        registered = self._registry.exists()
        guarded = remembering and self._memory.fixes_in(paths)
        files = self._workspace.files_between(self._seen, current.id, paths if guarded or registered else ())
        notices = self._open_patterns(paths) if remembering else []
        for hit in self._registry.check(files, REGISTRY_SECONDS) if files else ():
            notices.append(self._notice("registry", hit.text, hit.text, for_agent=hit.kind != "unchecked"))
        proofs = Proofs(self._workspace.journal, self._workspace.places.root)
        undone = regressions.undone(self._memory, files) if guarded else []
        for found in [found for found in undone if not proofs.holds(found.pattern, found.fix)][:MAX_NOTICES]:
            text = wording.undone(found.pattern, found.fix, found.path)
            notices.append(self._notice("regression", text, f"{found.pattern.id} {current.tree}", for_agent=True))
        return notices[-3 * MAX_NOTICES :]

    def done(self) -> None:
        assert self._workspace.current
        self._sightings.looked_over(self._workspace.current.id)
        self._seen = self._workspace.current.id

    def _open_patterns(self, paths: list[str]) -> list[Noticed]:
        """Not those of the task at hand: the pane shows them already."""
        shown = {without_case(track.failure.id) for track in focus(self._workspace.state).tracks.values()}
        found: dict[str, Noticed] = {}
        for path in paths:
            still_open = self._memory.open_in(path, time.time() - OPEN_FOR)
            others = [pattern for pattern in still_open if without_case(pattern.failure) not in shown]
            if pattern := max(others, key=lambda pattern: pattern.importance, default=None):
                found[pattern.id] = self._notice("open-pattern", wording.open_pattern(pattern, path), pattern.id)
        return list(found.values())[:MAX_NOTICES]

    def _notice(self, rule: str, text: str, subject: str, *, for_agent: bool = False) -> Noticed:
        """Once in a task for each subject."""
        task = focus(self._workspace.state)
        key = f"{rule}:{task.id}:{hashlib.sha256(subject.encode()).hexdigest()[:16]}"
        return Noticed(key=key, session=task.session, rule=rule, text=text, for_agent=for_agent)


def _stashing(state: State) -> bool:
    deeds = (deed for session in state.sessions.values() for call in session.running.values() for deed in call.deeds)
    return state.stashed or any(isinstance(deed, Effect) and deed.kind == "stash" for deed in deeds)
