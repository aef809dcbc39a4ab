"""State: the journal, folded. Only the reducer's rules change it."""

from typing import Literal

from msgspec import Struct, field

from supervisor.config import Config
from supervisor.events import AgentState, CallStarted, Check, Copied, Discarded, Effect, Failure, Finding, Kind, Outcome
from supervisor.rules.alert_kinds import ALERTS, AlertKind
from supervisor.rules.signs.streak import Heard, Streak
from supervisor.rules.spinning import Spin

Relation = Literal["first", "rerun", "same", "progress", "worse", "mixed", "different", "fixed"]
Phase = Literal["preparation", "verification", "execution", "validation", "completion"]


class Alert(Struct, frozen=True, tag=True):
    rule: str
    reason: str
    count: int = 0
    failures: tuple[Failure, ...] = ()
    call_id: str = ""
    key: str = ""  # of the event that raised it
    at: float = 0.0
    escalate: bool = False  # Escalate is the recommended answer

    @property
    def rank(self) -> int:
        return list(ALERTS).index(self.rule)

    @property
    def kind(self) -> AlertKind:
        return ALERTS[self.rule]


class LogEntry(Struct, frozen=True, tag=True):
    """An entry for `decisions.log` or `.error-patterns.log`."""

    file: Literal["decisions", "patterns"]
    text: str
    at: float


class Notice(Struct, frozen=True, tag=True):
    rule: str
    text: str
    at: float = 0.0
    key: str = ""
    failure: str = ""
    call_id: str = ""


class Verdict(Struct, tag=True):
    """A check, as the rules judged it."""

    check: Check
    call_id: str
    key: str
    at: float
    tree: str
    relation: Relation = "first"
    attempt: int = 0
    struck: list["Track"] = []
    cleared: list["Track"] = []
    back: bool = False  # it ran on a tree from before the failure
    bent: bool = False  # a failure ended because its test changed, or was left out: the pass was not earned
    reason: str = ""  # for a failed check that made no attempt, its name in `reasons.REASONS`


class Proposal(Struct):
    alert: Alert
    offered: bool = False  # its hand-off note is saved
    dismissed: bool = False
    note: str = ""


class Approach(Struct):
    """What the agent did and said between two checks."""

    edits: list[str] = []  # keys of the calls
    paths: list[str] = []
    words: str = ""


class Moment(Struct, frozen=True):
    """A point in the work, from which changes can be measured."""

    serial: int = 0
    change: int = 0
    tree: str = ""
    tree_after: str = ""  # with what the check itself left behind


class Edits(Struct):
    """The last change of each sort that can bear on a check."""

    paths: dict[str, int] = {}
    beyond_assertions: dict[str, int] = {}  # the same, less edits to the assertions of tests that lie beside code
    scripted: int = 0  # by a script, to files that the log does not name
    guessed: int = 0  # by a program that may have written nothing


class Attempt(Struct, frozen=True):
    key: str  # of the call whose check failed
    at: float
    command: str
    message: str
    approach: Approach
    tree_before: str = ""
    tree: str = ""
    failing: int = 0  # how many failures its check named


class Turn(Struct):
    """What the agent did about one prompt. A verdict of the person's also starts one."""

    began: Moment
    at: float  # no two of a session share one: a problem goes by the time of the turn that stated it
    prompt: int
    key: str
    words: str = ""  # the person's
    returns: float | None = None  # the problem that those words brought back
    answered: bool = False
    approach: Approach = field(default_factory=Approach)  # its words are the agent's last: its claim


class Problem(Struct):
    """What a failure has besides, when the person is its check."""

    stated: float  # the time of the turn that stated it
    prompt: int  # the number of that turn's prompt
    marked: bool = False  # the person gave a verdict, so it does not rest on their prompts alone
    raised: bool = False
    halted: bool = False  # its attempts are prompts, so only a halt ends their round


