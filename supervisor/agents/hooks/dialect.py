"""What all hook dialects share.

A dialect retells a payload as the records that the agent would log, and gives them to that log's reader. So a call
means the same, and has the same digest, whichever way it comes.
"""

import time
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar, Literal

from msgspec import Struct

from supervisor.agents.coerce import JsonObject, amount, parse, table
from supervisor.agents.hooks import receipts, settings
from supervisor.agents.hooks.files import HookFile, hook_file, main_checkout, read_own
from supervisor.agents.reader import MISSHAPEN, Reader
from supervisor.events import MADE_UP, AgentState, CallFinished, CallStarted, Edit, Prompted, StateReported

HookMoment = Literal["prompt", "before", "permission", "after", "state"]
TIMEOUT = 3600  # seconds that an agent waits for a held call
BRIEF_TIMEOUT = 60  # for the hooks that never hold
STATE_TIMEOUT = 10  # for those that only tell a state
MOST_DETAIL = 500  # characters


class HookPayload(Struct, frozen=True):
    """One payload."""

    moment: HookMoment
    event: str  # the agent's name for it
    session: str
    subagent: str = ""
    listening: bool = True  # text in the answer reaches the model
    prompt: Prompted | None = None
    call: CallStarted | None = None
    edits: tuple[Edit, ...] = ()  # what the call is about to do
    result: CallFinished | None = None
    reported: StateReported | None = None  # for the moments `state` and `permission`


class HookReply(Struct, frozen=True):
    """There is no way to approve a call: without a denial, the agent's own permissions decide."""

    text: str = ""
    deny: bool = False
    stop: bool = False  # end the turn as well, where the agent allows that


