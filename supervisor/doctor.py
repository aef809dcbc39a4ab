"""What `doctor` finds. It only reads, and goes on past whatever is broken."""

import os
import re
import subprocess
from collections import Counter
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from msgspec import Struct

from supervisor import agents
from supervisor.agents.directory import LogDirectory
from supervisor.agents.hook_status import HookStatus, hook_status
from supervisor.agents.lines import STRETCH, opened
from supervisor.agents.source import Log
from supervisor.config import Config, config_files, load_config
from supervisor.engine.engine import AUTO_EXECUTE
from supervisor.errors import SupervisorError
from supervisor.events import CallStarted, Unread, Used
from supervisor.ingest import prices
from supervisor.places import Places
from supervisor.records.journal import Journal
from supervisor.rules import cost
from supervisor.rules.reducer import apply
from supervisor.rules.state import State
from supervisor.service.socket_client import is_running
from supervisor.text import count, one_line, show_path
from supervisor.tree.git import OLDEST
from supervisor.tree.store import Store
from supervisor.workspace.lost_checkpoints import Lost, find_lost, untold

LATEST = 10  # logs of each agent that are read; a change of format shows in the latest
MOST_READS = 64  # of about a megabyte each
BUSY = 40  # records


class SessionHealth(Struct):
    agent: str
    session: str
    log: str
    modified: float
    records: int = 0
    tool_calls: int = 0
    unread: dict[str, int] = {}  # by record type
    whole: bool = True  # false when only its start was read
    models: list[str] = []  # those whose tokens it gives, with no cost of its own
    metered: bool = False  # it gives tokens


class AgentHealth(Struct):
    agent: str
    place: str
    exists: bool
    sessions: int


class StoreHealth(Struct):
    path: str
    exists: bool = False
    size: int = 0
    events: int = 0
    checkpoints: int = 0
    lost: dict[str, list[str]] = {}  # by checkpoint, the files that it can no longer restore; none means all


class Fault(Struct):
    topic: str
    text: str


class Diagnosis(Struct):
    tree: str = ""
    in_git: bool = False
    git: str = ""
    store: StoreHealth | None = None
    running: bool = False
    config_files: list[str] = []
    agents: list[AgentHealth] = []
    sessions: list[SessionHealth] = []
    worktrees: dict[str, list[str]] = {}  # by root, the agents that have lately worked in the others
    hooks: list[HookStatus] = []
    estimated_models: dict[str, str] = {}  # under a cost limit, each that is priced as another, with that other
    problems: list[Fault] = []

    def complain(self, topic: str, text: object) -> None:
        self.problems.append(Fault(topic, str(text)))


def diagnose(env: Mapping[str, str]) -> Diagnosis:
    found = Diagnosis()
    _git(found)
    try:
        places = Places()
    except SupervisorError as error:
        found.complain("tree", error)
        _config(found, None)
        return found
    found.tree, found.in_git, found.running = places.root, places.in_git, is_running(places)
    if not places.in_git:
        found.complain("tree", "this is no git repository, so there are no checkpoints (hint: run `git init`)")
    config = _config(found, Path(places.root))
    _store(found, places)
    _agents(found, places, env)
    if config.budget.max_cost_usd:
        _cost_limit(found, config)
    directory = LogDirectory(env, places.root)
    directory.search()
    found.worktrees = directory.agents_beside(places.root)
    found.hooks = hook_status(places, env)
    for hooks in found.hooks:
        if hooks.todo:
            found.complain("hooks", f"{hooks.agent}: {hooks.todo}")
    return found


def _git(found: Diagnosis) -> None:
    try:
        done = subprocess.run(["git", "--version"], capture_output=True, timeout=20, check=True)
    except (OSError, subprocess.SubprocessError):
        found.complain("git", "git cannot be run, so there are no checkpoints (hint: install it, or put it on PATH)")
    else:
        found.git = done.stdout.decode(errors="replace").strip().removeprefix("git version ")
        version = tuple(map(int, re.findall(r"\d+", found.git)[:2]))
        if version and version < OLDEST:
            found.complain("git", f"checkpoints need git {OLDEST[0]}.{OLDEST[1]} or later (hint: upgrade it)")


def _config(found: Diagnosis, root: Path | None) -> Config:
    found.config_files = [str(path) for path in config_files(root) if os.path.lexists(path)]
    try:
        config = load_config(root)
    except SupervisorError as error:
        found.complain("config", error)
        return Config()
    if config.rollback_guard.auto_execute:
        found.complain("config", AUTO_EXECUTE)
    return config


