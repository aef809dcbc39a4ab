"""What all formats share. A reader's fields are all that it remembers, so saving them saves its place."""

from pathlib import Path
from typing import Any, ClassVar, Literal, Self

import msgspec
from msgspec import Struct

from supervisor.agents.coerce import JsonObject, amount, digest, salvage, table
from supervisor.agents.shell_tools import command_of
from supervisor.bounded import remember
from supervisor.events import (
    IMAGE_MARK,
    PERSON_SHELL,
    Action,
    AgentState,
    AnyEvent,
    CallFinished,
    CallStarted,
    CallStatus,
    Edit,
    Moved,
    Prompted,
    Said,
    SessionStarted,
    StateReported,
    Totalled,
    TurnEnded,
    Unread,
    Used,
)
from supervisor.text import show_path

MOST_OPEN = 256  # calls that wait for a result; beyond it the oldest is forgotten
MISSHAPEN = (AttributeError, LookupError, TypeError, ValueError, OverflowError, RecursionError)


class OpenCall(Struct, omit_defaults=True):
    call: CallStarted
    edits: tuple[Edit, ...] = ()  # what it will have done if it succeeds
    output: str = ""  # so far, for a command that is polled
    guessed: bool = False  # a shell by its looks. Its success may only mean that the command was started
    polls: str = ""  # the running command that this call asks about


def status_of(exit_code: int | None) -> CallStatus:
    return "unknown" if exit_code is None else "error" if exit_code else "ok"


