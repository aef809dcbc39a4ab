"""Follows one session through the rules, and gives its review. A log, a journal and replay all go through it."""

from supervisor.events import (
    AnyEvent,
    CallFinished,
    CallStarted,
    Checkpointed,
    Decided,
    Inspected,
    Marked,
    Prompted,
    Restored,
    Said,
    Seen,
    SessionStarted,
    Stabilized,
    Stepped,
    Totalled,
    Unread,
    Used,
)
from supervisor.review.decisions import decision_of
from supervisor.review.last_checks import LastChecks
from supervisor.review.outline import Ending
from supervisor.review.outliner import Outliner, writes_of
from supervisor.review.records import verdict_record
from supervisor.review.report_model import Alarm, Review, TaskReview
from supervisor.review.report_tally import Meter, Tally
from supervisor.review.written import Written
from supervisor.rules.queries import focus, task_of
from supervisor.rules.state import Alert, Attempt, Emitted, Notice, State, Task, Verdict

# After these, the files are as the session left them. What others do to them later is not its work.
_LEAVING = (CallFinished, Restored, Marked, Stepped)
_PERSON = frozenset((Prompted, Decided, Marked, Restored, Seen))


class Reviewer:
    """Of one session among a journal's, or with no `session`, of all that it is shown."""

    def __init__(self, name: str, session: str = "") -> None:
        self._review, self._session = Review(name, supervised=bool(session)), session
        self._meter, self._written, self._last_checks = Meter(), Written(), LastChecks()
        self._open: dict[int, Tally] = {}  # by the id of the task
        self._closed: dict[int, TaskReview] = {}  # by its number
        self._outliners: list[Outliner] = []
        self._offer = ""  # what the agent said last
        self._cost = self._corrected = 0.0  # the state's cost so far, and what the agent's own totals added to ours
        self._guessed: set[str] = set()  # the sessions whose cost holds an estimate
        self._unpriced: dict[str, int] = {}  # by session, the tokens that its cost leaves out
        self._ending: Ending | None = None

    def see(self, state: State, event: AnyEvent, emitted: list[Emitted]) -> None:
        """For an event that has just been applied."""
        if self._session and not self._is_ours(state, event):
            return
        meter, review = self._meter, self._review
        if event.at > meter.at and (event.session or not self._session):
            review.began = review.began or event.at
            meter.tick(event.at, type(event) in _PERSON)
        if type(event) is CallStarted:
            meter.calls += event.counted
        elif type(event) is CallFinished:
            if event.deeds:
                self._on_call(state, event)
        elif type(event) is Used:
            meter.use(event)
            review.metered, self._cost = True, state.cost
            if event.priced_as:
                self._guessed.add(event.session)
            elif event.cost_usd is None:
                self._unpriced[event.session] = self._unpriced.get(event.session, 0) + sum(event.tokens[:4])
        else:
            self._on_other(state, event)
        for item in emitted:
            self._on_emitted(state, event, item)
        if self._session and isinstance(event, _LEAVING):
            self._ending = self._last_checks.ending(state)

    def move_on(self) -> None:
        """The session goes on in another tree, whose state has tasks and checks of its own."""
        self._close(list(self._open))
        self._last_checks = LastChecks()

    def review(self, state: State) -> Review:
        self._close(list(self._open))
        review, meter, files = self._review, self._meter, self._written.by_task()
        covered = meter.unpriced - sum(self._unpriced.values())  # by the agent's own totals
        review.calls, review.spent = meter.calls, meter.since(Meter(cost=-self._corrected, unpriced=covered))
        review.estimated = bool(self._guessed)
        review.tasks = [self._closed[number] for number in sorted(self._closed)]
        review.work = [
            outliner.finish(files.get(number, []), number in self._written.unnamed)
            for number, outliner in enumerate(self._outliners, 1)
        ]
        review.ending = self._ending or self._last_checks.ending(state)
        return review

    def _is_ours(self, state: State, event: AnyEvent) -> bool:
        if isinstance(event, Checkpointed):
            self._written.on_checkpoint(event)
        if not (isinstance(event, Totalled) and event.session == self._session):
            self._cost = state.cost
        return (event.session or focus(state).session) == self._session

    def _on_call(self, state: State, call: CallFinished) -> None:
        effects = writes_of(call)
        if any(effect.paths or not effect.guessed for effect in effects):
            number = self._tally(state, call).number
            self._written.on_call(number, call, effects)
            paths = [path for effect in effects for path in effect.paths]
            self._last_checks.on_write(state, paths)
            self._outliners[number - 1].on_write(paths, call.findings, call.key)
        if "commit" in call.command and any(deed.kind == "commit" for deed in call.deeds):
            self._outliner(state, call).on_commit(call)

    def _on_other(self, state: State, event: AnyEvent) -> None:
        review = self._review
        if type(event) is Said:
            if not event.subagent:
                self._offer = event.text
                if self._outliners:
                    self._outliners[-1].on_said(event)
        elif type(event) is Prompted:
            self._outliner(state, event).on_prompt(event)
            self._offer = ""
        elif type(event) is Totalled:
            self._corrected, self._cost = self._corrected + state.cost - self._cost, state.cost
            if (account := state.accounts.get(event.session)) and account.confirmed:
                self._guessed.discard(event.session)
                self._unpriced.pop(event.session, None)
        elif type(event) is Unread:
            review.unread += 1
        elif type(event) is SessionStarted and not review.agent:
            review.agent, review.session, review.folder = event.agent, event.session, event.cwd
        elif type(event) is Stepped:
            self._written.on_step(self._tally(state, event).number, event)
        elif type(event) is Inspected and event.since == "task" and self._outliners:
            self._outliner(state, event).on_inspected(event)
        elif isinstance(event, Decided | Restored | Marked | Stabilized):
            review.decisions.append((self._tally(state, event).number, decision_of(event, len(review.alarms))))
            if isinstance(event, Restored):
                self._outliner(state, event).on_restore(event)
                self._written.on_restore(event)

    def _on_emitted(self, state: State, event: AnyEvent, item: Emitted) -> None:
        review = self._review
        if type(item) is Verdict:
            review.checks += [verdict_record(item)] if item.check.kind != "person" else []
            tally = self._tally(state, event)
            tally.on_verdict(item)
            self._outliners[tally.number - 1].on_verdict(tally.task, item)
            self._last_checks.on_verdict(state, item)
        elif type(item) is Notice:
            review.notices.append((self._tally(state, event).number, item))
        elif type(item) is Alert:
            tally = self._tally(state, event)
            tally.on_alert(item)
            command, error = (event.command or event.tool, event.error) if type(event) is CallFinished else ("", "")
            review.alarms.append(Alarm(item, tally.number, command, error, _attempts(tally.task, item)))

    def _outliner(self, state: State, event: AnyEvent) -> Outliner:
        return self._outliners[self._tally(state, event).number - 1]

    def _tally(self, state: State, event: AnyEvent) -> Tally:
        task = task_of(state, event.session or self._session)
        if task.id not in self._open:
            # The rules have let these go, so nothing more can happen in them.
            self._close([number for number in self._open if number not in state.tasks])
            self._outliners.append(Outliner(task, event, self._offer))
            self._open[task.id] = Tally(task, len(self._outliners), self._meter)
        return self._open[task.id]

    def _close(self, ids: list[int]) -> None:
        for tally in map(self._open.pop, ids):
            self._closed[tally.number] = tally.review()
            self._outliners[tally.number - 1].close(tally.task)


def _attempts(task: Task, alert: Alert) -> tuple[Attempt, ...]:
    track = task.tracks.get(alert.failures[0].signature) if alert.failures else None
    return tuple(track.history[-max(alert.count, 1) :]) if track else ()
