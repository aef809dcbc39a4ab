"""Judges a single edit."""

from supervisor.analysis import dependencies
from supervisor.analysis.change import Change
from supervisor.events import Edit, Finding


def adds_dependency(path: str, before: bytes | None, after: bytes) -> list[str]:
    """The names that this edit would add. None where the manifest does not parse."""
    return [finding.subject for finding in dependencies.new([Change(path, before, after)]) if finding.certain]


def inspect_edit(edit: Edit) -> list[Finding]:
    if edit.kind != "add":
        return []
    text = "\n".join(line[1:] for line in edit.diff.split("\n") if line.startswith("+"))
    return dependencies.new([Change(edit.path, None, text.encode(errors="replace"))])