def _cost_limit(found: Diagnosis, config: Config) -> None:
    for model in sorted({model for session in found.sessions for model in session.models}):
        used = prices.priced(Used(model=model), config.prices)
        if used.cost_usd is None:
            found.complain("cost", cost.NO_PRICE.format(one_line(model, 60) or "an unnamed model"))
        elif used.priced_as:
            found.estimated_models[model] = used.priced_as
    busy = [session for session in found.sessions if session.tool_calls]
    for agent in sorted({session.agent for session in busy} - {session.agent for session in busy if session.metered}):
        found.complain("cost", cost.NO_TOKENS.format(agent))


def _store(found: Diagnosis, places: Places) -> None:
    found.store = health = StoreHealth(places.store, os.path.exists(places.database))
    if not health.exists:
        return
    files = (Path(folder, name) for folder, _, names in os.walk(places.store) for name in names)
    health.size, state, store = sum(map(_size, files)), State(), Store(places)
    try:
        with closing(Journal(places, read_only=True)) as journal:
            for event in journal.events():
                apply(state, event)
        health.events, health.checkpoints = state.serial, len(state.checkpoints)
        if state.checkpoint_failure:
            hint = "once the cause is gone, `supervisor checkpoint` saves one"
            found.complain("store", f"the last checkpoint failed: {state.checkpoint_failure} (hint: {hint})")
        lost = find_lost(places, state) if state.checkpoints else []
        health.lost = {checkpoint.id: paths for checkpoint, paths in lost}
        if new := untold(places, lost):
            found.complain("store", _damage(new))
        if state.checkpoints and not found.running and store.interrupted():
            hint = "`supervisor rollback --finish` completes it, `supervisor undo` reverses it"
            found.complain("store", f"a rollback was interrupted (hint: {hint})")
    except SupervisorError as error:
        found.complain("store", error)


def _damage(lost: Lost) -> str:
    def what(paths: list[str]) -> str:
        return ", ".join(map(show_path, paths[:3])) + (" and more" if paths[3:] else "") or "all its files"

    named = "; ".join(f"{checkpoint.id} has lost {what(paths)}" for checkpoint, paths in lost[:5])
    more = f"; and {count(len(lost) - 5, 'more checkpoint')}" if lost[5:] else ""
    hint = "`supervisor gc` saves again what your files still hold, and drops the checkpoints with nothing left"
    return f"the store is damaged: {named}{more} (hint: {hint})"


def _agents(found: Diagnosis, places: Places, env: Mapping[str, str]) -> None:
    finder = agents.Finder(Path(places.root), env)
    logs = [log for log in reversed(finder.find()) if not log.subagent]
    for agent, place in finder.places():
        own = [log for log in logs if log.agent == agent]
        found.agents.append(AgentHealth(agent, str(place), os.path.exists(place), len(own)))
        if os.path.exists(place) and not os.access(place, os.R_OK):
            found.complain("agents", f"{show_path(str(place))} cannot be read (hint: check its permissions)")
        for log in own[:LATEST]:
            try:
                found.sessions.append(health := _session(log))
            except SupervisorError as error:
                found.complain("sessions", error)
                continue
            if health.records >= BUSY and not health.tool_calls:
                cause = f"{show_path(health.log)} has {count(health.records, 'record')} and no tool call"
                hint = f"unless it was only a chat, {agent} has changed its format: upgrade three-strikes"
                found.complain("sessions", f"{cause} (hint: {hint})")


def _session(log: Log) -> SessionHealth:
    health, source = SessionHealth(log.agent, log.session, str(log.path), log.modified), agents.open_log(log)
    unread: Counter[str] = Counter()
    for _ in range(MOST_READS):
        for event in source.read():
            health.records += 1
            if isinstance(event, CallStarted):
                health.tool_calls += event.counted
            elif isinstance(event, Used):
                health.metered = True
                if any(event.tokens) and not event.cost_usd and event.model not in health.models:
                    health.models.append(event.model)
            elif isinstance(event, Unread):
                unread[event.record_type or f"({event.reason})"] += 1
        if not source.behind:
            break
    health.unread, health.whole = dict(unread.most_common()), not source.behind
    if log.path.suffix == ".jsonl":
        # A record that a new format hides from us gives no event at all.
        with opened(log.path) as file:
            health.records = sum(file.read(STRETCH).count(b"\n") for _ in range(MOST_READS))
    return health


def _size(path: Path) -> int:
    try:
        return path.lstat().st_size
    except OSError:
        return 0
