"""`new-dependency` and `dependencies`: what the manifests ask for now that they did not before."""

import re

from supervisor.analysis.change import Change, Unreadable, finding, unknown
from supervisor.analysis.manifests import INDIRECT, dependencies
from supervisor.analysis.paths import file_name, is_foreign, is_manifest
from supervisor.events import Finding


def applies(path: str) -> bool:
    return is_manifest(path) and not is_foreign(path)


def identity(path: str, name: str) -> tuple[str, str]:
    """Equal for one package, whichever manifest names it. A Go module's major version is part of its name."""
    manifest = file_name(path)
    if manifest == "go.mod":
        return manifest, re.sub(r"[/.]v\d+$", "", name)
    return "pyproject.toml" if manifest.endswith((".txt", ".in")) else manifest, name


def new(changes: list[Change]) -> list[Finding]:
    findings, known, added = [], set(), []
    for change in changes:
        if not applies(change.path):
            continue
        try:
            before = dependencies(change.before)
            known |= {identity(change.path, name) for name in before}
            added += [(change.path, name, wanted) for name, wanted in dependencies(change.after).items()]
        except Unreadable as error:
            findings.append(unknown("new-dependency", change.path, error))
    # Go lists its dependencies' own dependencies too, and they come and go with any version bump.
    return findings + [
        finding("new-dependency", path, f"adds {name} {wanted}", name)
        for path, name, wanted in added
        if identity(path, name) not in known and not wanted.endswith(INDIRECT)
    ]


def changed(change: Change) -> list[Finding]:
    if not applies(change.path):
        return []
    before, after = dependencies(change.before), dependencies(change.after)
    findings = []
    for name in sorted(before.keys() | after.keys()):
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