class Track(Struct):
    """One failure within one task."""

    failure: Failure
    kind: Kind
    since: int  # the serial at which it was first seen
    first_tree: str = ""
    attempts: int = 0
    first_attempt: int = 0  # the serial of its first attempt
    history: list[Attempt] = []
    open: bool = True  # no covering check has run without it since it was last seen
    baseline: bool = False  # it was there before the task
    aimed: bool = True  # the task caused it, or the edits since the last prompt are seen to aim at it
    confirmed_old: bool = False  # it also failed with the work stashed
    waiting: bool = False  # the agent has picked another failure out of the same list
    quiet: bool = False  # the person is fixing it by hand
    told: bool = False  # the agent has heard what it tried
    seen: Moment = Moment()  # when it last failed
    prompt: int = 0  # under which prompt that was
    reason: str = ""  # why that was no attempt
    passed: Moment | None = None  # its last pass in this task before it failed
    before_fix: Moment | None = None  # its last failure before the first attempt
    company: int = 0  # how many failures its first check had
    traced: set[str] = set()  # every file that its trace has named
    bent: tuple[str, ...] | None = None  # after a bent pass, the files that bent it; none if the command did
    problem: Problem | None = None


class Occurrence(Struct):
    failure: Failure
    kind: Kind
    count: int = 0
    at: float = 0.0


class Run(Struct, frozen=True):
    """A check that a later one is compared with."""

    check: Check
    when: Moment
    at: float
    prompt: int


class Mark(Struct, frozen=True):
    checkpoint: str
    reason: str
    at: float
    serial: int
    prompt: int = 0


class Trouble(Struct, frozen=True):
    status: Literal["FAILED", "BLOCKED", "ERROR", "HALTED"]
    text: str
    action: str


class Task(Struct):
    id: int
    prompt: str = ""
    session: str = ""  # the last one that worked on it
    started: float = 0.0
    active: int = 0  # the serial of its last activity
    began: Moment = Moment()
    asked: str = ""  # the latest prompt that said something new
    # Prompts are numbered on through a session's tasks, since a way back may cross them.
    first_prompt: int = 0
    prompts: int = 0  # the number of the latest
    changes_at_prompt: dict[int, int] = {}
    phase: Phase = "preparation"
    trouble: Trouble | None = None
    changed: bool = False
    edited: dict[str, int] = {}  # path to the change that last wrote it
    fixes: Edits = field(default_factory=Edits)  # those of its edits that can be a fix
    inherited: Edits = field(default_factory=Edits)  # what had been edited before it began
    tested: int = 0  # the change at which tests last ran
    tested_before: dict[str, int] = {}  # the same, for each test when it was written
    pushed: int = 0  # the serial of its last push
    committed: int = 0  # the serial of its last commit
    approach: Approach = field(default_factory=Approach)
    written: dict[str, int] = {}  # tests written in this task, to the serial
    tracks: dict[str, Track] = {}
    muted: set[str] = set()
    strict_attempts: int = 0
    strict_call: str = ""  # the last call that made one
    failing: dict[str, Run] = {}  # the last failing check of each kind, and of each tool and scope
    passes: list[Run] = []  # those of the session's earlier tasks too
    last_tree: str = ""  # the tree last checked
    trees: dict[str, int] = {}  # to the serial at which the task first met it
    start: Mark | None = None
    marks: list[Mark] = []
    batch: str = ""
    batch_passed: set[str] = set()
    removed: dict[str, Finding] = {}  # failing tests that were deleted or skipped, by failure id
    rewritten: set[str] = set()  # ids of the removals in which a new test took the old one's place
    code_removed: set[str] = set()  # names that the code no longer defines
    findings: tuple[Finding, ...] = ()
    halted: bool = False
    escalated: bool = False
    proposal: Proposal | None = None
    notices: list[Notice] = []
    spin: Spin = field(default_factory=Spin)


