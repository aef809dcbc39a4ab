"""`new-feature` and `architecture`: how the project's modules and public definitions changed."""

from collections.abc import Iterator

from supervisor.analysis.change import ChangedFile, Unreadable, Version, both_sides, cached, finding
from supervisor.analysis.definitions import definitions_of
from supervisor.analysis.definitions.model import Definition
from supervisor.analysis.renames import moves
from supervisor.events import Finding
from supervisor.paths import is_product, language

Names = dict[str, list[Definition]]
ApiSides = dict[str, tuple[Names, Names]]


def new_features(changes: list[ChangedFile]) -> list[Finding]:
    changes = [change for change in changes if is_product(change.path) and not _is_empty_file(change)]
    sides, unknowns = both_sides("new-feature", changes, definitions_of)
    departed = {item.name for before, after in sides.values() for item in _only_in(before, after)}
    arrived_by_move = set(moves(changes).values())
    findings = []
    for change in changes:
        before, after = sides.get(change.path, ({}, {}))
        fresh = list(_only_in(after, before))
        new = [item for item in fresh if item.name not in departed and not _handles_errors(item, after)]
        if change.before.exists or change.path in arrived_by_move:
            findings += [
                finding(
                    "new-feature",
                    change.path,
                    f"new public {item.kind} {item.name}{item.signature}",
                    item.name,
                    item.line,
                )
                for item in new
                if item.kind != "constructor"
            ]
        elif new or not fresh:
            names = ", ".join(item.name for item in new[:5])
            findings.append(finding("new-feature", change.path, f"new source file{names and ' with '}{names}"))
    edited = {change.path for change in changes if change.before.exists and change.after.exists}
    return findings + [item for item in unknowns if item.path in edited]


def architecture(changes: list[ChangedFile]) -> list[Finding]:
    changes = [change for change in changes if is_product(change.path) and not _is_empty_file(change)]
    sides, unknowns = both_sides("architecture", changes, definitions_of)
    arrivals = {item.name: (path, after) for path, (before, after) in sides.items() for item in _only_in(after, before)}
    moved = moves(changes)
    findings = []
    for change in changes:
        path = change.path
        before, after = sides.get(path, ({}, {}))
        if path in moved:
            findings.append(finding("architecture", path, f"module moved to {moved[path]}"))
        elif not change.after.exists:
            if path not in sides or any(_only_in(before, after)):
                findings.append(finding("architecture", path, "module deleted"))
        else:
            findings += _departures(path, before, after, arrivals)
            findings += _signatures(path, before, after)
    edited = {change.path for change in changes if change.before.exists and change.after.exists}
    return findings + [item for item in unknowns if item.path in edited]


def _departures(path: str, before: Names, after: Names, arrivals: dict[str, tuple[str, Names]]) -> Iterator[Finding]:
    for item in _only_in(before, after):
        new_path, names = arrivals.get(item.name, ("", {}))
        if language(path) == "go" and new_path and new_path.rpartition("/")[0] == path.rpartition("/")[0]:
            # A Go package is its folder, so nothing moved for its callers.
            yield from _signatures(new_path, {item.name: before[item.name]}, names)
        elif item.kind != "constructor":
            fate = f"moved to {new_path}" if new_path else "removed"
            yield finding("architecture", path, f"public {item.kind} {item.name} {fate}", item.name, item.line)


def _signatures(path: str, before: Names, after: Names) -> Iterator[Finding]:
    for name, definitions in before.items():
        old, new = (
            [item for item in items if item.shape and item.kind != "alias"]
            for items in (definitions, after.get(name, []))
        )
        shapes = {item.shape for item in after.get(name, [])}
        gone = [item for item in old if item.shape not in shapes]
        if gone and new:
            detail = f"{name}{gone[0].signature} is now {name}{new[-1].signature}"
            yield finding("architecture", path, detail, name, new[-1].line)


def _only_in(these: Names, others: Names) -> Iterator[Definition]:
    """The definitions that the other side lacks. A class stands for its members."""
    for name, definitions in these.items():
        owner = name.rpartition(".")[0]
        if name not in others and (owner not in these or owner in others):
            yield from [item for item in definitions if item.kind != "alias"][:1]


def _handles_errors(item: Definition, names: Names) -> bool:
    """Stabilization allows error handling, and that may need an error type."""
    owner = item.name.partition(".")[0]
    kind = names.get(owner, [item])[0].kind
    return kind == "error" or (kind != "function" and owner.endswith(("Error", "Exception")))


def _is_empty_file(change: ChangedFile) -> bool:
    """Such as an `__init__.py` with only a docstring, which comes and goes with a folder."""
    return _is_empty(change.before) and _is_empty(change.after)


@cached
def _is_empty(version: Version) -> bool:
    try:
        return not version.data or not version.code.bare.replace('"', "").strip()
    except Unreadable:
        return False
