"""Notices uncommitted work that a call of the agent threw away, and knows where it can be had again."""

import os
import time
from contextlib import suppress

from supervisor.checks.discarding import Discarding, discarding
from supervisor.errors import Refused
from supervisor.events import AnyEvent, CallFinished, Discarded
from supervisor.ingest.duplicates import is_recent
from supervisor.paths import folders, is_artefact, is_foreign, is_lock_file, is_source
from supervisor.rules.authorship import changed_outside
from supervisor.rules.queries import checkpoint_at
from supervisor.rules.state import AgentStep, Emitted, Task, WritingCall
from supervisor.text import listed
from supervisor.tree import committed
from supervisor.tree.disk import Unsaved, read_file
from supervisor.workspace.checkpointer import Checkpointer
from supervisor.workspace.safeguard import Safeguard
from supervisor.workspace.workspace import Workspace

MOST_STASHED = 1000
MOST_READ = 16 * 2**20  # bytes at a time
STASH_LAG = 10.0  # seconds by which a stash may be seen to go before the log tells of the call
_SCRATCH = frozenset(("tmp", "temp", "scratch", ".tmp", "out", "build"))


def what_went(workspace: Workspace, task: Task) -> tuple[str, tuple[str, ...]]:
    """The id of the checkpoint or step that still has it, and its paths."""
    session = workspace.state.sessions.get(task.session)
    if not (session and session.discarded):
        raise Refused("no discarded work waits to come back", "`supervisor steps` lists the earlier states")
    return session.discarded[-1].source, session.discarded[-1].paths


