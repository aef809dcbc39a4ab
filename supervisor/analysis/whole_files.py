"""`new-files` and `whitespace-only`: what is true of a change as a whole."""

import ast

from supervisor.analysis.change import ChangedFile, Unreadable, Version, finding
from supervisor.analysis.parsing import parse_python
from supervisor.events import Finding
from supervisor.paths import file_name, is_source, language, suffix
from supervisor.text import count


def new_files(changes: list[ChangedFile]) -> list[Finding]:
    return [
        finding("new-files", change.path, f"new file of {count(len(change.after.data), 'byte')}")
        for change in changes
        if not change.before.exists
    ]


def whitespace_only(change: ChangedFile) -> list[Finding]:
    before, after = change.before, change.after
    if not (before.exists and after.exists) or ((before.is_binary or after.is_binary) and not is_source(change.path)):
        return []
    if "".join(before.text.split()) != "".join(after.text.split()) or _meaning(before) != _meaning(after):
        return []
    pairs = enumerate(zip(before.lines, after.lines, strict=False), 1)
    line = next((number for number, (old, new) in pairs if old != new), 0)
    detail = f"only whitespace changed, first on line {line}" if line else "only line endings changed"
    return [finding("whitespace-only", change.path, detail, line=line)]


def _meaning(version: Version) -> object:
    """What whitespace can alter in this kind of file: indentation, the inside of strings, where words part."""
    name = language(version.path)
    if name == "python":
        try:
            return [type(node) for node in ast.walk(parse_python(version))], _strings(version)
        except Unreadable:
            pass
    if name == "python" or suffix(version.path) in ("yml", "yaml", "mk") or file_name(version.path) == "Makefile":
        return [line.rstrip() for line in version.lines if line.strip()]
    return _strings(version) if name else version.text.split()


def _strings(version: Version) -> list[str]:
    return [text for text in version.code.strings if "\n" not in text]
