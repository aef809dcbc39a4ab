"""The vocabulary: everything that can happen, as the journal stores it.

Tags and field names are a stored format. Add a field with a default, or a new event; never rename what is stored.
Times are seconds since the epoch. Paths are relative to the tree's root once the engine has seen them.
"""

from collections.abc import Container
from typing import Literal

from msgspec import Struct, field

from supervisor.config import Config

Kind = Literal["test", "lint", "type", "build", "run", "person"]
Outcome = Literal["pass", "fail", "blocked", "unknown"]
Action = Literal["shell", "edit", "read", "delegate", "other"]
CallStatus = Literal["ok", "error", "denied", "interrupted", "unknown"]
Choice = Literal["last", "specific", "manual", "escalate", "tell", "mute", "dismiss", "extend", "revert"]
AgentState = Literal["working", "waiting", "done", "limited", "gone"]
Word = Literal["works", "broken", "same", "different"]
# Why a checkpoint was saved.
CheckpointReason = Literal["start", "prompt", "check", "batch", "request", "proposal", "restore", "commit", "discard"]
EffectKind = Literal[
    "write",  # can change files; `paths` is empty when the command does not say which
    "read",
    "stash",
    "unstash",
    "revert",  # puts `paths`, or the whole tree, back to a commit
    "commit",
    "push",
    "force-push",
    "install",  # installs packages; `paths` is unused
    "add-dependency",
    "migration",
    "data",
    "deploy",
    "self-control",  # answers our dialog, or switches us off
]

GATES: tuple[Kind, ...] = ("test", "lint", "type", "build")
OUR_PREFIX = "[supervisor]"  # starts every text that we write for an agent, so that it is never taken for a new task
PERSON_SHELL = "person-shell"  # the tool of a command that the person ran through the agent, such as `!pytest`
MADE_UP = "hook-"  # starts the id of a call that a hook told of without one
INTERRUPTED = "interrupted"  # the detail of a turn that the person ended
IMAGE_MARK = "[Image]"  # ends a prompt that came with an image, unless the agent put a mark of its own in the text


class Value(Struct, frozen=True, omit_defaults=True):
    pass


class Failure(Value, frozen=True):
    """One thing that a check reports as wrong."""

    id: str  # a test's id, or a diagnostic's file, code and symbol
    how: str = ""  # the exception or assertion without values; empty where cut output shows only the id
    message: str = ""  # one line for a person, values included
    path: str = ""  # the test's file or package, or the diagnostic's file
    points_to: tuple[str, ...] = ()  # other files of the project that its trace names

    @property
    def signature(self) -> str:
        return f"{self.id} {self.how}" if self.how else self.id


class Scope(Value, frozen=True):
    """What a check was asked to run. Empty means everything."""

    paths: tuple[str, ...] = ()  # files and folders
    names: tuple[str, ...] = ()  # test names or name filters
    left_out: tuple[str, ...] = ()  # tests, files and folders that it was told not to run


class Check(Value, frozen=True, tag="check"):
    kind: Kind
    outcome: Outcome
    tool: str = ""
    command: str = ""
    failures: tuple[Failure, ...] = ()
    scope: Scope = Scope()
    whole: bool = True  # it ran all of its scope, and `failures` names every failure
    passed: tuple[str, ...] = ()  # ids that the output shows as passing
    skipped: tuple[str, ...] = ()
    summary: str = ""  # "3 passed"; for `blocked`, why it could not run
    cause: Literal["", "environment", "syntax", "database", "service"] = ""


class Effect(Value, frozen=True, tag="effect"):
    """What a call does besides checking."""

    kind: EffectKind
    command: str = ""
    paths: tuple[str, ...] = ()
    guessed: bool = False  # a program that may write, though nothing shows that it did
    restores: bool = False  # it puts earlier content back: a revert, a copy, or an edit that undoes another


Deed = Check | Effect  # one thing that a call does; a command line can hold several


class Edit(Value, frozen=True):
    path: str
    kind: Literal["add", "modify", "delete"] = "modify"
    diff: str = ""  # unified hunks with no file header; line numbers may be missing


class Finding(Value, frozen=True):
    """What the analysis saw in a changed file."""

    rule: str
    path: str
    detail: str = ""  # the evidence in one line, secrets masked
    subject: str = ""  # the test, dependency or definition concerned
    line: int = 0
    certain: bool = True  # false when the file could not be understood: the answer is `unknown`
    uses: tuple[str, ...] = ()  # for a deleted test, the names in its body

    @property
    def id(self) -> str:
        return f"{self.rule}:{self.path}:{self.subject}"


class Event(Struct, frozen=True, kw_only=True, omit_defaults=True, tag_field="event"):
    key: str = ""  # the same however often a record is read or repeated
    at: float = 0.0  # 0 where the log has no time
    session: str = ""  # a sub-agent's events carry its parent's session


# From an agent's log.