class Discards:
    def __init__(self, workspace: Workspace, checkpointer: Checkpointer, safeguard: Safeguard) -> None:
        self._workspace, self._checkpointer, self._safeguard = workspace, checkpointer, safeguard
        self._root = workspace.places.root
        self._stash_stamp: tuple[int, ...] = ()
        self._stashes: list[str] = []
        self._gone: dict[str, float] = {}  # stashes, to when they were seen to go
        self._droppers: list[CallFinished] = []
        checkpointer.steps.listeners.append(self._on_step)
        workspace.recorder.listeners.append(self._on_event)

    def follow_stashes(self) -> None:
        """A dropped stash changes no file, so no step shows it."""
        if (stamp := committed.stash_stamp(self._root)) != self._stash_stamp:
            before, self._stashes = self._stashes, committed.stashes(self._root) if any(stamp) else []
            self._stash_stamp = stamp
            self._gone = dict(list(self._gone.items())[-20:])
            self._gone.update({stash: time.time() for stash in reversed(before) if stash not in self._stashes})
        droppers, self._droppers = self._droppers, []
        for call in droppers:
            since = (call.window[0] if call.window else call.at) - STASH_LAG
            for stash in [stash for stash, at in self._gone.items() if at >= since]:
                del self._gone[stash]
                with suppress(Refused):  # git has collected it already
                    self._on_dropped(call, stash)

    def _on_event(self, event: AnyEvent, emitted: list[Emitted]) -> None:
        if not (isinstance(event, CallFinished) and "stash" in event.command and is_recent(event)):
            return
        if not event.by_person and self._how(event).drops_stash:
            self._droppers = [*self._droppers[-20:], event]

    def _how(self, call: CallFinished) -> Discarding:
        return discarding(call.command, call.cwd, self._root)

    def _on_dropped(self, call: CallFinished, stash: str) -> None:
        workspace, now = self._workspace, self._checkpointer.refresh()
        files = committed.stashed_files(self._root, stash, MOST_STASHED)
        # One that was applied first, with or without a conflict, has left its lines in the files.
        lost = {
            path: (workspace.store.usual_mode(mode), data)
            for path, (base, mode, data) in files.items()
            if _is_work(path) and _mostly_gone(_lines(data) - _lines(base), _lines(self._on_disk(path)))
        }
        offers = workspace.state.sessions[call.session].discarded
        if lost and not (offers and offers[-1].call_id == call.call_id and set(lost) <= set(offers[-1].paths)):
            saved = self._checkpointer.checkpoint(workspace.store.with_files(now.id, lost), "discard", "dropped-stash")
            self._tell(call, self._how(call).program, saved.id, sorted(lost))

    def _on_step(self, calls: list[WritingCall], step: AgentStep) -> None:
        shell = (self._workspace.evidence(call.key) for call in calls if call.command)
        ways = [(call, self._how(call)) for call in shell if isinstance(call, CallFinished)]
        call, how = next(((call, how) for call, how in ways if how.program), (calls[-1], Discarding()))
        lost = self._lost(step, how) if how.program else []
        if lost and not checkpoint_at(self._workspace.state, step.tree_before):
            before = self._workspace.store.load(step.before)
            self._checkpointer.checkpoint(before, "discard", f"before-{how.program}", step.session)
        if lost := lost + self._lost_ignored(step):
            self._tell(call, how.program or "The agent", f"before-{step.id}", lost)

    def _lost(self, step: AgentStep, how: Discarding) -> list[str]:
        """The files whose earlier content is now in no file, commit or stash."""
        store = self._workspace.store
        before, after = store.load(step.before), store.load(step.after)
        changes = store.differences(step.before, step.after)
        elsewhere = {change.after.oid for change in changes if change.after}
        paths = [
            change.path
            for change in changes
            if change.before and change.before.oid not in elsewhere and (how.by_git or not change.after)
        ]
        paths = [path for path in paths if _is_work(path) and (how.by_git or not self._is_scratch(path, step, how))]
        if before.head.operation or not paths:
            return []  # what a merge or a rebase leaves in the files is git's own work
        # The same command may have committed or stashed it first.
        commits = [before.head.commit, after.head.commit, *committed.latest(self._root)]
        lost = []
        for batch in _batches(store.sizes([step.before], paths)[0]):
            files = store.read(step.before, batch)
            lost += committed.uncommitted(self._root, {p: data for p, data in files.items() if data.strip()}, commits)
        return [path for path in lost if not self._is_nested(path)]

    def _is_scratch(self, path: str, step: AgentStep, how: Discarding) -> bool:
        """The agent made it, nobody else has touched it, and it did not go by accident with a folder of code."""
        state = self._workspace.state
        made = next((one for one in reversed(state.agent_steps.values()) if path in one.created), None)
        if made is None or changed_outside(state, path, made.at):
            return False
        with_folder = any(f"{self._root}/{path}".startswith(f"{removed}/") for removed in how.removed)
        scratch_folder = any(name.strip("._").partition("_")[0].partition("-")[0] in _SCRATCH for name in folders(path))
        return not (with_folder and is_source(path)) or scratch_folder

    def _is_nested(self, path: str) -> bool:
        """A submodule's files are committed in a repository of its own."""
        names = folders(path)
        return any(os.path.lexists(os.path.join(self._root, *names[: n + 1], ".git")) for n in range(len(names)))

    def _lost_ignored(self, step: AgentStep) -> list[str]:
        """An ordinary edit to one is no news."""
        paths = [path for path in step.copied if _is_work(path) and path not in self._safeguard.made_by_agent]
        copies = self._workspace.store.read_copies(step.before, paths) if paths else {}
        return [
            path
            for path, data in copies.items()
            if b"\0" not in data and _SCRATCH.isdisjoint(folders(path))
            if _mostly_gone(_settings(data), _settings(self._on_disk(path)))
        ]

    def _on_disk(self, path: str) -> bytes:
        try:
            found = read_file(os.path.join(self._root, path))
        except Unsaved:
            return b""
        return found[1] if found else b""

    def _tell(self, call: CallFinished | WritingCall, who: str, source: str, paths: list[str]) -> None:
        text = f"{who} discarded uncommitted work in {listed(paths)}. It is saved as {source}"
        self._workspace.record(
            Discarded(session=call.session, call_id=call.call_id, source=source, paths=tuple(paths), text=text)
        )


def _is_work(path: str) -> bool:
    return not (is_artefact(path) or is_foreign(path) or is_lock_file(path))


def _lines(data: bytes) -> set[bytes]:
    return {line.strip() for line in data.splitlines()} - {b""}


def _settings(data: bytes) -> set[bytes]:
    """Its lines without their values, since to give a setting another value is an ordinary edit."""
    return {line.replace(b":", b"=").partition(b"=")[0] for line in _lines(data)}


def _mostly_gone(lines: set[bytes], now: set[bytes]) -> bool:
    return 2 * len(lines - now) > len(lines)


def _batches(sizes: dict[str, int]) -> list[list[str]]:
    batches, room = list[list[str]](), 0
    for path, size in sizes.items():
        if size > room or not batches:
            batches.append([])
            room = MOST_READ
        batches[-1].append(path)
        room -= size
    return batches
