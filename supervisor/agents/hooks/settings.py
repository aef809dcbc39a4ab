"""Our command, and how it goes into a JSON settings file beside the user's own hooks."""

import json
import shlex
import shutil
import sys
from typing import Any

from supervisor.agents.coerce import JsonObject, parse, string, table, tables
from supervisor.lazy_regex import lazy

# Every release must run this, and knows its own handlers by it.
CODE = "from supervisor.hook import main; main()"
_INDENT = lazy(r'\n([ \t]{1,16})"')


def words(agent: str) -> list[str]:
    """The interpreter's path outlives an upgrade. The flags keep the project's own modules out of it."""
    return [sys.executable, "-EP", "-c", CODE, agent]


def command(agent: str) -> str:
    # With our program gone the shell would exit 127, which some agents take for a denial.
    return f"{shlex.join(words(agent))} 2>/dev/null || true"


def is_ours(handler: Any) -> bool:
    return CODE in _command_of(handler)


def is_program(name: str) -> bool:
    return shutil.which(name) is not None


def can_run(handler: JsonObject) -> bool:
    try:
        return is_program(shlex.split(_command_of(handler))[0])
    except ValueError:
        return False


def ours(text: str) -> list[tuple[str, tuple[int, int], JsonObject]]:
    """Each of our handlers, with its event and its place there."""
    return [
        (event, (group_number, number), handler)
        for event, groups in table(table(parse(text)).get("hooks")).items()
        for group_number, group in enumerate(tables(groups))
        for number, handler in enumerate(tables(group.get("hooks")) or [group])
        if is_ours(handler)
    ]


def merged(text: str, entries: dict[str, JsonObject], required: JsonObject) -> str:
    """With these entries, by event, as our only ones. Raises ValueError for a file that is not understood."""
    document, before = _load(text), _load(text)
    hooks = document.get("hooks", {})
    if type(hooks) is not dict:
        raise ValueError('"hooks" is not an object')
    for event in dict.fromkeys([*hooks, *entries]):
        groups = hooks.get(event, [])
        if type(groups) is list:
            hooks[event] = _replaced(groups, entries.get(event))
            if groups and not hooks[event]:
                del hooks[event]
        elif event in entries:
            raise ValueError(f'"hooks.{event}" is not a list')
    if entries:
        document = {**required, **document, "hooks": hooks}
    elif not hooks and before.get("hooks"):
        del document["hooks"]
    if document == before:
        return text
    if document.keys() <= required.keys():
        return ""
    indent = _INDENT.search(text)
    written = json.dumps(document, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"
    return written.replace("\n", "\r\n") if "\r\n" in text else written


def _command_of(handler: Any) -> str:
    return string(table(handler).get("command") or table(handler).get("bash"))


def _replaced(groups: list[Any], entry: JsonObject | None) -> list[Any]:
    """Ours stays where it is, or goes last: Codex approves each of the user's hooks by its place."""
    kept = []
    for group in groups:
        handlers = table(group).get("hooks")
        handlers = handlers if type(handlers) is list else [group]
        others = [handler for handler in handlers if not is_ours(handler)]
        if len(others) == len(handlers):
            kept.append(group)
        elif others:
            kept.append({**group, "hooks": others})
        elif entry:
            kept.append(entry)
            entry = None
    return [*kept, entry] if entry else kept


def _load(text: str) -> JsonObject:
    try:
        document = json.loads(text.removeprefix("\ufeff"), object_pairs_hook=_unique) if text.strip() else {}
    except json.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno}: {error.msg}") from None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if type(document) is not dict:
        raise ValueError("it is not a JSON object")
    return document


def _unique(pairs: list[tuple[str, Any]]) -> JsonObject:
    found: JsonObject = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f'"{key[:80]}" appears twice, and writing the file again would lose one')
        found[key] = value
    return found
