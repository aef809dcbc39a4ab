"""The pre-completion, pre-commit and post-commit checklists. What cannot be observed is `unknown`, never a pass."""

import os
from collections.abc import Sequence
from contextlib import closing, suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal

from msgspec import Struct

from supervisor.analysis import commit_convention, commit_message
from supervisor.analysis.inspection import inspect
from supervisor.config import Config
from supervisor.events import Finding
from supervisor.masking import mask
from supervisor.memory import regressions, wording
from supervisor.memory.failure_registry import FailureRegistry
from supervisor.memory.store import Memory
from supervisor.patches import Versions
from supervisor.paths import within
from supervisor.places import Places
from supervisor.records.journal import Journal
from supervisor.text import count, one_line, show_path
from supervisor.tree.repo import Repo

ItemStatus = Literal["pass", "fail", "unknown"]
Stage = Literal["pre-completion", "pre-commit", "post-commit"]
BY_HAND = {
    "reviewed-diff": "read the diff: the right files changed, and nothing else",
    "manual-check": "try the change yourself",
    "completion-report": "the agent has reported what it did",
}
FROM_DIFF: dict[str, Stage] = {
    "syntax": "pre-completion",
    "new-files": "pre-completion",
    "dependencies": "pre-completion",
    "secrets": "pre-completion",
    "debug-statements": "pre-commit",
    "commented-code": "pre-commit",
    "whitespace-only": "pre-commit",
}
STAGES: tuple[Stage, ...] = ("pre-completion", "pre-commit", "post-commit")
REGISTRY_SECONDS = 5.0


class ChecklistItem(Struct, frozen=True):
    id: str
    status: ItemStatus
    detail: str
    stage: Stage = "pre-completion"


def checklist(
    places: Places,
    config: Config,
    tests: ChecklistItem,
    *,
    staged: bool = False,
    scope: Sequence[str] = (),
    message: str | None = None,
) -> list[ChecklistItem]:
    """Judges the staged changes, or else the uncommitted ones, or with a clean tree the last commit."""
    repo = Repo(places)
    uncommitted = {} if staged else repo.uncommitted()
    files: Versions = dict(repo.staged() if staged else uncommitted or repo.last_commit())
    findings = inspect(files, FROM_DIFF)
    committed = message is None and not staged
    if committed:
        message = repo.message() or None
    items = [
        *(_from_findings(rule, [finding for finding in findings if finding.rule == rule]) for rule in FROM_DIFF),
        tests,
        _regressions(places, config, repo, files, files if staged else dict(uncommitted), staged),
        _scope(files, scope or config.verify.scope),
        *(ChecklistItem(name, "unknown", f"yours to tick: {what}") for name, what in BY_HAND.items()),
        _message(message, _convention(places, config, repo, committed) if message else None),
        _attribution(message, config.commit.attribution),
        _clean_tree(list(uncommitted), staged),
    ]
    return sorted(items, key=lambda item: STAGES.index(item.stage))


def _from_findings(rule: str, findings: list[Finding]) -> ChecklistItem:
    shown = sorted(findings, key=lambda finding: not finding.certain)
    detail = _list([f"{show_path(f.path)}{f':{f.line}' if f.line else ''} {f.detail}" for f in shown])
    if not findings:
        return ChecklistItem(
            rule, "pass", "none found" if rule != "syntax" else "no error in Python, JSON or TOML", FROM_DIFF[rule]
        )
    if rule == "new-files":
        return ChecklistItem(
            rule, "unknown", f"yours to tick, if required: {_list([show_path(f.path) for f in findings])}"
        )
    return ChecklistItem(rule, "fail" if shown[0].certain else "unknown", detail, FROM_DIFF[rule])


def _regressions(
    places: Places, config: Config, repo: Repo, files: Versions, pending: Versions, staged: bool
) -> ChecklistItem:
    undone, remembering = [], config.rollback_guard.error_tracking
    if remembering and os.path.exists(places.database):
        with Memory(places, read_only=True) as memory:
            undone = regressions.undone(memory, files)
            undone += regressions.undone_before_commit(memory, repo, pending, staged=staged)
        undone = _unproved(places, undone, repo, files if staged else None) if undone else []
    hits = FailureRegistry(places.root).check(files, REGISTRY_SECONDS)
    failed = list(dict.fromkeys(wording.undone(found.pattern, found.fix, found.path) for found in undone))
    failed += [hit.text for hit in hits if hit.kind == "pattern"]
    if failed:
        way_out = ". If that is meant: `supervisor errors forget ID`" if undone else ""
        return ChecklistItem("regressions", "fail", _list(failed) + way_out)
    unsure = [hit.text for hit in hits]
    if not remembering:
        unsure.append("off: rollback_guard.error_tracking is false")
    if unsure:
        return ChecklistItem("regressions", "unknown", _list(unsure))
    return ChecklistItem("regressions", "pass", "no verified fix is undone")