class Dialect:
    agent: ClassVar[str]
    program: ClassVar[str]
    file: ClassVar[str]  # from the tree's root
    # What that file serves: every worktree, from the main checkout; its own tree; or only the folder that it is in.
    reach: ClassVar[Literal["repository", "tree", "folder"]] = "tree"
    needs_folder: ClassVar[bool] = False  # a worktree must have that file's folder, even if it is empty
    events: ClassVar[dict[str, HookMoment]]
    required: ClassVar[JsonObject] = {}  # what the file must hold beside its hooks
    while_held: ClassVar[JsonObject] = {}  # more keys for the handler that holds
    timeout_key: ClassVar[str] = "timeout"
    timeout_unit: ClassVar[int] = 1  # per second
    default_timeout: ClassVar[float] = 600  # seconds, for a handler that names none
    in_script: ClassVar[str] = ""  # starts the id of a command that a script runs, where the script is the call
    after_install: ClassVar[str] = "Restart it if it is running."

    def hear(self, data: bytes) -> HookPayload | None:
        """None for garbage, for an event that we have no use for, and for another agent's payload."""
        try:
            payload = self.understand(table(parse(data)))
        except MISSHAPEN:
            return None
        return (
            payload
            if payload and payload.session and (payload.call or payload.reported or payload.moment == "prompt")
            else None
        )

    def understand(self, payload: JsonObject) -> HookPayload | None:
        raise NotImplementedError

    def answer(self, payload: HookPayload, reply: HookReply) -> JsonObject:
        """For a reply that has text."""
        raise NotImplementedError

    def is_in_script(self, call_id: str) -> bool:
        return bool(self.in_script) and call_id.startswith(self.in_script)

    def user_file(self, env: Mapping[str, str]) -> Path:
        """The file whose hooks run in every folder."""
        raise NotImplementedError

    def project_tree(self, root: Path) -> Path:
        """The tree whose `file` serves this one."""
        return main_checkout(root) if self.reach == "repository" else root

    def files_read(self, root: Path, env: Mapping[str, str]) -> list[HookFile]:
        """Every file that may hold hooks for a session that starts in this tree's root."""
        project = [hook_file(tree / self.file, "project") for tree in dict.fromkeys([self.project_tree(root), root])]
        return [*project, hook_file(self.user_file(env), "user")]

    def step_left(self, file: HookFile, root: Path, env: Mapping[str, str]) -> str:
        """What the person must still do before the hooks in this file run, apart from trusting the folder."""
        return ""

    def is_trusted(self, file: HookFile, root: Path, env: Mapping[str, str]) -> bool:
        """Whether the agent trusts the folder enough to run the hooks in this file."""
        return True

    def hint(self, file: HookFile, env: Mapping[str, str]) -> str:
        """What would make hooks that do run tell more."""
        return "" if self.tells_states(file.text) else f"{self.mending(file)} adds the state hooks"

    def mending(self, file: HookFile) -> str:
        if file.scope in ("plugin", "managed"):
            return f"an update of {file.plugin or file.path}"
        return f"`supervisor hooks install {self.agent}{' --user' if file.scope == 'user' else ''}`"

    def entry(self, event: str) -> JsonObject:
        """What is added to an event's list in the settings."""
        return {"hooks": [self.handler(event)]}

    def handler(self, event: str) -> JsonObject:
        handler = {"type": "command", "command": settings.command(self.agent), **self.timeout(event)}
        return handler | self.while_held if self.events[event] == "before" else handler

    def timeout(self, event: str) -> JsonObject:
        seconds = {"before": TIMEOUT, "state": STATE_TIMEOUT}.get(self.events[event], BRIEF_TIMEOUT)
        return {self.timeout_key: seconds * self.timeout_unit}

    def with_ours(self, text: str) -> str:
        entries = {event: self.entry(event) for event in self.events}
        return settings.merged(text, entries, self.required)

    def without_ours(self, text: str) -> str:
        """Empty when nothing else is left."""
        return settings.merged(text, {}, self.required)

    def is_whole(self, text: str) -> bool:
        """It has what holding takes, and the program exists. The person may have changed a timeout or the like."""
        needed = {event for event, moment in self.events.items() if moment != "state"}
        return {event for event, _, handler in settings.ours(text) if settings.can_run(handler)} >= needed

    def tells_states(self, text: str) -> bool:
        """What the first release installed does not."""
        wanted = {event for event, moment in self.events.items() if moment == "state"}
        return {event for event, _, _ in settings.ours(text)} >= wanted

    def patience_in(self, root: Path, env: Mapping[str, str]) -> float:
        """The least `patience` of all the files that the agent reads."""
        # A session that enters a worktree keeps the hooks of the tree where it started.
        texts = [file.text for tree in {root, self.project_tree(root)} for file in self.files_read(tree, env)]
        if self.reach == "folder":
            texts += [read_own(root / folder / self.file) for folder in receipts.subfolders(root, self.agent)]
        return min(map(self.patience, texts))

    def patience(self, text: str) -> float:
        """Seconds until the agent gives up on a held call and runs it, as these settings have it."""
        handlers = [handler for event, _, handler in settings.ours(text) if self.events.get(event) == "before"]
        given = [self.seconds(amount(handler.get(self.timeout_key))) for handler in handlers]
        return min((seconds or self.default_timeout for seconds in given), default=TIMEOUT)

    def seconds(self, timeout: int) -> float:
        return timeout / self.timeout_unit

    def retold(self, event: str, reader: Reader, *rows: JsonObject, listening: bool = True) -> HookPayload:
        """The first row is the prompt or the call, and any other is its result."""
        reader.feed(rows[0])
        edits = next((opened.edits for opened in reader.calls.values()), ())
        session, subagent = reader.session, reader.subagent
        for row in rows[1:]:
            reader.feed(row)
        events = reader.take()
        return HookPayload(
            self.events[event],
            event,
            session,
            subagent,
            listening,
            prompt=next((item for item in events if isinstance(item, Prompted)), None),
            call=next((item for item in events if isinstance(item, CallStarted)), None),
            edits=edits,
            result=next((item for item in events if isinstance(item, CallFinished)), None),
        )

    def reporting(
        self, event: str, session: str, state: AgentState, detail: str = "", subagent: str = ""
    ) -> HookPayload:
        """Nothing listens: an answer to such a hook could approve a call, or keep the agent from stopping."""
        key, detail = f"{self.agent}:{session}:state:{made_up_id()}", detail.strip()[:MOST_DETAIL]
        reported = StateReported(
            key=key, at=time.time(), session=session, state=state, detail=detail, subagent=subagent
        )
        return HookPayload("state", event, session, subagent, listening=False, reported=reported)


def made_up_id() -> str:
    return MADE_UP + uuid.uuid4().hex[:16]


def specific(payload: HookPayload, **fields: str) -> JsonObject:
    return {"hookSpecificOutput": {"hookEventName": payload.event, **fields}}
