"""`supervisor report`."""

import argparse
import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from supervisor.cli.light_msgspec import import_msgspec_lightly
from supervisor.cli.output import complain, say, say_json, say_styled
from supervisor.errors import BAD_INPUT, DONE, SupervisorError
from supervisor.text import one_line, show_path

if TYPE_CHECKING:
    from supervisor.review.report_model import Review, Totals
    from supervisor.review.subjects import Subject, Subjects


def report_arguments(parser: argparse.ArgumentParser) -> None:
    words = "a log, a folder of logs, or the start of a session's id; default: the latest session here"
    parser.add_argument("logs", nargs="*", metavar="LOG|SESSION", help=words)
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--format", choices=("text", "json", "markdown"), default="text", help="markdown is to share")
    form.add_argument("--json", action="store_const", const="json", dest="format", help="a line of JSON for each log")


def report(arguments: argparse.Namespace) -> int:
    # Little that is imported or read holds a cycle, so looking for one after every few objects is wasted time.
    gc.set_threshold(200_000, 50, 100)
    import_msgspec_lightly()
    from supervisor.review.report import config_here
    from supervisor.review.report_model import Totals
    from supervisor.review.subjects import Subjects

    subjects, status, totals = Subjects(config_here()), DONE, Totals()
    wanted = [pair for name in arguments.logs for pair in _expanded(subjects, name)]
    if not arguments.logs:
        latest = subjects.latest()
        wanted = [(latest.name, latest)]
    for number, (name, subject) in enumerate(wanted):
        try:
            if isinstance(subject, SupervisorError):
                raise subject
            with _progress_bar(name, number, len(wanted)) as progress:
                review = subjects.review(subject, progress, for_tools=arguments.format == "json")
        except SupervisorError as error:
            sys.stdout.flush()
            complain(error)
            status = BAD_INPUT
            if arguments.format == "json":
                say_json({"log": name, "error": str(error), "checks": [], "alerts": []})
        else:
            _show(review, arguments.format, first=not totals.logs)
            totals.add(review)
    if totals.logs > 1:
        _show_totals(totals, arguments.format)
    for problem in subjects.problems:
        complain(f"decisions and rollbacks are left out: {problem}")
    return status


def _expanded(subjects: "Subjects", name: str) -> "list[tuple[str, Subject | SupervisorError]]":
    try:
        return [(subject.name, subject) for subject in subjects.named(name)]
    except SupervisorError as error:
        return [(name, error)]


def _show(review: "Review", form: str, first: bool) -> None:
    if form == "json":
        from supervisor.review.report import review_record

        say_json(review_record(review))
        return
    from supervisor.review.report_markdown import as_markdown
    from supervisor.review.report_text import as_text

    if not first:
        say()
    if form == "markdown":
        say("\n".join(as_markdown(review)))
    else:
        say_styled(as_text(review))


def _show_totals(totals: "Totals", form: str) -> None:
    if form == "json" and not sys.stderr.isatty():
        return
    from supervisor.review.report_markdown import totals_as_markdown
    from supervisor.review.report_text import totals_as_text

    if form == "markdown":
        say("\n".join(["", *totals_as_markdown(totals)]))
    elif form == "text":
        say_styled([("", ""), *totals_as_text(totals)])
    else:
        # Standard output keeps to one line for each log.
        print("\n".join(line for line, _ in totals_as_text(totals)), file=sys.stderr)


@contextmanager
def _progress_bar(name: str, done: int, total: int) -> Iterator[Callable[[float], None] | None]:
    """It is gone again before anything else is printed."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    columns = BarColumn(24), TaskProgressColumn(), TextColumn("{task.description}", markup=False)
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False, redirect_stderr=False) as bar:
        words = (f"{done + 1} of {total}  " if total > 1 else "") + one_line(show_path(Path(name).name), 32)
        task = bar.add_task(words, total=total, completed=done)
        yield lambda share: bar.update(task, completed=done + share)
