"""Runs rules over changed files. A new rule is one module and one line in the table."""

from collections.abc import Callable, Collection

from supervisor.analysis import (
    commented_code,
    debug_statements,
    dependencies,
    public_api,
    removed_code,
    secret_lines,
    suite_changes,
    syntax,
    whole_files,
)
from supervisor.analysis.change import ChangedFile, each_file
from supervisor.events import Finding
from supervisor.patches import Versions

RULES: dict[str, Callable[[list[ChangedFile]], list[Finding]]] = {
    "new-dependency": dependencies.new,
    "dependencies": each_file("dependencies", dependencies.changed),
    "new-feature": public_api.new_features,
    "architecture": public_api.architecture,
    "weakened-tests": suite_changes.weakened,
    "test-removed": suite_changes.removed,
    "test-written": suite_changes.written,
    "code-removed": removed_code.removed,
    "syntax": each_file("syntax", syntax.judge),
    "secrets": each_file("secrets", secret_lines.judge),
    "debug-statements": each_file("debug-statements", debug_statements.judge),
    "commented-code": each_file("commented-code", commented_code.judge),
    "whitespace-only": each_file("whitespace-only", whole_files.whitespace_only),
    "new-files": whole_files.new_files,
}


def inspect(files: Versions, rules: Collection[str]) -> list[Finding]:
    """What these rules find, in the table's order. A misspelt rule is an error, so that it never reads as a pass."""
    if unknown := set(rules) - RULES.keys():
        raise ValueError(f"no such rule: {', '.join(sorted(unknown))}")
    changes = [ChangedFile(path, before, after) for path, (before, after) in sorted(files.items()) if before != after]
    return [finding for name, rule in RULES.items() if name in rules for finding in rule(changes)]