def _unproved(
    places: Places, undone: list[regressions.Undone], repo: Repo, staged: Versions | None
) -> list[regressions.Undone]:
    """A fix whose lines have changed still holds if its check passes on the present files."""
    from supervisor.memory.proofs import Proofs

    on_disk = dict(repo.uncommitted()) if staged is not None else {}

    def was_checked(path: str) -> bool:
        """Checks run on the working tree, which may differ from what is staged."""
        return staged is None or on_disk.get(path) == staged.get(path)

    with closing(Journal(places, read_only=True)) as journal:
        proofs = Proofs(journal, places.root)
        return [found for found in undone if not (was_checked(found.path) and proofs.holds(found.pattern, found.fix))]


def _scope(files: Versions, globs: Sequence[str]) -> ChecklistItem:
    if not globs:
        return ChecklistItem("scope", "unknown", "no scope is set: pass --scope GLOB")
    patterns = [form for glob in globs for form in (glob, glob.replace("**/", ""))]
    outside = [p for p in files if not within(p, tuple(globs)) and not any(fnmatchcase(p, g) for g in patterns)]
    if outside:
        return ChecklistItem("scope", "fail", f"outside the scope: {_list(list(map(show_path, outside)))}")
    return ChecklistItem("scope", "pass", f"{count(len(files), 'file')}, all inside")


def _convention(places: Places, config: Config, repo: Repo, committed: bool) -> commit_message.Convention | None:
    settings = {}
    for name in commit_convention.SETTINGS:
        with suppress(OSError):
            if (path := Path(places.root, name)).is_file():
                settings[name] = path.read_text(errors="replace")
    rows = []
    if commit := repo.head().commit:
        latest = f"-{commit_convention.HISTORY}"
        log = repo.git.run(
            "log", latest, "--no-merges", "--no-show-signature", "--format=%H%x00%an%x00%s", commit, "--"
        )
        rows = [row.split("\0", 2) for row in log.decode(errors="replace").split("\n") if row.count("\0") >= 2]
    # A commit is no example for itself, and a bot has habits of its own.
    subjects = [s for name, author, s in rows if not (committed and name == commit) and not author.endswith("[bot]")]
    return commit_convention.convention(settings, subjects, config.commit.conventional)


def _message(message: str | None, convention: commit_message.Convention | None) -> ChecklistItem:
    if message is None:
        return ChecklistItem("commit-message", "unknown", "there is no message yet", "pre-commit")
    problem, subject = commit_message.problems(message, convention), one_line(mask(message.partition("\n")[0]), 80)
    return ChecklistItem("commit-message", "fail" if problem else "pass", problem or subject, "pre-commit")


def _attribution(message: str | None, line: str | None) -> ChecklistItem:
    if not line or message is None:
        why = "there is no message yet" if line else "off: commit.attribution is not set"
        return ChecklistItem("attribution", "unknown", why, "pre-commit")
    if commit_message.is_fixup(message):
        return ChecklistItem("attribution", "unknown", "the commit that this one amends must have it", "pre-commit")
    found = line in message
    return ChecklistItem(
        "attribution", "pass" if found else "fail", f"{'has' if found else 'lacks'}: {one_line(line)}", "pre-commit"
    )


def _clean_tree(uncommitted: list[str], staged: bool) -> ChecklistItem:
    if staged:
        return ChecklistItem("clean-tree", "unknown", "known only after the commit", "post-commit")
    detail = f"uncommitted: {_list(list(map(show_path, uncommitted)))}" if uncommitted else "nothing is uncommitted"
    return ChecklistItem("clean-tree", "fail" if uncommitted else "pass", detail, "post-commit")


def _list(entries: list[str]) -> str:
    return "; ".join(entries[:5]) + (f"; and {len(entries) - 5} more" if len(entries) > 5 else "")
