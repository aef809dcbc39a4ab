"""Judges a finished log with the same rules as the live view. It needs no repository and writes nothing."""

from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec

from supervisor import agents
from supervisor.agents.source import Log
from supervisor.config import Config, load_config
from supervisor.errors import BadInput, SupervisorError
from supervisor.events import AnyEvent, CallFinished, CallStarted, Configured, Prompted, SessionStarted, Unread, Used
from supervisor.ingest.enrich import Enricher
from supervisor.ingest.interleave import read_to_end
from supervisor.places import Places
from supervisor.review.records import alert_record, notice_record, verdict_record
from supervisor.review.report_model import Alarm, Review, TaskReview, Totals
from supervisor.review.report_tally import Meter, Tally
from supervisor.rules.queries import task_of
from supervisor.rules.reducer import apply
from supervisor.rules.state import Alert, Attempt, Notice, State, Task, Verdict
from supervisor.text import show_path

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


def log_events(log: Log, config: Config, *, priced: bool, progress: Progress | None = None) -> Iterator[AnyEvent]:
    """A log with its sub-agents', ready for the rules. Repeated records count once."""
    enricher, seen = Enricher("", config, priced=priced), set[int]()
    sources = [agents.open_log(one) for one in (log, *agents.companions(log))]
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


def report(log: Log, config: Config, progress: Progress | None = None) -> Review:
    state, meter, review = State(unattended=True), Meter(), Review(str(log.path))
    tallies: dict[int, Tally] = {}
    reviews: dict[int, TaskReview] = {}

    def tally_of(event: AnyEvent) -> Tally:
        task = task_of(state, event.session)
        if task.id not in tallies:
            # The rules have let these go, so nothing more can happen in them.
            for ended in [number for number in tallies if number not in state.tasks]:
                done = tallies.pop(ended)
                reviews[done.number] = done.review()
            tallies[task.id] = Tally(task, len(reviews) + len(tallies) + 1, meter)
        return tallies[task.id]

    for event in log_events(log, config, priced=bool(config.budget.max_cost_usd), progress=progress):
        if event.at > meter.at:
            meter.tick(event.at, type(event))
        emitted = apply(state, event)
        if type(event) is CallStarted:
            meter.calls += event.counted
        elif type(event) is Used:
            meter.use(event)
        elif type(event) is Prompted:
            tally_of(event)
        elif type(event) is Unread:
            review.unread += 1
        elif type(event) is SessionStarted and not review.agent:
            review.agent, review.session = event.agent, event.session
        for item in emitted:
            if isinstance(item, Verdict):
                review.checks += [verdict_record(item)] if item.check.kind != "person" else []
                tally_of(event).on_verdict(item)
            elif isinstance(item, Notice):
                review.notices.append((tally_of(event).number, item))
            elif isinstance(item, Alert):
                tally = tally_of(event)
                tally.on_alert(item)
                command, error = (event.command or event.tool, event.error) if type(event) is CallFinished else ("", "")
                review.alarms.append(Alarm(item, tally.number, command, error, _attempts(tally.task, item)))
    reviews |= {tally.number: tally.review() for tally in tallies.values()}
    review.calls, review.tasks = meter.calls, [reviews[number] for number in sorted(reviews)]
    return review


def _attempts(task: Task, alert: Alert) -> tuple[Attempt, ...]:
    track = task.tracks.get(alert.failures[0].signature) if alert.failures else None
    return tuple(track.history[-max(alert.count, 1) :]) if track else ()


def review_record(review: Review) -> dict[str, object]:
    totals = Totals().add(review)
    rate = round(totals.first_attempt / totals.judged, 4) if totals.judged else None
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
        "tasks": msgspec.to_builtins(review.tasks),
        "stuck": msgspec.to_builtins(totals.stuck),
    }
