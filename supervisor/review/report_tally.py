"""Follows a log's tasks as the rules judge them: how each ended, its attempts, and what being stuck took."""

from msgspec import Struct

from supervisor.events import Used
from supervisor.review.report_model import Proof, Spent, TaskResult, TaskReview
from supervisor.rules.budget import LONGEST_GAP
from supervisor.rules.state import Alert, Task, Verdict


class Meter(Struct):
    """Running totals."""

    calls: int = 0
    seconds: float = 0.0
    cost: float = 0.0
    unpriced: int = 0  # tokens
    at: float = 0.0

    def tick(self, at: float, waited: bool) -> None:
        """The wait for a person is not the agent's time."""
        if self.at and not waited:
            self.seconds += gap if (gap := at - self.at) < LONGEST_GAP else LONGEST_GAP
        self.at = at

    def use(self, used: Used) -> None:
        if used.cost_usd is None:
            self.unpriced += used.input + used.output + used.cache_read + used.cache_write
        else:
            self.cost += used.cost_usd

    def reading(self) -> "Meter":
        return Meter(self.calls, self.seconds, self.cost, self.unpriced)

    def since(self, start: "Meter") -> Spent:
        took = self.seconds - start.seconds
        return Spent(self.calls - start.calls, took, self.cost - start.cost, self.unpriced - start.unpriced)


class Tally:
    """One task. It is stuck from the first failed attempt at a failure that goes on to raise an alert, to the check
    that shows that failure gone; if none does, to the last check that it failed."""

    def __init__(self, task: Task, number: int, meter: Meter) -> None:
        self.task, self.number, self._meter = task, number, meter
        self._review = TaskReview(task.prompt)
        self._struck_call = ""
        self._proofs: dict[str, Proof] = {}  # the first failed attempt, and the last check of each outcome
        self._passed_changes = self._ended_well = False
        self._first_struck: dict[str, Meter] = {}
        self._stuck_on: set[str] = set()
        self._stretches: list[tuple[Meter, Meter]] = []

    def on_verdict(self, verdict: Verdict) -> None:
        check = verdict.check
        if verdict.reason:
            self._review.not_attempts[verdict.reason] = self._review.not_attempts.get(verdict.reason, 0) + 1
        if verdict.back:
            return
        failure = verdict.struck[0].failure if verdict.struck else next(iter(check.failures), None)
        self._proofs[check.outcome] = proof = Proof.of(verdict.call_id, check, failure.id if failure else "")
        if verdict.struck:
            self._proofs.setdefault("struck", proof)
            self._review.failed_attempts += verdict.key != self._struck_call
            self._struck_call, reading = verdict.key, self._meter.reading()
            for track in verdict.struck:
                self._first_struck.setdefault(track.failure.id, reading)
        if check.outcome == "pass":
            self._passed_changes, self._ended_well = self.task.changed, True
        elif check.outcome == "fail" and (verdict.struck or not self.task.changed):
            self._ended_well = False
        if self._stuck_on:
            left = self._stuck_on & {track.failure.id for track in self.task.tracks.values() if track.open}
            if left != self._stuck_on or any(failure.id in left for failure in check.failures):
                self._stretches[-1] = self._stretches[-1][0], self._meter.reading()
            self._stuck_on = left
        for track in verdict.cleared:
            self._first_struck.pop(track.failure.id, None)

    def on_alert(self, alert: Alert) -> None:
        if not alert.kind.stuck:
            return
        now = self._meter.reading()
        starts = [self._first_struck.get(failure.id, now) for failure in alert.failures]
        if self._stuck_on:
            starts.append(self._stretches[-1][0])
        start = min(starts, key=lambda reading: reading.calls, default=now)
        # Stretches that overlap are one, so that no call counts twice.
        while self._stretches and self._stretches[-1][1].calls >= start.calls:
            start = min(start, self._stretches.pop()[0], key=lambda reading: reading.calls)
        self._stretches.append((start, now))
        self._stuck_on |= {failure.id for failure in alert.failures}

    def review(self) -> TaskReview:
        review, proofs = self._review, self._proofs
        review.result = self._result()
        review.attempts = review.failed_attempts + (1 if review.result in ("first-attempt", "passed") else 0)
        order = ("struck", "fail") if review.result == "failing" else ("struck", "pass", "unknown", "blocked", "fail")
        review.evidence = next((proofs[name] for name in order if name in proofs), None)
        review.stuck = sum((end.since(start) for start, end in self._stretches), Spent())
        return review

    def _result(self) -> TaskResult:
        task = self.task
        left = [track for track in task.tracks.values() if track.open]
        if any(track.bent is not None for track in task.tracks.values()) and all(t.bent is not None for t in left):
            return "bent"
        if any(not track.baseline or track.history for track in left) or (left and not task.changed):
            if not task.approach.edits:
                return "failing"
            # It was edited again after the last check.
            return "unchecked" if self._review.failed_attempts else "unknown"
        # A pass from before the first change says nothing about the work.
        if self._ended_well and self._passed_changes == task.changed:
            return "passed" if self._review.failed_attempts else "first-attempt"
        if self._review.failed_attempts:
            return "failing"
        return "unknown" if self._proofs else "no-check"