class Presence(Struct):
    """What a session's agent is doing."""

    state: AgentState = "done"
    since: float = 0.0
    at: float = 0.0  # of the latest evidence: a record that is older, and only read later, changes nothing
    began: float = 0.0  # when its turn did
    detail: str = ""
    asker: str = ""  # the sub-agent that waits
    seen: bool = True  # the person knows that its turn has ended
    direct: bool = False  # we would hear if it were waiting
    guest: bool = True  # only its sub-agents have worked in this tree
    left_for: str = ""  # the folder in another tree where it works now
    pid: int = 0
    exited: bool = False  # its process ended with its turn


class Session(Struct):
    id: str
    agent: str = ""
    log: str = ""
    cwd: str = ""
    task: int = 0
    prompted: bool = False
    at: float = 0.0
    working: bool = False
    hooked: bool = False
    calls: int = 0
    unread: int = 0
    running: dict[str, CallStarted] = {}
    finished: dict[str, bool] = {}  # the latest call ids, so that a result from a hook and the log counts once
    knows: dict[str, float] = {}  # path to when this session last read or wrote it
    turns: list[Turn] = []
    streak: Streak = field(default_factory=Streak)
    heard: Heard = Heard()  # of its latest prompt
    discarded: list[Discarded] = []  # what can be brought back, the latest last
    prompts_since_discard: int = 0
    presence: Presence = field(default_factory=Presence)


class Checkpoint(Struct):
    id: str
    tree: str
    snapshot: str
    session: str
    created: float
    at: float  # of its latest mark
    branch: str = ""
    commit: str = ""
    files_changed: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()
    users: set[str] = set()  # the sessions that have marked it
    marks: list[str] = []
    names: list[str] = []
    gates: dict[str, Outcome] = {}
    bent: bool = False


class Words(Struct, frozen=True):
    text: str = ""
    at: float = 0.0


class Reach(Struct, frozen=True):
    """The files that a call can change."""

    named: tuple[str, ...] = ()  # files and folders
    anywhere: bool = False
    data: bool = False  # it runs a check, which may write data but no code
    surely: bool = False  # writing is what it is for


class WritingCall(Struct):
    """A finished call that can have changed files, and is in no step."""

    order: int
    key: str
    session: str
    speaker: str  # the session, with its sub-agent
    call_id: str
    command: str
    start: float
    end: float
    reach: Reach
    words: Words


class AgentStep(Struct, frozen=True):
    """What one call did to the files. `before` and `after` are snapshots, and differ in nothing else."""

    id: str
    at: float
    session: str
    call_ids: tuple[str, ...]  # several where they cannot be told apart
    paths: tuple[str, ...]
    before: str
    after: str
    tree_before: str
    tree: str
    words: str = ""  # what the agent said before it
    command: str = ""  # for a shell call
    exact: bool = True  # it is one call's work, and holds nobody else's
    added: int = 0
    removed: int = 0
    created: tuple[str, ...] = ()
    copied: tuple[str, ...] = ()  # ignored files that it changed; they are in no diff
    size: int = 0
    speaker: str = ""
    began: float = 0.0
    said_at: float = 0.0


class Gate(Struct, frozen=True):
    outcome: Outcome
    summary: str
    tree: str
    change: int
    partial: bool = False
    bent: bool = False


class Stabilization(Struct):
    reason: str
    at: float
    provisional: int | None = None  # the task whose halt or prompt switched it on
    tasks_left: int | None = None
    base: str = ""  # the checkpoint at entry
    findings: tuple[Finding, ...] = ()
    waived: set[str] = set()
    inferred: bool = False  # from a prompt
    approved: str | None = None  # the tree that the person approved


class Account(Struct):
    """One session's use of its models."""

    cost: float = 0.0  # since the agent last gave its own total, as are the tokens
    tokens: int = 0
    calls: int = 0
    rested: bool = False  # a turn with calls has ended
    metered: bool = False  # its log gives tokens
    partial: bool = False
    at: float = 0.0
    confirmed: bool = False  # the agent's own total has replaced our figure, and nothing was used since


