"""What the command line and the pane both say about a search."""

import os

from supervisor.bisect.case import Case
from supervisor.bisect.isolation import Isolation, network_note
from supervisor.bisect.narrowing import narrowed
from supervisor.bisect.reports import MOST_RUNS, MOST_SECONDS, Conclusion, FirstFailing, Place
from supervisor.rules.queries import short_name
from supervisor.text import count, duration, one_line, show_path

MOST_TOLD = 10


def failing(case: Case, conclusion: Conclusion | None = None) -> str:
    first, *others = (conclusion and conclusion.failures) or case.failures
    more = len(others)
    return one_line(short_name(first), 150) + (f" and {more} more" if more else "")


def commands(case: Case) -> list[tuple[str, str]]:
    """What it will run, each with its purpose. Spelled out, so that no control character can hide a part."""
    whole, quick = case.command, narrowed(case.command, case.failures, case.root)
    folder = os.path.relpath(whole.folder, case.root)
    where = "the project" if folder == "." else whole.folder if folder.startswith("..") else f"{folder}/"
    found = [(f"In a scratch copy of {show_path(where)}, it runs:", show_path(whole.line))]
    return found + ([("And, for the failing tests alone:", show_path(quick.line))] if quick != whole else [])


def warning(isolation: Isolation) -> str:
    return (
        f"Up to {MOST_RUNS} runs or {duration(MOST_SECONDS)}, on half-reverted code, with your .env. "
        f"Databases, containers and files outside this folder are real. {network_note(isolation)}"
    )


def began(step: FirstFailing) -> str:
    files = ", ".join(map(show_path, step.paths)) if len(step.paths) <= 3 else count(len(step.paths), "file")
    return f"It began with {step.id} ({files})" + (f": {step.words}" if step.words else "")


def place(hunk: Place) -> str:
    return f"{show_path(hunk.path)}:{hunk.line}"


def for_the_agent(case: Case, conclusion: Conclusion) -> str:
    """Empty when there is nothing to tell."""
    subject = failing(case, conclusion)
    if conclusion.hunks:
        more = " and others" if conclusion.hunks[MOST_TOLD:] else ""
        places = ", ".join(map(place, conclusion.hunks[:MOST_TOLD])) + more
        return f"{subject} passes when only the change at {places} is reverted. Look there, and keep the rest."
    if conclusion.step:
        paths = ", ".join(map(show_path, conclusion.step.paths[:MOST_TOLD]))
        return f"{subject} began to fail with an edit to {paths}. Look there first."
    return f"{subject} both passes and fails on the same files." if conclusion.result == "flaky" else ""