class SessionStarted(Event, frozen=True, kw_only=True, tag="session"):
    agent: str
    cwd: str = ""
    log: str = ""
    version: str = ""


class Prompted(Event, frozen=True, kw_only=True, tag="prompt"):
    """A person's words. Never the harness's, and never a sub-agent's instructions."""

    text: str
    mid_turn: bool = False  # typed while the agent worked


class Said(Event, frozen=True, kw_only=True, tag="said"):
    text: str
    subagent: str = ""


class Call(Event, frozen=True, kw_only=True):
    call_id: str  # of the call that started the command, wherever its result turned up
    tool: str
    action: Action = "other"
    command: str = ""  # for a shell call
    cwd: str = ""
    paths: tuple[str, ...] = ()  # what an edit or a read names
    digest: str = ""  # equal for two calls of one tool with the same arguments
    subagent: str = ""
    deeds: tuple[Deed, ...] = field(default=(), name="steps")  # set by the engine, in the order they run

    # Every rule asks these of every call. In Python 3.11 a plain loop is twice as quick as a comprehension.

    def checks(self) -> list[Check]:
        found = []
        for deed in self.deeds:
            if type(deed) is Check:
                found.append(deed)
        return found

    def effects(self, kinds: Container[str]) -> list[Effect]:
        found = []
        for deed in self.deeds:
            if type(deed) is Effect and deed.kind in kinds:
                found.append(deed)
        return found


class CallStarted(Call, frozen=True, kw_only=True, tag="call"):
    counted: bool = True  # false for a command inside a script that is itself the model's call
    about: str = ""  # for a script or a poll, the commands that it runs or waits for. It is only shown


class CallFinished(Call, frozen=True, kw_only=True, tag="result"):
    """Repeats its call's fields, so that it can be judged alone."""

    status: CallStatus = "ok"
    exit_code: int | None = None
    output: str = ""  # stored apart from the event: rules never read it
    cut: bool = False  # the agent dropped part of the output
    edits: tuple[Edit, ...] = ()  # their diffs are stored apart too
    # The rest is set by the engine.
    error: str = ""  # for a call that failed, the line that says why
    by_person: bool = False  # the person ran it through the agent, as with `!pytest`
    environmental: bool = False  # it failed for a reason outside the project
    findings: tuple[Finding, ...] = ()
    window: tuple[float, float] | None = None  # when it ran, by this machine's clock
    tree: str = ""  # the tree that its checks ran on; empty when in doubt
    tree_after: str = ""
    differs: dict[str, tuple[str, ...]] = {}  # by a tree on which a failure was last seen, the files changed since
    output_digest: str = ""  # for a call that failed, of its output without times and addresses

    def failed(self) -> bool:
        """A pipe can hide from the status that a check failed."""
        for deed in self.deeds:
            if type(deed) is Check and deed.outcome in ("fail", "blocked"):
                return True
        return self.status == "error"


class Used(Event, frozen=True, kw_only=True, tag="usage"):
    """One response's tokens. `input` leaves out the cached ones."""

    model: str = ""
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cost_usd: float | None = None  # the agent's own figure, or else the engine's estimate
    cache_write_1h: int = 0  # the part of `cache_write` that is kept for an hour
    fast: bool = False  # in the dearer fast mode
    summed: bool = False  # of several responses, so it does not show how long a context was
    partial: bool = False  # the log gives the rest of its tokens only when the session ends
    priced_as: str = ""  # the relative whose price stood in, for a model that has none

    @property
    def tokens(self) -> tuple[int, int, int, int, int]:
        return self.input, self.output, self.cache_read, self.cache_write, self.cache_write_1h


class Totalled(Event, frozen=True, kw_only=True, tag="totalled"):
    """The agent's own running total, sub-agents included, which it writes when it exits."""

    series: str  # a resumed or forked session carries on the total of the same series
    cost_usd: float
    tokens: int
    models: tuple[str, ...] = ()
    cost_known: bool = True  # false if the agent had to guess a price, or the config has another


class TurnEnded(Event, frozen=True, kw_only=True, tag="turn-ended"):
    pass


class StateReported(Event, frozen=True, kw_only=True, tag="state"):
    """What the agent says of itself, in its log, through a hook or in its state file."""

    state: AgentState
    detail: str = ""  # what it asks, or when a limit ends
    subagent: str = ""
    pid: int = 0  # of the agent's process, where its own files tell
    direct: bool = False  # from a source that would also tell if the agent were waiting


class Moved(Event, frozen=True, kw_only=True, tag="moved"):
    """The session goes on in another folder. A tree records it only when the session leaves that tree."""

    cwd: str


class Unread(Event, frozen=True, kw_only=True, tag="unread"):
    reason: Literal["broken", "unknown", "oversized"]
    record_type: str = ""


class BatchMarked(Event, frozen=True, kw_only=True, tag="batch"):
    name: str


# From the tree.


