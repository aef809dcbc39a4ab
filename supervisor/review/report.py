"""Judges a finished log with the same rules as the live view. It needs no repository and writes nothing."""

from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec

from supervisor import agents
from supervisor.agents.companions import Companions
from supervisor.agents.source import Log
from supervisor.config import Config, load_config
from supervisor.errors import BadInput, SupervisorError
from supervisor.events import AnyEvent, Configured
from supervisor.ingest.enrich import Enricher
from supervisor.ingest.interleave import read_to_end
from supervisor.places import Places
from supervisor.review.outline import Work
from supervisor.review.records import alert_record, decision_record, notice_record
from supervisor.review.report_model import Review, Totals
from supervisor.review.reviewer import Reviewer
from supervisor.rules.reducer import apply
from supervisor.rules.state import State
from supervisor.text import one_line, show_path

Progress = Callable[[float], None]  # from 0 to 1


def config_here() -> Config:
    """Of the tree around the current folder, or else the user's."""
    try:
        root = Path(Places().root)
    except SupervisorError:
        root = None
    return load_config(root)


def sessions_in(path: Path) -> list[Log]:
    """A folder's or a store's logs, less those of sub-agents, which are read with their parents."""
    logs = agents.logs_in(path)
    if not logs:
        raise BadInput(f"{show_path(str(path))} holds no agent log", "`supervisor doctor` says where logs are")
    return [log for log in logs if not log.subagent] or logs


def log_events(
    log: Log, config: Config, *, priced: bool, progress: Progress | None = None, companions: Companions | None = None
) -> Iterator[AnyEvent]:
    """A log with its sub-agents', ready for the rules. Repeated records count once."""
    enricher, seen = Enricher("", config, priced=priced), set[int]()
    sources = [agents.open_log(one) for one in (log, *(companions or Companions()).of(log))]
    size = sum(source.behind for source in sources)
    yield Configured(key="config", config=config)
    for batch in read_to_end(sources):
        fresh = []
        for event in batch:
            if (key := hash(event.key)) not in seen:
                seen.add(key)
                fresh.append(event)
        yield from enricher.take(fresh)
        if progress and size:
            progress(max(1 - sum(source.behind for source in sources) / size, 0))
    if not seen:
        raise BadInput(f"{show_path(str(log.path))} holds no records", "name an agent's session log")


def report(log: Log, config: Config, progress: Progress | None = None, companions: Companions | None = None) -> Review:
    state, reviewer = State(unattended=True), Reviewer(str(log.path))
    for event in log_events(log, config, priced=True, progress=progress, companions=companions):
        reviewer.see(state, event, apply(state, event))
    return reviewer.review(state)


def review_record(review: Review) -> dict[str, object]:
    totals = Totals().add(review)
    rate = round(totals.first_attempt / totals.judged, 4) if totals.judged else None
    tasks = zip(review.tasks, review.work, strict=True)
    return {
        "log": review.log,
        "agent": review.agent,
        "session_id": review.session,
        "tool_calls": review.calls,
        "unread_records": review.unread,
        "checks": review.checks,
        "alerts": [alert_record(alarm.alert) for alarm in review.alarms],
        "notices": [notice_record(notice) for _, notice in review.notices],
        "pass_at_1": {"passed": totals.first_attempt, "tasks": totals.judged, "rate": rate},
        "tasks": [msgspec.to_builtins(task) | _work_record(work) for task, work in tasks],
        "decisions": [decision_record(decision) for _, decision in review.decisions],
        "stuck": msgspec.to_builtins(totals.stuck),
    }


def _work_record(work: Work) -> dict[str, object]:
    return {
        "title": one_line(work.title, 200),
        "files": [file.path for file in work.kept],
        "commits": [{"hash": commit.hash or None, "subject": commit.subject} for commit in work.commits],
    }
