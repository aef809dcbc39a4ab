"""Runs rules over changed files. A new rule is one module and one line in the table."""

from collections.abc import Callable, Collection, Mapping

from supervisor.analysis import dependencies, syntax
from supervisor.analysis.change import Change, each_file
from supervisor.events import Finding

Files = Mapping[str, tuple[bytes | None, bytes | None]]  # path from the root to (before, after); None where absent

RULES: dict[str, Callable[[list[Change]], list[Finding]]] = {
    "new-dependency": dependencies.new,
    "dependencies": each_file("dependencies", dependencies.changed),
    "syntax": each_file("syntax", syntax.judge),
}


def inspect(files: Files, rules: Collection[str]) -> list[Finding]:
    """What these rules find, in the table's order."""
    changes = [Change(path, before, after) for path, (before, after) in sorted(files.items()) if before != after]
    return [finding for name, rule in RULES.items() if name in rules for finding in rule(changes)]
