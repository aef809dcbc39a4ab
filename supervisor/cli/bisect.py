"""`supervisor bisect`: show the command, ask, search, and say what can be done next."""

import argparse
import contextlib
import shlex
import sys

from supervisor.bisect import wording
from supervisor.bisect.case import Case
from supervisor.bisect.isolation import find_isolation
from supervisor.bisect.job import Job
from supervisor.bisect.reports import Conclusion, FirstFailing, Progress
from supervisor.bisect.search import without_running
from supervisor.cli.output import confirm, say, say_json
from supervisor.errors import DONE
from supervisor.places import Places
from supervisor.service.connect import connect


def bisect_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-y", "--yes", action="store_true", help="run the failing check without asking")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def bisect(arguments: argparse.Namespace) -> int:
    with connect(Places()) as client:  # and no longer, or a hook would wait for the tree's lock
        case, is_asked = client.bisect_case(), bool(client.status()["proposal"])
    with contextlib.redirect_stdout(sys.stderr if arguments.json else sys.stdout):
        say(f"✗ {wording.failing(case)}")
        conclusion = without_running(case) or _search(case, arguments.yes)
    if arguments.json:
        hunks = [{"id": hunk.id, "path": hunk.path, "line": hunk.line} for hunk in conclusion.hunks]
        step = conclusion.step.id if conclusion.step else None
        say_json({"result": conclusion.result, "step": step, "hunks": hunks, "runs": conclusion.runs})
    else:
        _show(conclusion)
        _offer(case, conclusion, is_asked)
    return DONE


def _search(case: Case, yes: bool) -> Conclusion:
    isolation = find_isolation()
    for purpose, line in wording.commands(case):
        say(f"{purpose}\n  $ {line}")
    say(wording.warning(isolation))
    sys.stdout.flush()
    confirm("Run it?", yes)
    shown: FirstFailing | None = None

    def on_progress(progress: Progress) -> None:
        nonlocal shown
        if progress.step and not shown:
            shown = progress.step
            say(wording.began(shown))
        else:
            say(f"{progress.runs or '':>4} {progress.doing}")
        sys.stdout.flush()

    return Job(case, isolation).wait(on_progress)


def _show(conclusion: Conclusion) -> None:
    say(f"\n{conclusion.why}" if conclusion.runs else conclusion.why)
    if conclusion.output:
        say("\n".join(f"  {line}" for line in conclusion.output.split("\n")[-12:]))
    if conclusion.step and not conclusion.hunks:
        say(wording.began(conclusion.step))
    if conclusion.suspects:
        say("The best so far, not confirmed:")
    for hunk in conclusion.hunks or conclusion.suspects:
        say("\n    ".join([f"  {hunk.id}  {wording.place(hunk)}", *hunk.changes]))


def _offer(case: Case, conclusion: Conclusion, is_asked: bool) -> None:
    if conclusion.hunks:
        say(f"To revert: supervisor revert {' '.join(hunk.id for hunk in conclusion.hunks)}")
    if line := wording.for_the_agent(case, conclusion):
        say(f"To tell the agent: {f'supervisor decide tell {shlex.quote(line)}' if is_asked else line}")
