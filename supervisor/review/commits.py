"""The commits that a call made, by what git printed."""

import re

from supervisor.events import CallFinished, Effect
from supervisor.review.outline import Commit
from supervisor.rules.activity import commit_subjects
from supervisor.text import one_line

_MADE = re.compile(r"^\[[^\]\n]{1,300} ([0-9a-f]{7,40})\] (.*)", re.MULTILINE)
_NOTHING = ("nothing to commit", "no changes added to commit", "nothing added to commit", "fatal: ")


def add_commits(commits: list[Commit], call: CallFinished) -> None:
    """An amended commit takes the place of the last one."""
    effects = [deed for deed in call.deeds if isinstance(deed, Effect) and deed.kind == "commit"]
    made = [Commit(hash[:7], one_line(subject, 200), call.key) for hash, subject in _MADE.findall(call.output)]
    if not made and not any(words in call.output for words in _NOTHING):
        # With `--quiet`, or its output cut, only the command tells.
        made = [Commit("", one_line(subject, 200), call.key) for subject in commit_subjects(call)]
    if made and commits and "--amend" in effects[0].command:
        commits.pop()
    commits += made
