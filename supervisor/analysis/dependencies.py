"""`new-dependency` and `dependencies`: what the manifests ask for now that they did not before."""

import re

from supervisor.analysis.change import ChangedFile, both_sides, finding
from supervisor.analysis.manifests import COMPUTED, INDIRECT, SETUP_FILES, dependencies
from supervisor.events import Finding
from supervisor.paths import file_name, is_foreign, is_manifest


def applies(path: str) -> bool:
    return (is_manifest(path) or file_name(path) in SETUP_FILES) and not is_foreign(path)


def identity(path: str, name: str) -> tuple[str, str]:
    """Equal for one package, whichever manifest names it. A Go module's major version is part of its name."""
    manifest = file_name(path)
    if manifest == "go.mod":
        return manifest, re.sub(r"[/.]v\d+$", "", name)
    return "pyproject.toml" if manifest.endswith((".txt", ".in", *SETUP_FILES)) else manifest, name


def new(changes: list[ChangedFile]) -> list[Finding]:
    sides, unknowns = both_sides("new-dependency", [c for c in changes if applies(c.path)], dependencies)
    known = {identity(path, name) for path, (before, _) in sides.items() for name in before}
    unknowns += [found for path, both in sides.items() for found in _computed("new-dependency", path, *both)]
    return unknowns + [
        finding("new-dependency", path, f"adds {name} {wanted}", name)
        for path, (_, after) in sides.items()
        for name, wanted in after.items()
        # Go lists its dependencies' own dependencies too, and they come and go with any version bump.
        if identity(path, name) not in known and name != COMPUTED and not wanted.endswith(INDIRECT)
    ]


def changed(change: ChangedFile) -> list[Finding]:
    if not applies(change.path):
        return []
    before, after = dependencies(change.before), dependencies(change.after)
    findings = _computed("dependencies", change.path, before, after)
    for name in sorted((before.keys() | after.keys()) - {COMPUTED}):
        if name not in before:
            detail = f"adds {name} {after[name]}"
        elif name not in after:
            detail = f"removes {name}"
        elif before[name] != after[name]:
            detail = f"changes {name} from {before[name] or 'any version'} to {after[name] or 'any version'}"
        else:
            continue
        findings.append(finding("dependencies", change.path, detail, name))
    return findings


def _computed(rule: str, path: str, before: dict[str, str], after: dict[str, str]) -> list[Finding]:
    if after.get(COMPUTED) in (None, before.get(COMPUTED)):
        return []
    return [finding(rule, path, f"not read: they are computed, by {after[COMPUTED]}", certain=False)]
