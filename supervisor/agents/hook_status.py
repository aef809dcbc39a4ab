"""Whether each agent's hooks are installed, and what still keeps them from running."""

from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from supervisor.agents.hooks import settings
from supervisor.agents.hooks.dialect import Dialect
from supervisor.agents.hooks.install import read, rewritten
from supervisor.agents.table import DIALECTS
from supervisor.errors import BadInput
from supervisor.places import Places


class HookStatus(Struct, frozen=True):
    agent: str
    installed: bool
    file: str  # from the tree's root
    todo: str = ""  # the step still needed before hooks that are installed run
    hint: str = ""  # what would make hooks that do run better


def hook_status(places: Places, env: Mapping[str, str]) -> list[HookStatus]:
    return [_status(Path(places.root), env, dialect) for dialect in DIALECTS.values()]


def _status(root: Path, env: Mapping[str, str], dialect: Dialect) -> HookStatus:
    path, text = root / dialect.file, ""
    try:
        text = read(path) or ""
        if settings.CODE not in text:
            return HookStatus(dialect.agent, False, dialect.file)
        rewritten(path, text, dialect.with_ours)
    except BadInput as error:
        return HookStatus(dialect.agent, settings.CODE in text, dialect.file, f"repair it: {error.cause}")
    todo = dialect.step_left(root, env, text)
    if not dialect.is_whole(text):
        todo = f"run `supervisor hooks install {dialect.agent}` again: a hook is missing, or its program is gone"
    hint = "" if dialect.tells_states(text) else f"`supervisor hooks install {dialect.agent}` adds the state hooks"
    return HookStatus(dialect.agent, True, dialect.file, todo, hint)
