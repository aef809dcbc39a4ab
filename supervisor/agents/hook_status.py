"""Whether each agent's hooks are installed, and what still keeps them from running."""

import os
import time
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from supervisor.agents.dialects import DIALECTS
from supervisor.agents.finder import Finder
from supervisor.agents.hooks import settings
from supervisor.agents.hooks.dialect import Dialect
from supervisor.agents.hooks.files import HookFile, hook_file
from supervisor.agents.hooks.install import read, rewritten
from supervisor.errors import BadInput
from supervisor.places import Places

_LATELY = 30 * 86400


class HookStatus(Struct, frozen=True):
    agent: str
    installed: bool
    file: str  # from the tree's root, if it is in the tree
    todo: str = ""  # the step still needed before hooks that are installed run
    hint: str = ""  # what would make hooks that do run better
    scope: str = ""  # of that file: project, user, plugin or managed
    also: tuple[str, ...] = ()  # the other files that have them


def hook_status(places: Places, env: Mapping[str, str], folder: str = "") -> list[HookStatus]:
    """`folder` is where the person stands, from the tree's root."""
    return [_in_tree(dialect, Path(places.root), env, folder) for dialect in DIALECTS.values()]


def user_hook_status(env: Mapping[str, str]) -> list[HookStatus]:
    """Of the hooks that `--user` installs. Whether a folder is trusted can only be said there."""
    found, home = [], Path(env.get("HOME", "/"))
    for dialect in DIALECTS.values():
        file = hook_file(dialect.user_file(env), "user")
        if settings.CODE in file.text:
            todo = _damage(dialect, file) or dialect.step_left(file, home, env)
            hint = "" if todo else dialect.hint(file, env)
            found.append(HookStatus(dialect.agent, True, str(file.path), todo, hint, file.scope))
        else:
            found.append(HookStatus(dialect.agent, False, str(file.path)))
    return found


def start_folders(dialect: Dialect, root: Path, env: Mapping[str, str], folder: str) -> list[str]:
    """The subfolders that need hooks of their own: this one, and those where the agent was started lately."""
    if dialect.reach != "folder":
        return []
    logs = (log for log in Finder(root, env).find(time.time() - _LATELY) if log.agent == dialect.agent)
    started = {log.folders[0] for log in logs if log.folders and not log.subagent}
    paths = sorted(Path(os.path.realpath(path)) for path in {str(root / folder), *started})
    return list(dict.fromkeys(str(path.relative_to(root)) for path in paths if root in path.parents and path.is_dir()))


def _in_tree(dialect: Dialect, root: Path, env: Mapping[str, str], folder: str) -> HookStatus:
    def name(path: Path) -> str:
        return str(path.relative_to(root) if path.is_relative_to(root) else path)

    files = [file for file in dialect.files_read(root, env) if settings.CODE in file.text]
    if not files:
        path = dialect.project_tree(root) / dialect.file
        try:
            read(path)
        except BadInput as error:
            return HookStatus(dialect.agent, False, name(path), f"repair it: {error.cause}")
        return HookStatus(dialect.agent, False, name(path))
    steps = {file: _step_left(dialect, file, root, env) for file in files}
    running = [file for file in files if not steps[file]]
    best = min(running, key=lambda file: bool(dialect.hint(file, env)), default=files[0])
    todo, hint = steps[best], dialect.hint(best, env) if running else ""
    if running and all(file.scope == "project" for file in running):
        bare = [
            subfolder
            for subfolder in start_folders(dialect, root, env, folder)
            if not dialect.is_whole(hook_file(root / subfolder / dialect.file, "project").text)
        ]
        if bare:
            step = f"run {dialect.mending(best)} again: they do not load when {dialect.program} starts in {bare[0]}"
            todo, hint = (step, hint) if folder in bare else (todo, step)
    also = tuple(name(file.path) for file in files if file != best)
    return HookStatus(dialect.agent, True, name(best.path), todo, hint, best.scope, also)


def _step_left(dialect: Dialect, file: HookFile, root: Path, env: Mapping[str, str]) -> str:
    trust = "" if dialect.is_trusted(file, root, env) else f"start {dialect.program} here, and trust the folder"
    return _damage(dialect, file) or dialect.step_left(file, root, env) or trust


def _damage(dialect: Dialect, file: HookFile) -> str:
    try:
        rewritten(file.path, file.text, dialect.with_ours)
    except BadInput as error:
        return f"repair it: {error.cause}"
    if dialect.is_whole(file.text):
        return ""
    return f"a hook is missing, or its program is gone: {dialect.mending(file)} mends that"
