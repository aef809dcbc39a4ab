"""A session to replay, from a log or from the journal: its frames, its evidence and its diffs. It only reads."""

import os
import pickle
import threading
import zlib
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import lru_cache
from typing import NamedTuple

from supervisor.agents.source import Log
from supervisor.config import Config
from supervisor.errors import SupervisorError
from supervisor.events import AnyEvent, CallFinished, Prompted, Said, SessionStarted
from supervisor.places import Places
from supervisor.records.journal import Journal
from supervisor.review.replay_scenes import Recording, Scene
from supervisor.review.report import log_events
from supervisor.review.supervised import with_evidence
from supervisor.rules.state import Attempt
from supervisor.text import count
from supervisor.tree.store import Store
from supervisor.tree.types import FileChange
from supervisor.workspace.documents import logged_diff
from supervisor.workspace.frame import Changes, Frame
from supervisor.workspace.recorder import MAX_ROWS

LOGGED = "the log"  # in `Changes.since`, where the files are the log's edits


class Diff(NamedTuple):
    patch: str
    logged: bool  # from the log's edits, not from checkpoints


class Playback:
    """`load` and all that gives a diff or evidence may be slow, and belong on a worker's thread."""

    places: Places | None = None  # where it was supervised

    def __init__(self, session: str = "") -> None:
        self.recording = Recording(session)
        self.project = ""
        self.progress = 0.0
        self.loaded = self.closed = False

    def load(self) -> None:
        try:
            for event in self._events():
                if self.closed:
                    return
                self.recording.add(event)
            self.recording.end()
        finally:
            self.loaded = True

    def close(self) -> None:
        self.closed = True

    def evidence(self, key: str) -> AnyEvent | None:
        raise NotImplementedError

    def frame(self, index: int, changes: Changes) -> Frame:
        scene, checkpoints = self.recording.scenes[index], self.recording.state.checkpoints
        rows = tuple(self.recording.rows[max(scene.rows - MAX_ROWS, 0) : scene.rows])
        branch = checkpoint.branch if (checkpoint := checkpoints.get(scene.checkpoint)) else ""
        return Frame(scene.view, self.project, branch, rows, changes)

    def snapshots(self, scene: Scene) -> tuple[str, str] | None:
        """Both ends of its diff, if checkpoints hold them."""
        return None

    def changes(self, scene: Scene) -> Changes:
        """Quick, unless it has `snapshots`."""
        return Changes(LOGGED, scene.edits.files(scene.edited))

    def patch(self, scene: Scene, path: str = "", most: int = 1000) -> Diff:
        keys = scene.edits.calls(scene.edited, path)
        left_out = f"{count(len(keys) - most, 'earlier edit')} not shown\n" if len(keys) > most else ""
        return Diff(left_out + logged_diff(self.evidence, keys[-most:]), True)

    def attempt_diff(self, attempt: Attempt) -> Diff:
        patch = self.between(attempt.tree_before, attempt.tree)
        return Diff(patch, False) if patch else Diff(logged_diff(self.evidence, attempt.approach.edits), True)

    def between(self, tree: str, other: str) -> str | None:
        """None unless checkpoints hold both."""
        return None

    def search(self, text: str, start: int, direction: int) -> int | None:
        """The next scene whose rows, output or edits hold the text, in any case. It goes round at the end."""
        scenes, wanted = self.recording.scenes, text.casefold()
        total = len(scenes)
        for distance in range(1, total + 1):
            index = (start + distance * direction) % total
            if self.closed:
                break
            if any(wanted in words.casefold() for words in self._words(index)):
                return index
        return None

    def _words(self, index: int) -> Iterator[str]:
        scenes = self.recording.scenes
        rows = self.recording.rows[scenes[index - 1].rows if index else 0 : scenes[index].rows]
        yield from (f"{row.text} {row.detail}" for row in rows)
        event = self.evidence(rows[0].key)
        if isinstance(event, Prompted | Said):
            yield event.text
        elif isinstance(event, CallFinished):
            yield from (event.command, event.output, *(edit.diff for edit in event.edits))

    def _events(self) -> Iterator[AnyEvent]:
        raise NotImplementedError


class LogPlayback(Playback):
    def __init__(self, log: Log, config: Config) -> None:
        super().__init__()
        self._log, self._config, self.project = log, config, log.path.name
        self._packed: dict[str, bytes] = {}  # outputs are most of a log, and they compress well

    def evidence(self, key: str) -> AnyEvent | None:
        return pickle.loads(zlib.decompress(self._packed[key])) if key in self._packed else None

    def _events(self) -> Iterator[AnyEvent]:
        for event in log_events(self._log, self._config, priced=True, progress=self._advance):
            if isinstance(event, Prompted | Said | CallFinished):
                self._packed[event.key] = zlib.compress(pickle.dumps(event), 1)
            elif isinstance(event, SessionStarted) and not self.recording.state.sessions:
                self.project = os.path.basename(event.cwd) or self.project
            yield event

    def _advance(self, share: float) -> None:
        self.progress = share


class JournalPlayback(Playback):
    places: Places

    def __init__(self, places: Places, session: str) -> None:
        super().__init__(session)
        self.places, self.project = places, os.path.basename(places.root)
        self._store, self._journal = Store(places), Journal(places, read_only=True)
        self._reading = threading.Lock()
        self._files = lru_cache(maxsize=256)(self._changed_files)

    def evidence(self, key: str) -> AnyEvent | None:
        with self._reading:
            return None if self.closed else self._journal.evidence(key)

    def close(self) -> None:
        with self._reading:
            self.closed = True
            self._journal.close()

    def snapshots(self, scene: Scene) -> tuple[str, str] | None:
        base, now = self.recording.state.checkpoints.get(scene.base), self._snapshot(scene.view.tree)
        return (base.snapshot, now) if base and now else None

    def changes(self, scene: Scene) -> Changes:
        if snapshots := self.snapshots(scene):
            with suppress(SupervisorError):  # a store that is damaged or gone leaves the log's edits
                return Changes(scene.base, self._files(*snapshots), snapshots)
        return super().changes(scene)

    def patch(self, scene: Scene, path: str = "", most: int = 1000) -> Diff:
        if snapshots := self.snapshots(scene):
            with suppress(SupervisorError):
                return Diff(self._store.patch(*snapshots, [path] if path else []), False)
        return super().patch(scene, path, most)

    def between(self, tree: str, other: str) -> str | None:
        before, after = self._snapshot(tree), self._snapshot(other)
        with suppress(SupervisorError):
            return self._store.patch(before, after) if before and after else None
        return None

    def _changed_files(self, before: str, after: str) -> tuple[FileChange, ...]:
        return tuple(self._store.changes(before, after)) if before != after else ()

    def _snapshot(self, tree: str) -> str:
        return self.recording.snapshot_of(tree)

    def _events(self) -> Iterator[AnyEvent]:
        with closing(Journal(self.places, read_only=True)) as journal:
            total = journal.last_seq()
            for number, event in enumerate(with_evidence(journal)):
                self.progress = min(number / total, 1)
                yield event