class Reader(Struct, kw_only=True, omit_defaults=True):
    """Turns one log's records into events, which gather in `out`."""

    agent: ClassVar[str]
    placed_later: ClassVar[bool] = False  # another file, which may be written later, says where a session started
    folder_mark: ClassVar[bytes] = b""  # is in each record that says where the session works, if that can change
    decoder: ClassVar["msgspec.json.Decoder[Any]"] = msgspec.json.Decoder()

    session: str
    log: str = ""
    subagent: str = ""
    cwd: str = ""
    version: str = ""
    model: str = ""
    at: float = 0.0
    count: int = 0  # records so far; unlike an offset, it is the same with CRLF or blank lines
    calls: dict[str, OpenCall] = {}
    out: list[AnyEvent] = []

    @classmethod
    def recognise(cls, row: JsonObject, path: Path) -> Self | None:
        """A reader for the log, if this record shows that the log is in this format."""
        return None

    @classmethod
    def expects(cls, row: JsonObject) -> bool:
        """Whether this record may come before one that is recognised."""
        return False

    @classmethod
    def recognise_document(cls, document: JsonObject, path: Path) -> Self | None:
        """The same, for a log that is one JSON document."""
        return None

    @classmethod
    def folder_in(cls, row: JsonObject) -> str:
        """Where the session works, if this record says."""
        return ""

    def introduced(self, row: JsonObject) -> bool:
        """Sees the first records, until it knows all that `SessionStarted` holds."""
        return True

    def records(self, document: JsonObject) -> list[Any]:
        """A document's records, in the form that `record` takes."""
        return []

    def record(self, row: JsonObject) -> None:
        raise NotImplementedError

    def end(self) -> None:
        """The log is over: give what was held back."""

    def begin(self, path: Path) -> None:
        self.log = show_path(str(path))
        self.out.append(
            SessionStarted(
                key=self.own_key("session"),
                at=self.at,
                session=self.session,
                agent=self.agent,
                cwd=self.cwd,
                log=self.log,
                version=self.version,
            )
        )

    def line(self, line: bytes) -> None:
        try:
            row = self.decoder.decode(line)
        except (ValueError, RecursionError):
            if line.strip():
                for row in salvage(line) or [line.strip()[:200]]:
                    self.feed(row)
        else:
            self.feed(row)

    def feed(self, row: Any) -> None:
        self.count += 1
        try:
            self.record(row)
        except MISSHAPEN:
            self.unread("broken")

    def take(self) -> list[AnyEvent]:
        events, self.out = self.out, []
        return events

    def own_key(self, name: object) -> str:
        """A key for what no other log repeats."""
        return f"{self.agent}:{self.session}:{self.subagent}:{name}"

    def unread(self, reason: Literal["broken", "unknown", "oversized"], record_type: object = "") -> None:
        key, name = self.own_key(f"{reason}:{self.count}"), str(record_type or "")[:80]
        self.out.append(Unread(key=key, at=self.at, session=self.session, reason=reason, record_type=name))

    def prompted(self, key: str, text: str, image: bool = False, mid_turn: bool = False) -> None:
        if image and "[image" not in text.lower():
            text = f"{text.strip()} {IMAGE_MARK}"
        if not self.subagent and (text := text.strip()):
            self.out.append(
                Prompted(key=f"{key}:prompt", at=self.at, session=self.session, text=text, mid_turn=mid_turn)
            )

    def objected(self, key: str, words: str) -> None:
        """What the person typed while rejecting a call is a prompt, even if the call was a sub-agent's."""
        if words := words.strip():
            self.out.append(Prompted(key=f"{key}:objection", at=self.at, session=self.session, text=words))

    def person_call(self, key: str, call_id: str, command: str, cwd: str = "") -> OpenCall:
        return self.call(key, call_id, PERSON_SHELL, None, "shell", command=command, cwd=cwd, counted=False)

    def person_ran(self, opened: OpenCall, output: str, exit_code: int | None = None, cut: bool = False) -> None:
        """For a log that gives the person's command and its output in one record."""
        self.out.append(opened.call)
        self.finish(opened, status_of(exit_code), output, exit_code, cut)

    def said(self, key: str, text: str) -> None:
        if text := text.strip():
            self.out.append(
                Said(key=f"{key}:said", at=self.at, session=self.session, text=text, subagent=self.subagent)
            )

    def turn_ended(self, key: str) -> None:
        if not self.subagent:
            self.out.append(TurnEnded(key=f"{key}:end", at=self.at, session=self.session))

    def reported(self, key: str, state: AgentState, detail: str = "") -> None:
        self.out.append(
            StateReported(
                key=f"{key}:{state}",
                at=self.at,
                session=self.session,
                state=state,
                detail=detail,
                subagent=self.subagent,
            )
        )

    def moved(self, cwd: str) -> None:
        if cwd and cwd != self.cwd:
            self.cwd = cwd
            self.out.append(Moved(key=self.own_key(f"moved:{self.count}"), at=self.at, session=self.session, cwd=cwd))

    def usage(
        self, key: str, fresh: Any, output: Any, read: Any, written: Any = 0, cost: float | None = None, **more: Any
    ) -> Used:
        return Used(
            key=f"{key}:usage",
            at=self.at,
            session=self.session,
            model=self.model,
            input=amount(fresh),
            output=amount(output),
            cache_read=amount(read),
            cache_write=amount(written),
            cost_usd=cost or None,  # agents write 0 for a model whose price they do not know
            **more,
        )

    def totalled(self, series: str, cost: float, tokens: int, models: tuple[str, ...], cost_known: bool = True) -> None:
        self.out.append(
            Totalled(
                key=f"{series}:total:{tokens}",
                at=self.at,
                session=self.session,
                series=series,
                cost_usd=cost,
                tokens=tokens,
                models=models,
                cost_known=cost_known,
            )
        )

    def anthropic_usage(self, key: str, usage: JsonObject, cost: float | None = None) -> Used:
        """From the `usage` of a response of Anthropic's API."""
        lives = table(usage.get("cache_creation"))
        hourly = amount(lives.get("ephemeral_1h_input_tokens"))
        written = amount(usage.get("cache_creation_input_tokens")) or hourly + amount(
            lives.get("ephemeral_5m_input_tokens")
        )
        tokens = usage.get("input_tokens"), usage.get("output_tokens"), usage.get("cache_read_input_tokens"), written
        return self.usage(key, *tokens, cost, cache_write_1h=min(hourly, written), fast=usage.get("speed") == "fast")

    def call(
        self,
        key: str,
        call_id: str,
        tool: str,
        arguments: Any,
        action: Action = "other",
        *,
        command: str = "",
        cwd: str = "",
        paths: tuple[str, ...] = (),
        edits: tuple[Edit, ...] = (),
        counted: bool = True,
    ) -> OpenCall:
        cwd, guessed = cwd or self.cwd, command_of(tool, arguments) if action == "other" else ""
        if guessed:
            action, command = "shell", guessed
        started = CallStarted(
            key=key,
            at=self.at,
            session=self.session,
            call_id=call_id,
            tool=tool,
            action=action,
            command=command,
            cwd=cwd,
            paths=paths or (tuple([edit.path for edit in edits]) if edits else ()),
            # A command's description and timeout do not make it another call.
            digest=digest((command, cwd) if action == "shell" else (tool, arguments)),
            subagent=self.subagent,
            counted=counted,
        )
        return OpenCall(started, edits, guessed=bool(guessed))

    def start(self, opened: OpenCall) -> None:
        remember(self.calls, opened.call.call_id, opened, MOST_OPEN)
        self.out.append(opened.call)

    def finish(
        self,
        opened: OpenCall,
        status: CallStatus,
        output: str = "",
        exit_code: int | None = None,
        cut: bool = False,
        key: str = "",
    ) -> None:
        call = opened.call
        silent = status == "ok" and call.action in ("read", "edit")
        self.out.append(
            CallFinished(
                key=f"{key or call.key}:result",
                at=self.at,
                session=self.session,
                call_id=call.call_id,
                tool=call.tool,
                action=call.action,
                command=call.command,
                cwd=call.cwd,
                paths=call.paths,
                digest=call.digest,
                subagent=call.subagent,
                status=status,
                exit_code=None if opened.guessed else exit_code,
                output="" if silent else output,
                cut=cut,
                edits=opened.edits if status == "ok" else (),
            )
        )
