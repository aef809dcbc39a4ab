"""The jobs and workflows in what `gh` prints, in each of its layouts."""

from collections.abc import Iterator
from typing import Any, Literal

from msgspec import Struct

from supervisor.checks.json_output import documents, text_of
from supervisor.lazy_regex import pattern

MAX_DEPTH = 4

Result = Literal["pass", "fail", "pending", "skip"]
_RESULTS: dict[str, Result] = {
    **dict.fromkeys(("pass", "success", "✓"), "pass"),
    **dict.fromkeys(("fail", "failure", "error", "timed_out", "startup_failure", "x"), "fail"),
    **dict.fromkeys(("", "pending", "queued", "in_progress", "waiting", "requested", "expected", "*"), "pending"),
}
_CHECK_ROW = pattern(r"^([^\t\n]+)\t(pass|fail|pending|skipping)\t")
_TERMINAL_ROW = pattern(r"^([✓X*-])  (?:[^/\n]+?(?<! )/)?(\S.*?)(?: \((?:push|pull_request\w*)\))?  .*https?://")
_JOB = pattern(r"^([✓X*-]) (\S.*?)(?: in -?[\dhms.]+)? \(ID \d+\)$")
_RUN = pattern(r"^([✓X*-]) \S+ (\S.*?)(?: \S*#\d+)? · \d+")
_RUN_ENDED = pattern(r"^(?:[✓X-] )?Run (.*) \(\d+\) (?:has already )?completed with '(\w+)'")
_RUN_ROW = pattern(r"^(completed|in_progress|queued|waiting|requested|pending)\t(\w*)\t([^\t]*)\t([^\t]*)\t([^\t]*)\t")
_LOG_ROW = pattern(r"^([^\t\n]+)\t[^\t\n]*\t\ufeff?(?:\d{4}-\d\d-\d\dT[\d:.]+Z ?)?(.*)")
_WORDS = "success|failure|timed_out|pending|queued|in_progress|skipped|cancelled|pass|fail"
_CHOSEN = pattern(rf"(?i)^ *(\S.*?)(?::? (?:completed[ /])?|\t(?:completed\t)?)({_WORDS}|(?<=: )) *$|^ *(\S.*):$")
_BARE = pattern(rf'(?i)^"?(?:completed[ /\t])?({_WORDS})"?$')


class Job(Struct, frozen=True):
    name: str  # empty where the output gives only a run's result
    result: Result
    log: str = ""

    @property
    def is_run(self) -> bool:
        return not self.name or self.name.endswith(" workflow")


def workflow(name: str) -> str:
    """A whole run, where its jobs are not shown."""
    return f"{name} workflow" if name else ""


def of_checks(text: str) -> list[Job]:
    """`--watch` prints the table again and again."""
    text = text.rpartition("Refreshing checks status")[2]
    rows = _CHECK_ROW.findall(text) or [(name, mark) for mark, name in _TERMINAL_ROW.findall(text)]
    jobs: dict[str, Job] = {}
    for name, word in rows:
        # One name can run for several events. A later table replaces only what was pending.
        if name not in jobs or jobs[name].result in ("pending", "skip") or word in ("fail", "X"):
            jobs[name] = Job(name, _result(word))
    return list(jobs.values())


def of_run(text: str) -> list[Job]:
    jobs = list({name: Job(name, _result(mark)) for mark, name in _JOB.findall(text)}.values())
    runs = [(name, mark) for mark, name in _RUN.findall(text)] + _RUN_ENDED.findall(text)
    whole = [Job(workflow(name), _result(word)) for name, word in runs[-1:]]
    return _with_run(jobs, whole)


def of_list(text: str) -> list[Job]:
    rows = _RUN_ROW.findall(text)
    return _newest([(title + branch, name, conclusion) for _, conclusion, title, name, branch in rows])


def of_log(text: str, *, only_failed: bool) -> list[Job]:
    lines: dict[str, list[str]] = {}
    for name, line in _LOG_ROW.findall(text):
        lines.setdefault(name, []).append(line)
    jobs = [Job(name, "fail", "\n".join(log)) for name, log in lines.items()]
    return [job for job in jobs if only_failed or "##[error]" in job.log]


def of_json(output: str, *, runs: bool) -> list[Job]:
    """With `runs`, the entries are runs, the newest first."""
    found = [entry for document in documents(output) for entry in _with_results(document, 0)]
    if runs:
        commits = [text_of(run, "headSha", "displayTitle") + text_of(run, "headBranch") for run in found]
        named = [(text_of(run, "workflowName", "name"), _word(run)) for run in found]
        return _newest([(commit, *run) for commit, run in zip(commits, named, strict=True)])
    return [job for entry in found for job in _jobs_in(entry)]


def of_chosen_fields(text: str, *, named: bool) -> list[Job]:
    """What `--jq` makes of a name and a result, or of a result alone."""
    if not named:
        return [Job("", _result(word)) for word in _BARE.findall(text)[:1]]
    return [Job(name or waiting, _result(word)) for name, word, waiting in _CHOSEN.findall(text)]


def _result(word: str) -> Result:
    """What was cancelled, skipped or waits for approval says nothing about the code."""
    return _RESULTS.get(word.lower(), "skip")


def _word(entry: dict[str, Any]) -> str:
    status = text_of(entry, "status").lower()
    word = text_of(entry, "bucket", "conclusion", "state")
    return word or ("unknown" if status == "completed" else status)


def _with_results(node: Any, depth: int) -> Iterator[dict[str, Any]]:
    if isinstance(node, dict):
        has_state = "state" in node and ("name" in node or "context" in node) and "statusCheckRollup" not in node
        if has_state or "conclusion" in node or "bucket" in node or "jobs" in node:
            yield node
            return
        node = list(node.values())
    for child in node if isinstance(node, list) and depth < MAX_DEPTH else ():
        yield from _with_results(child, depth + 1)


def _jobs_in(entry: dict[str, Any]) -> list[Job]:
    if "jobs" not in entry:
        name = text_of(entry, "name", "context")
        return [Job(name, _result(_word(entry)))] if name or _word(entry) else []
    jobs = [Job(text_of(job, "name"), _result(_word(job))) for job in _with_results(entry["jobs"], MAX_DEPTH - 1)]
    whole = Job(workflow(text_of(entry, "workflowName", "name")), _result(_word(entry)))
    return _with_run(jobs, [whole] if "conclusion" in entry else [])


def _with_run(jobs: list[Job], whole: list[Job]) -> list[Job]:
    """A failed job is not reported a second time as its workflow."""
    return jobs if any(job.result == "fail" for job in jobs) else jobs + whole


def _newest(runs: list[tuple[str, str, str]]) -> list[Job]:
    """Each workflow's latest run for the latest commit. The rest is history."""
    runs = [run for run in runs if _result(run[2]) != "skip"]
    jobs: dict[str, Job] = {}
    for commit, name, word in runs:
        if commit == runs[0][0]:
            jobs.setdefault(name, Job(workflow(name), _result(word)))
    return list(jobs.values())