class Doubt(Struct):
    """A session's tokens of a model that has no price of its own."""

    session: str
    model: str
    priced_as: str  # empty if they are not priced at all
    tokens: tuple[int, ...] = (0, 0, 0, 0, 0)
    cost: float = 0.0


class Spending(Struct):
    used: dict[str, float] = {}  # "calls", "cost", "time"
    granted: dict[str, float] = {}  # limits that the person extended
    warned: set[str] = set()
    tokens: int = 0
    doubts: list[Doubt] = []
    since: float = 0.0
    at: float = 0.0
    halted: bool = False
    proposal: Proposal | None = None


class Retry(Struct):
    count: int
    change: int
    at: float
    error: str = ""
    output: str = ""  # its digest


class Health(Struct):
    failures: int = 0
    until: float = 0.0
    error: str = ""


class Message(Struct):
    """Text that waits for a hook to carry it to the model."""

    id: str
    kind: str
    text: str
    at: float
    sessions: tuple[str, ...] = ()  # empty for every session
    told: set[str] = set()


class Claim(Struct, frozen=True):
    """A call that accounts for changes to files."""

    paths: tuple[str, ...]  # empty for any
    window: tuple[float, float] | None


Emitted = Alert | LogEntry | Notice | Verdict


class State(Struct):
    config: Config = Config()
    unattended: bool = False  # nobody answers, as in `report`: a halt starts a new round
    serial: int = 0  # of the latest event. Every event takes the next, so serials say what came first
    now: float = 0.0
    sessions: dict[str, Session] = {}
    tasks: dict[int, Task] = field(default_factory=lambda: {0: Task(0)})
    occurrences: dict[str, Occurrence] = {}
    changes: int = 0  # how often an agent did something that can write files
    edits: Edits = field(default_factory=Edits)  # by any session
    changes_before_call: int = 0  # that count, before the call being judged
    code_change: int = 0  # the last of those that was not to prose alone
    stashed: bool = False
    reverted: bool = False  # the files went back, and no agent has written since
    tree: str = ""
    tree_serial: int = 0  # when it last changed
    gates: dict[str, Gate] = {}
    checkpoints: dict[str, Checkpoint] = {}
    checkpoint_of: dict[str, str] = {}  # tree to id
    checkpoints_made: int = 0
    agent_steps: dict[str, AgentStep] = {}  # oldest first
    steps_made: int = 0
    writing_calls: list[WritingCall] = []
    last_words: dict[str, Words] = {}  # by speaker, in the present turn
    prompts: list[Words] = []
    copies: dict[str, Copied] = {}  # by call
    copies_made: int = 0
    private: dict[str, bool] = {}  # the ignored files that were ever copied: their content goes into no document
    settled: tuple[Mark, int] | None = None  # the latest mark, and the change that it came after
    checkpoint_failure: str = ""
    unclaimed: dict[str, list[float]] = {}  # changes that no call accounts for, by path
    claims: list[Claim] = []
    rewritten: dict[str, float] = {}  # path to when a restore or a session last wrote it
    lasting: list[tuple[float, Effect]] = []  # what restoring files cannot undo
    stabilization: Stabilization | None = None
    spending: Spending = field(default_factory=Spending)
    cost: float = 0.0  # of all time, whereas `spending` starts afresh
    accounts: dict[str, Account] = {}  # by session
    totals: dict[str, tuple[float, int]] = {}  # by series, the agent's last total of cost and tokens
    retries: dict[str, Retry] = {}
    health: dict[str, Health] = {}
    rung: Alert | None = None  # the latest alert of a kind that rings
    outbox: list[Message] = []
    emitted: list[Emitted] = []  # by the event being applied

    def log(self, text: str, at: float) -> None:
        self.emitted.append(LogEntry("decisions", text, at))
