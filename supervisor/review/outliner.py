"""Gathers one task's part of the outline: its prompts, commits and changed tests."""

from collections.abc import Iterable
from typing import Literal

from msgspec.structs import replace

from supervisor.events import (
    AnyEvent,
    CallFinished,
    Effect,
    Finding,
    Inspected,
    Prompted,
    Restored,
    Said,
)
from supervisor.paths import bears_on_checks
from supervisor.review.commits import add_commits
from supervisor.review.outline import ChangedTest, FileWork, Work
from supervisor.review.titles import title_of
from supervisor.rules.queries import short_name
from supervisor.rules.state import Task, Verdict
from supervisor.text import head, head_and_tail

MOST_FOLLOW_UPS = 50
_WRITES = ("write", "add-dependency")


def writes_of(call: CallFinished) -> list[Effect]:
    """Less those that only put files back to a commit: that is no work to review."""
    return call.effects(_WRITES)


class Outliner:
    """Of one task. `offer` is what the agent said last before it."""

    def __init__(self, task: Task, event: AnyEvent, offer: str) -> None:
        self.work, self._prompt = Work(event.key, event.at), task.prompt
        self._offer, self._reply = head_and_tail(offer, 8000) if len(task.prompt) < 100 else "", ""
        self._checks: set[str] = set()
        self._removed: dict[str, tuple[Finding, str]] = {}  # by name, with the key of its call
        self._written: set[str] = set()
        self._bent: dict[str, ChangedTest] = {}

    def on_prompt(self, event: Prompted) -> None:
        if event.key != self.work.key and len(self.work.follow_ups) < MOST_FOLLOW_UPS:
            self.work.follow_ups.append((head(event.text, 400), event.key))

    def on_said(self, event: Said) -> None:
        if self._offer and not self._reply:
            self._reply = head(event.text, 600)

    def on_verdict(self, task: Task, verdict: Verdict) -> None:
        self._checks.add(verdict.check.kind)
        self.work.check_key = verdict.key
        self.work.edited_last &= verdict.check.outcome not in ("pass", "fail")
        for name, paths in _bent_in(task).items() if verdict.bent else ():
            self._bent.setdefault(name, ChangedTest("bent", name, paths, False, verdict.key))

    def on_write(self, paths: list[str], findings: Iterable[Finding], key: str) -> None:
        """A test that is written again under its name has moved, or is back."""
        self.work.edited_last |= any(map(bears_on_checks, paths))
        self.work.edit_key = self.work.edit_key or key
        for finding in findings:
            if finding.rule == "test-written":
                self._removed.pop(finding.subject, None)
                self._written.add(finding.subject)
            elif finding.rule == "test-removed" and finding.certain and self._was_there(finding):
                self._removed.setdefault(finding.subject, (finding, key))

    def _was_there(self, removal: Finding) -> bool:
        """Deleting a test that the task itself wrote or moved takes nothing from the suite."""
        return removal.subject not in self._written or removal.detail.startswith("skipped")

    def on_inspected(self, event: Inspected) -> None:
        """The tree knows better than the log."""
        found = {f.subject: f for f in event.findings if f.rule == "test-removed" and f.certain}
        keys = {name: key for name, (_, key) in self._removed.items()}
        self._removed = {name: (finding, keys.get(name, self.work.key)) for name, finding in found.items()}

    def on_commit(self, call: CallFinished) -> None:
        add_commits(self.work.commits, call)

    def on_restore(self, event: Restored) -> None:
        if event.target:
            back = set(event.paths)
            self._bent = {name: test for name, test in self._bent.items() if not test.paths or set(test.paths) - back}
            self._removed = {name: pair for name, pair in self._removed.items() if pair[0].path not in event.paths}

    def close(self, task: Task) -> None:
        """Takes what it needs from the task, which the rules have let go."""
        work = self.work
        failing = {finding.subject for finding in task.removed.values()}
        removed = {finding.subject: (finding, work.key) for finding in task.removed.values()} | self._removed
        still = _bent_in(task)
        work.tests = [replace(test, failing=name in still) for name, test in self._bent.items()]
        for name, (finding, key) in removed.items():
            how: Literal["skipped", "deleted"] = "skipped" if finding.detail.startswith("skipped") else "deleted"
            work.tests.append(ChangedTest(how, name, (finding.path,) if finding.path else (), name in failing, key))

    def finish(self, files: list[FileWork], unnamed: bool) -> Work:
        work = self.work
        work.files, work.unnamed = files, unnamed
        offer = self._offer if work.changed or work.commits else ""
        names = [*(file.path for file in files), *self._checks]
        subjects = [commit.subject for commit in work.commits]
        work.title, work.title_from = title_of(self._prompt, offer, self._reply, subjects, names)
        return work


def _bent_in(task: Task) -> dict[str, tuple[str, ...]]:
    return {short_name(track.failure): track.bent for track in task.tracks.values() if track.bent is not None}