class TreeChanged(Event, frozen=True, kw_only=True, tag="tree"):
    tree: str
    touched: dict[str, float] = {}  # path to when it changed
    unwatched: bool = False  # these changes were made while we were not running


class Checkpointed(Event, frozen=True, kw_only=True, tag="checkpoint"):
    """A new checkpoint, or a new mark on the one that this tree has."""

    id: str
    reason: CheckpointReason
    tree: str
    snapshot: str
    name: str = ""
    branch: str = ""
    commit: str = ""
    files_changed: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()


class Stepped(Event, frozen=True, kw_only=True, tag="step"):
    """What one call of the agent did to the files, or several calls that cannot be told apart."""

    id: str
    call_ids: tuple[str, ...]
    paths: tuple[str, ...] = ()
    before: str  # a snapshot
    after: str
    tree_before: str
    tree: str
    exact: bool = True
    added: int = 0  # lines
    removed: int = 0
    created: tuple[str, ...] = ()
    copied: tuple[str, ...] = ()  # ignored files that it changed, of which both snapshots carry the earlier copy
    size: int = 0  # bytes, about


class Copied(Event, frozen=True, kw_only=True, tag="copied"):
    """Small ignored files were saved, because a call was about to write them."""

    call_id: str
    snapshot: str  # it holds only those
    paths: tuple[str, ...]


class Discarded(Event, frozen=True, kw_only=True, tag="discarded"):
    """A call threw uncommitted work away."""

    call_id: str
    source: str  # the id of a checkpoint or a step that has it
    paths: tuple[str, ...]
    text: str


class CheckpointFailed(Event, frozen=True, kw_only=True, tag="checkpoint-failed"):
    cause: str


class Pruned(Event, frozen=True, kw_only=True, tag="pruned"):
    ids: tuple[str, ...]  # of checkpoints or steps


class Restored(Event, frozen=True, kw_only=True, tag="restored"):
    target: str  # a checkpoint's id; empty for an undo or a revert
    tree: str = ""
    paths: tuple[str, ...] = ()
    kept: tuple[str, ...] = ()
    partly: tuple[str, ...] = ()  # those of `paths` in which the person kept some hunks
    reverted: str = ""  # for a revert, what was named: "step-003", "2 hunks"
    taken_out: tuple[str, ...] = ()  # its hunks, in words for the agent


class Inspected(Event, frozen=True, kw_only=True, tag="inspected"):
    """All that the analysis now finds in the diff since the task, or stabilization, began."""

    since: Literal["task", "stabilization"]
    findings: tuple[Finding, ...] = ()


# From the person.


class Requested(Event, frozen=True, kw_only=True, tag="requested"):
    """The person asks for the dialog."""


class Marked(Event, frozen=True, kw_only=True, tag="mark"):
    """The person's verdict on the files as they are. `same` and `different` answer "Same problem as before?"."""

    word: Word
    text: str = ""
    tree: str = ""


class Seen(Event, frozen=True, kw_only=True, tag="seen"):
    """The person has looked at a session whose turn had ended."""


class Decided(Event, frozen=True, kw_only=True, tag="decision"):
    choice: Choice
    checkpoint: str = ""
    text: str = ""


class Stabilized(Event, frozen=True, kw_only=True, tag="stabilization"):
    change: Literal["on", "off", "approve", "waive", "revert"]
    reason: str = ""  # for `waive` and `revert`, the finding's id
    tasks: int | None = None


# From the engine.


class Configured(Event, frozen=True, kw_only=True, tag="config"):
    config: Config


class Proposed(Event, frozen=True, kw_only=True, tag="proposal"):
    """The hand-off note is saved and the open alert is put to the person."""

    alert: str
    note: str = ""


class Noticed(Event, frozen=True, kw_only=True, tag="notice"):
    """Something that the engine knows and the rules could not, such as what the error memory recalls."""

    rule: str
    text: str
    failure: str = ""  # the id of the failure that it is about
    for_agent: bool = False


class Hooked(Event, frozen=True, kw_only=True, tag="hook"):
    """What we did through an agent's hook."""

    agent: str
    did: Literal["fired", "held", "released", "denied", "told"]
    call: str = ""
    reason: str = ""
    messages: tuple[str, ...] = ()  # ids of the messages that this delivered


class Ticked(Event, frozen=True, kw_only=True, tag="tick"):
    """Time passed, and some rule was waiting for it."""


AnyEvent = (
    SessionStarted
    | Prompted
    | Said
    | CallStarted
    | CallFinished
    | Used
    | Totalled
    | TurnEnded
    | StateReported
    | Moved
    | Seen
    | Unread
    | BatchMarked
    | TreeChanged
    | Checkpointed
    | Stepped
    | Copied
    | Discarded
    | CheckpointFailed
    | Pruned
    | Restored
    | Inspected
    | Requested
    | Marked
    | Decided
    | Stabilized
    | Configured
    | Proposed
    | Noticed
    | Hooked
    | Ticked
)
