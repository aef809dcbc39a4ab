"""Judges a single edit: one in a log, from its hunks alone, or one that is about to be made."""

from collections.abc import Sequence

from msgspec.structs import replace

from supervisor.analysis import dependencies, manifest_hunks, removed_code
from supervisor.analysis.change import MAX_BYTES, ChangedFile, finding
from supervisor.analysis.lexing import Code
from supervisor.analysis.suite_changes import follow, gains, losses
from supervisor.analysis.suite_spans import FINDERS
from supervisor.analysis.suites import Suite, holds_tests, read_suite
from supervisor.events import Edit, Finding
from supervisor.patches import PatchHunk, changing_hunks, removed_lines
from supervisor.paths import is_product, language


def adds_dependency(path: str, before: bytes | None, after: bytes) -> list[str]:
    """The names that this edit would add. Empty where the manifest does not parse."""
    return [item.subject for item in dependencies.new([ChangedFile(path, before, after)]) if item.certain]


def inspect_edit(edit: Edit) -> list[Finding]:
    """`test-removed`, `test-written` and `new-dependency`. Findings have no line numbers."""
    if len(edit.diff) > MAX_BYTES:
        return []
    if dependencies.applies(edit.path):
        return _new_dependencies(edit.path, changing_hunks(edit.diff))
    return _tests(edit.path, changing_hunks(edit.diff)) if language(edit.path) and holds_tests(edit.path) else []


def context_of(edit: Edit, found: list[Finding]) -> list[Finding]:
    """`code-removed`, `only-assertions` and `only-new-tests`: no faults, but they explain what happens to a test."""
    if len(edit.diff) > MAX_BYTES:
        return []
    if is_product(edit.path):
        # Rust keeps tests in the file of their code.
        if language(edit.path) == "rust" and _changes_only_assertions(changing_hunks(edit.diff)):
            return [finding("only-assertions", edit.path, "changes only assertions")]
        if not removed_code.defines_a_name("\n".join(removed_lines(edit.diff))):
            return []
        pieces = changing_hunks(edit.diff)
        lost = "\n".join([line[1:] for hunk in pieces for line in hunk.lines if line[:1] == "-"])
        return removed_code.gone(edit.path, lost, "\n".join(hunk.after for hunk in pieces)) if lost else []
    if {item.rule for item in found} == {"test-written"} and _adds_one_block(changing_hunks(edit.diff)):
        return [finding("only-new-tests", edit.path, "adds tests, and changes no line")]
    return []


def _changes_only_assertions(pieces: Sequence[PatchHunk]) -> bool:
    changed = [line[1:].strip() for hunk in pieces for line in hunk.lines if line.startswith(("+", "-"))]
    return bool(changed) and all(line.startswith(("assert", "//")) for line in changed if line)


def _adds_one_block(pieces: Sequence[PatchHunk]) -> bool:
    marks = "".join([line[:1] for hunk in pieces for line in hunk.lines])
    return len(pieces) == 1 and set(marks.strip(" ")) == {"+"}


def _new_dependencies(path: str, pieces: Sequence[PatchHunk]) -> list[Finding]:
    known = {dependencies.identity(path, name) for hunk in pieces for name in manifest_hunks.names(path, hunk.before)}
    names = dict.fromkeys(name for hunk in pieces for name in manifest_hunks.names(path, hunk.after))
    return [
        finding("new-dependency", path, f"adds {name}", name)
        for name in names
        if dependencies.identity(path, name) not in known
    ]


def _tests(path: str, pieces: Sequence[PatchHunk]) -> list[Finding]:
    sides = [
        [Code(text, language(path)) for text in texts]
        for texts in zip(*((h.before, h.after) for h in pieces), strict=True)
    ]
    spans = [[(code, list(FINDERS[code.language](code))) for code in side] for side in sides]
    names = [[span.name for _, found in side for span in found if not span.is_group] for side in spans]
    if not any(names):
        return []
    # Bodies only tell a renamed test from a deleted one, and reading them takes most of the time.
    bodies = not set(names[0]) <= set(names[1]) or any(len(set(side)) < len(side) for side in names)
    before, after = (
        Suite(
            tuple(case for code, found in side if found for case in read_suite(path, code, found, bodies=bodies).cases)
        )
        for side in spans
    )
    fates = follow({path: (before, after)})
    return [replace(item, line=0) for item in (*losses("test-removed", fates), *gains(fates))]
