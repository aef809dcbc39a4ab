"""A CI run that the agent reads through `gh` is a check, and each failed job a failure.

It ran on pushed files, not on the working tree. So its kind is `run`, which is no gate, and its scope is one that no
local check has: neither can clear the other's failures.
"""

from supervisor.checks import ci_jobs
from supervisor.checks.arguments import after_options, has
from supervisor.checks.chain import Chain
from supervisor.checks.ci_jobs import Job
from supervisor.checks.folder import Folder
from supervisor.checks.programs import Program
from supervisor.checks.readers import READERS, read
from supervisor.checks.readers.reading import MAX_FAILURES, MAX_NAMES, shortened, unnamed_failure
from supervisor.checks.tools import asks_for_help
from supervisor.events import Check, Failure, Scope
from supervisor.lazy_regex import pattern
from supervisor.text import count, one_line

TOOL = "gh"
MAX_LOGS = 10
_EVERY_JOB = Scope(names=("hosted CI",))
# These jobs guard or tidy the pull request. No change to the code is an attempt at them.
_CHORE = pattern(
    r"(?i)\b(?:auto.?merge|merge.?(?:gate|queue)|label(?:s|l?er)?|release.?draft(?:er)?|cla|dco|stale|approvals?"
    r"|(?:pr|pull.request).title)\b"
)
_FILTERS = ("--jq", "-q", "--template", "-t")


def view_of(program: Program) -> str:
    """Which of gh's views of CI it asks for, if any."""
    if program.name != "gh" or asks_for_help(program.args):
        return ""
    view = " ".join(after_options(program.args, ("-R", "--repo"))[:2])
    if view == "pr view":
        return view if any("statusCheckRollup" in arg for arg in program.args) else ""
    if view in ("run list", "run ls"):
        # A search for failed runs finds old ones.
        return "" if has(program.args, ("--status", "-s", "--created")) else "run list"
    return view if view in ("pr checks", "run view", "run watch") else ""


def ci_check(chain: Chain, places: list[int], output: str) -> Check | None:
    """One check for all the calls of gh in a command. None while nothing has failed and a job is still running."""
    jobs: dict[str, Job] = {}
    for at in places:
        for job in _jobs(chain.programs[at], chain.text, output):
            if _CHORE.search(job.name):
                continue
            known = jobs.get(job.name)
            if not known or known.result != "fail" or job.log:
                jobs[job.name] = job
    program = chain.programs[places[0]]
    failed, passed = ([job for job in jobs.values() if job.result == result] for result in ("fail", "pass"))
    names = tuple(_id(job) for job in passed if job.name)[:MAX_NAMES]
    if failed:
        failed = [job for job in failed if not job.is_run] or failed
        named = [job for job in failed if job.name][:MAX_FAILURES]
        failures = tuple(_failure(job, program.folder, read_log=n < MAX_LOGS) for n, job in enumerate(named))
        summary = f"CI: {count(len(failed), 'job')} failed"
        failures = failures or (unnamed_failure(program.text),)
        return Check("run", "fail", TOOL, program.text, failures, _EVERY_JOB, False, names, summary=summary)
    if not passed or any(job.result == "pending" for job in jobs.values()):
        return None
    # Only a pull request's whole list shows every job. Any other pass speaks for the jobs that it names.
    whole = any(_lists_every_job(chain, at) for at in places)
    scope = _EVERY_JOB if whole else Scope(names=names or (program.text,))
    summary = f"CI: {count(len(passed), 'job')} passed"
    return Check("run", "pass", TOOL, program.text, (), scope, whole, names, summary=summary)


def _jobs(program: Program, text: str, output: str) -> list[Job]:
    view, args = view_of(program), program.args
    if has(args, ("--json",)):
        one_run = view == "run view" and not any("jobs" in arg for arg in args)
        jobs = ci_jobs.of_json(output, runs=view == "run list" or one_run)
        if jobs or not has(args, _FILTERS):
            return jobs
        named = view != "run list" and not one_run and any(".name" in arg for arg in args)
        return ci_jobs.of_chosen_fields(text, named=named)
    if has(args, ("--log", "--log-failed")):
        return ci_jobs.of_log(text, only_failed="--log-failed" in args)
    if view == "pr checks":
        return ci_jobs.of_checks(text)
    return ci_jobs.of_list(text) if view == "run list" else ci_jobs.of_run(text)


def _lists_every_job(chain: Chain, at: int) -> bool:
    program = chain.programs[at]
    narrowed = has(program.args, (*_FILTERS, "--required"))
    return view_of(program) in ("pr checks", "pr view") and not narrowed and chain.shows_all(at)


def _id(job: Job) -> str:
    return shortened(f"CI: {job.name}")


def _failure(job: Job, folder: Folder, *, read_log: bool) -> Failure:
    """Where the log names what failed, a job that fails for another reason is another failure."""
    log = job.log if read_log else ""
    readings = read(log.replace("##[error]", ""), folder, READERS)
    inner = [failure for reading in readings for failure in reading.failures.values()]
    if first := min(inner, key=lambda failure: failure.id, default=None):
        return Failure(_id(job), first.id, one_line(f"{first.id}: {first.message}"))
    said = log.partition("##[error]")[2].partition("\n")[0]
    return Failure(_id(job), "", one_line(said) or "the job failed")
