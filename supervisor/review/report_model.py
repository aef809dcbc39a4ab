"""What `report` finds in one log."""

from typing import Literal

from msgspec import Struct, field

from supervisor.events import Check
from supervisor.review.outline import Decision, Ending, Work
from supervisor.rules.state import Alert, Attempt, Notice

TaskResult = Literal["first-attempt", "passed", "bent", "failing", "unchecked", "unknown", "no-check"]
JUDGED: tuple[TaskResult, ...] = ("first-attempt", "passed", "bent", "failing", "unchecked")


class Spent(Struct):
    calls: int = 0
    seconds: float = 0.0
    cost_usd: float = 0.0  # of the tokens whose price is known
    unpriced_tokens: int = 0

    def __add__(self, other: "Spent") -> "Spent":
        return Spent(
            self.calls + other.calls,
            round(self.seconds + other.seconds, 1),
            round(self.cost_usd + other.cost_usd, 6),
            self.unpriced_tokens + other.unpriced_tokens,
        )


class Proof(Struct, frozen=True):
    """The check that a task's result rests on."""

    call_id: str
    command: str
    outcome: str
    detail: str

    @classmethod
    def of(cls, call_id: str, check: Check, detail: str = "") -> "Proof":
        return cls(call_id, check.command, check.outcome, detail or check.summary)


class TaskReview(Struct):
    prompt: str
    result: TaskResult = "no-check"
    attempts: int = 0  # those that failed, and the one that passed
    failed_attempts: int = 0
    not_attempts: dict[str, int] = {}  # the failed checks that were none, by reason
    evidence: Proof | None = None
    stuck: Spent = field(default_factory=Spent)


class Alarm(Struct, frozen=True):
    """An alert with its evidence."""

    alert: Alert
    task: int  # counted from 1
    command: str
    error: str
    attempts: tuple[Attempt, ...]


class Review(Struct):
    log: str
    agent: str = ""
    session: str = ""
    calls: int = 0
    unread: int = 0
    checks: list[dict[str, object]] = []
    alarms: list[Alarm] = []
    notices: list[tuple[int, Notice]] = []  # each with its task
    tasks: list[TaskReview] = []
    work: list[Work] = []  # for each of the tasks
    decisions: list[tuple[int, Decision]] = []  # each with its task
    ending: Ending = Ending()
    folder: str = ""  # where the session started
    supervised: bool = False
    began: float = 0.0
    spent: Spent = field(default_factory=Spent)  # in all, without the waits for the person
    metered: bool = False  # its log gives tokens
    estimated: bool = False  # a model with no price was priced as a relative


class Totals(Struct):
    logs: int = 0
    stuck_logs: int = 0
    calls: int = 0
    checks: int = 0
    alerts: int = 0
    halts: int = 0
    judged: int = 0  # tasks with a check
    first_attempt: int = 0
    attempts: int = 0
    stuck: Spent = field(default_factory=Spent)

    def add(self, review: Review) -> "Totals":
        judged = [task for task in review.tasks if task.result in JUDGED]
        self.logs += 1
        self.stuck_logs += any(task.stuck.calls for task in review.tasks)
        self.calls += review.calls
        self.checks += len(review.checks)
        self.alerts += len(review.alarms)
        self.halts += sum(alarm.alert.kind.halts == "task" for alarm in review.alarms)
        self.judged += len(judged)
        self.first_attempt += sum(task.result == "first-attempt" for task in judged)
        self.attempts += sum(task.attempts for task in judged)
        self.stuck = sum((task.stuck for task in review.tasks), self.stuck)
        return self
