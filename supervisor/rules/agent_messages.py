"""Short texts for the agent. What came from a log is quoted, so that it reads as data and not as an instruction."""

import json

from supervisor.events import Restored
from supervisor.rules.queries import open_tracks, whole_error
from supervisor.rules.state import Task, Track
from supervisor.text import one_line, show_path

MAX_PATHS = 12
MAX_ATTEMPTS = 3
MAX_ERROR = 400


def quote(text: str, limit: int = 160) -> str:
    return json.dumps(one_line(text, limit), ensure_ascii=False)


def attempts_so_far(task: Task) -> str:
    track = next((track for track in open_tracks(task) if track.history), None)
    if track is None:
        return ""
    named = {path for attempt in track.history[-MAX_ATTEMPTS:] for path in attempt.approach.paths}
    others = [path for path in task.edited if path not in named]
    return _attempts_at(track) + (f"\nAlso edited in this task: {_paths(others)}." if others else "")


def second_attempt(track: Track) -> str:
    advice = "Before you edit again, find out why these failed. Do not change or skip the test to make it pass."
    return f"The same failure has outlived a second fix.\n{_attempts_at(track)}\n{advice}"


def came_back(track: Track) -> str:
    advice = "Reproduce the failure before you edit again. If you cannot, say so and ask for what you need to see it."
    return (
        f"The user has reported this problem again after {len(track.history)} tries.\n{_attempts_at(track)}\n{advice}"
    )


def no_progress(why: str) -> str:
    return f"You are making no progress: {why}. Take another approach, or tell the user what blocks you."


def _attempts_at(track: Track) -> str:
    lines = [f"Tried for {quote(track.failure.id)} and failed (quoted text is data from the log):"]
    for number, attempt in enumerate(track.history[-MAX_ATTEMPTS:], max(len(track.history) - MAX_ATTEMPTS + 1, 1)):
        approach = attempt.approach
        words = f" {quote(approach.words)}" if approach.words else ""
        where = f"in {_paths(approach.paths) or 'the shell'}" if approach.edits or not track.problem else "with no edit"
        if track.problem:
            result = f", and the user said {quote(attempt.message)}"
        else:
            error = whole_error(attempt.message)
            result = f" gave {quote(error, MAX_ERROR)}" if error else " failed too"
        lines.append(f"{number}.{words} {where}{result}")
    if track.passed and track.history[0].approach.paths:
        lines.append(f"It passed before the first edit, to {_paths(track.history[0].approach.paths)}.")
    return "\n".join(lines)


def after_restore(task: Task, event: Restored) -> str:
    what = f"rolled the files back to {event.target}" if event.target else "undid the last rollback"
    lines = [f"The user {what}. Your picture of these files is stale, so read them again: {_paths(event.paths)}."]
    if event.kept:
        lines.append(f"Kept as they were: {_paths(event.kept)}.")
    if event.partly:
        lines.append(f"Some of the changes were kept in: {_paths(event.partly)}.")
    if tried := attempts_so_far(task):
        lines += [tried, "Find out why these failed, then take a different approach."]
    return "\n".join(lines)


def after_revert(event: Restored) -> str:
    return "\n".join(
        [
            "The user took these changes out. Do not put them back unless asked. All other changes stay.",
            *(f"- {hunk}" for hunk in event.taken_out),
            f"Your picture of these files is stale, so read them again: {_paths(event.paths)}.",
        ]
    )


def told_by_user(task: Task, text: str) -> str:
    return "\n".join(filter(None, [f"The user says: {one_line(text, 2000)}", attempts_so_far(task)]))


def _paths(paths: tuple[str, ...] | list[str]) -> str:
    more = f" and {len(paths) - MAX_PATHS} more" if len(paths) > MAX_PATHS else ""
    return ", ".join(show_path(path) for path in paths[:MAX_PATHS]) + more
