"""Checks that no log tells of: those from `supervisor run`, and those that the person starts in the pane."""

import os
import time
import uuid

from msgspec.structs import replace

from supervisor import checks
from supervisor.engine.engine import Engine
from supervisor.events import AnyEvent, CallFinished, Check, Effect, SessionStarted
from supervisor.ingest.duplicates import RUN
from supervisor.ingest.enrich import writes
from supervisor.paths import invalidates_a_run, is_artefact, is_code
from supervisor.rules.state import Task
from supervisor.tree.types import Snapshot

MAX_WALK = 20_000


def before_check(engine: Engine, task: Task, by_agent: bool) -> str:
    """Returns the tree that the check is about to run on."""
    snapshot = engine.checkpointer.try_refresh()
    tree = snapshot.tree if snapshot else _fingerprint(engine.places.root)
    if not task.session and by_agent:
        engine.workspace.record(
            SessionStarted(session=engine.workspace.own_session, agent="run", cwd=engine.places.root)
        )
    if by_agent and tree != task.last_tree and not task.approach.edits:
        # With no log of its edits, the tree is the only evidence that the agent changed something.
        paths = _changed(engine, task, snapshot)
        if paths or (snapshot is None and task.last_tree):
            since = max((mark.at for mark in task.marks if mark.reason == "check"), default=1.0)
            edit = CallFinished(
                call_id=_call_id(), tool="tree", action="edit", session=engine.workspace.session_of(task)
            )
            deeds = (Effect("write", paths=paths),)
            engine.workspace.record(replace(edit, paths=paths, deeds=deeds, window=(since, time.time())))
    engine.checkpointer.try_checkpoint(snapshot, "check" if task.changed else "start", "check", task.session)
    return tree


def after_check(
    engine: Engine, task: Task, tree: str, command: str, cwd: str, output: str, exit_code: int | None, kind: str
) -> str:
    """Returns the worst outcome among its checks."""
    root, configured = engine.places.root, engine.enricher.configured
    if not any(isinstance(deed, Check) for deed in checks.plan(command, cwd, root, configured)):
        configured = {kind: command}
    deeds = checks.judge(command, cwd, root, configured, output, exit_code)
    after = engine.checkpointer.try_refresh()
    if after and after.tree != tree:
        before = engine.workspace.snapshot_of(tree)
        changed = engine.workspace.changed_paths(before, after.id) if before else None
        if changed is None or writes(deeds) or any(map(invalidates_a_run, changed)):
            tree = ""
    result: AnyEvent = CallFinished(
        session=engine.workspace.session_of(task),
        call_id=_call_id(),
        tool="run",
        action="shell",
        command=command,
        cwd=cwd,
        deeds=deeds,
        status="ok" if exit_code == 0 else "interrupted" if exit_code is None else "error",
        exit_code=exit_code,
        output=output,
        tree=tree,
        tree_after=after.tree if after and tree else "",
    )
    engine.workspace.record(result)
    engine.react()
    outcomes = {deed.outcome for deed in deeds if isinstance(deed, Check)}
    return next((outcome for outcome in ("fail", "blocked", "unknown", "pass") if outcome in outcomes), "unknown")


def _call_id() -> str:
    return f"{RUN}{uuid.uuid4().hex[:12]}"


def _changed(engine: Engine, task: Task, snapshot: Snapshot | None) -> tuple[str, ...]:
    if snapshot is None:
        return ()
    base = engine.workspace.snapshot_of(task.last_tree) or (engine.workspace.last_commit() or snapshot).id
    return tuple(path for path in engine.workspace.changed_paths(base, snapshot.id) if not is_artefact(path))


def _fingerprint(root: str) -> str:
    """Outside git there are no hashes, so the times of the source files stand in."""
    stamps = []
    for folder, folders, names in os.walk(root):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "node_modules")
        for path in (os.path.join(folder, name) for name in sorted(names) if is_code(name)):
            stamps.append(os.lstat(path).st_mtime_ns if os.path.lexists(path) else 0)
        if len(stamps) > MAX_WALK:
            break
    return f"times:{hash(tuple(stamps)):x}"
