"""The files that an agent takes its hooks and their settings from."""

import json
import os
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from supervisor.agents.coerce import JsonObject, parse, table
from supervisor.places import git_folders

HookScope = Literal["project", "user", "plugin", "managed"]


class HookFile(NamedTuple):
    path: Path
    scope: HookScope
    text: str  # as JSON, unless it is a plugin of ours
    plugin: str = ""  # the agent's name for the plugin that it belongs to


def hook_file(path: Path, scope: HookScope) -> HookFile:
    return HookFile(
        path, scope, json.dumps(read_table(path), default=str) if path.suffix == ".toml" else read_own(path)
    )


def plugin_files(name: str, folder: Path, manifests: Iterable[str]) -> list[HookFile]:
    """A plugin's manifest may hold its hooks, or name more files of them."""
    found = [hook_file(folder / "hooks/hooks.json", "plugin")]
    for manifest in (folder / manifest for manifest in manifests):
        given = read_table(manifest).get("hooks")
        for item in given if type(given) is list else [given]:
            if type(item) is str:
                found.append(hook_file(folder / item, "plugin"))
            elif table(item):
                found.append(HookFile(manifest, "plugin", json.dumps({"hooks": table(item).get("hooks", item)})))
    return [file._replace(plugin=name) for file in dict.fromkeys(found)]


def home_of(env: Mapping[str, str], variable: str, folder: str) -> Path:
    """An agent's own folder."""
    home, given = env.get("HOME", "/"), env.get(variable, "")
    return Path(home, given[2:] if given.startswith("~/") else os.path.abspath(given) if given else folder)


def system_folder(linux: str, macos: str = "") -> Path:
    """Where an administrator keeps an agent's settings. The variable moves all such folders, for tests."""
    folder = macos if macos and sys.platform == "darwin" else linux
    return Path(os.environ.get("SUPERVISOR_SYSTEM_ROOT") or "/", folder.lstrip("/"))


def main_checkout(root: Path) -> Path:
    """The tree itself, unless it is a linked worktree of a repository that is not bare."""
    common = Path(git_folders(str(root))[1])
    return common.parent if common.name == ".git" and common.is_dir() else root


def read_own(path: Path) -> str:
    """One of an agent's own files, which may well be missing."""
    try:
        return path.read_text(errors="replace") if path.is_file() else ""
    except (OSError, ValueError):
        return ""


def read_table(path: Path) -> JsonObject:
    """Empty if it cannot be understood."""
    text = read_own(path)
    if path.suffix != ".toml":
        return table(parse("\n".join(line for line in text.split("\n") if not line.lstrip().startswith("//"))))
    import tomllib

    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError):
        return {}


def setting(paths: Iterable[Path], *keys: str) -> tuple[object, Path | None]:
    """Its value in the first file that has it, and that file."""
    for path in paths:
        value: object = read_table(path)
        for key in keys:
            value = table(value).get(key)
        if value is not None:
            return value, path
    return None, None


def covers(folder: object, root: Path) -> bool:
    return type(folder) is str and bool(folder) and "\0" not in folder and root.is_relative_to(os.path.realpath(folder))


def is_in_trusted_folders(home: Path, root: Path) -> bool:
    """By the list that Gemini CLI keeps in its home, and Qwen Code after it."""
    reach = {"TRUST_FOLDER": "", "TRUST_PARENT": "/.."}
    rules = read_table(home / "trustedFolders.json").items()
    return any(covers(folder + reach[rule], root) for folder, rule in rules if type(rule) is str and rule in reach)
