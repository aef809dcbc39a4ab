"""Claude Code: a row per content block, with results in `user` rows."""

import os
import re
from pathlib import Path
from typing import Any, Self, TypedDict

import msgspec
from msgspec import field

from supervisor.agents import edit_formats
from supervisor.agents.coerce import (
    JsonObject,
    amount,
    between,
    dollars,
    integer,
    prose,
    seconds,
    string,
    table,
    tables,
    without_blocks,
)
from supervisor.agents.hooks.states import asked_about
from supervisor.agents.reader import OpenCall, Reader, status_of
from supervisor.agents.side_files import read_side_file
from supervisor.bounded import remember
from supervisor.events import INTERRUPTED, Action, CallStatus, Edit, Used
from supervisor.lazy_regex import lazy
from supervisor.text import head_and_tail, show_path

_ACTIONS: dict[str, Action] = {
    **dict.fromkeys(("Bash", "PowerShell"), "shell"),
    **dict.fromkeys(("Edit", "MultiEdit", "Write", "NotebookEdit"), "edit"),
    **dict.fromkeys(("Read", "NotebookRead", "Grep", "Glob", "LS"), "read"),
    **dict.fromkeys(("Task", "Agent"), "delegate"),
}
_TOKENS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
_UNIQUE_ID = 24  # characters; a gateway may give responses shorter ids, which repeat
_QUESTIONS = ("AskUserQuestion", "ExitPlanMode")
_SILENT = frozenset(
    """agent-color agent-name agent-setting ai-title api-request api-request-blob api-request-route api-request-shape
    atis-latch attribution-snapshot bridge-session content-replacement custom-title declined-call
    file-history-delta file-history-snapshot last-prompt mode permission-mode pr-link progress summary tag
    tools-used worktree-state""".split()  # noqa: SIM905
)
_HARNESS_BLOCKS = ("<system-reminder", "<system_instruction", "<system-instruction", "<ide_")
_HARNESS_TEXTS = (
    *("<command-", "<local-command-", "<bash-", "<user-prompt-submit-hook", "<user-memory-input", "<teammate-message"),
    *("Stop hook feedback:", "Caveat: The messages below", "This session is being continued from"),
)
_DENIED = (
    "The user doesn't want to",
    "PreToolUse:",
    "Permission to use",
    "Permission for this",
    "Claude requested perm",
)
_STOPPED = ("[Request interrupted", "Cancelled", "Sibling tool call", "Command timed out", "Command was aborted")
# A slash command that goes to the model. The built-in ones, such as /clear, start with their name instead.
_OWN_COMMAND = lazy(
    r"<command-message>[^<]{0,200}</command-message>\s"
    r"<command-name>([^<]{1,200})</command-name>(?:\s<command-args>)?"
)
_OBJECTION = lazy(
    r"The user doesn't want to [^\n]{0,300}?the user said:\n(?!The user wants to clarify)(.*?)"
    r"(?:\n\nNote: The user's next message|\s{0,4}<system-reminder>|\Z)",
    re.S,
)
_EXIT = lazy(r"Exit code (-?\d{1,10})(?:\n|$)")
_ENDED_WITH = lazy(r"exit code (-?\d{1,10})\)?$")
_BACKGROUND = lazy(r"Command (?:running in|did not complete|was manually)[^\n]{0,200}?\bID: ([\w-]{1,64})")
_CUT = lazy(r"\.\.\. \[\d{1,12} (?:lines|characters) truncated\] \.\.\.")


class _Details(TypedDict, total=False):
    type: Any
    stdout: Any
    stderr: Any
    interrupted: Any
    returnCodeInterpretation: Any
    exitMeaning: Any
    backgroundTaskId: Any
    structuredPatch: Any
    shellId: Any
    status: Any
    exitCode: Any
    task: Any


class _Row(TypedDict, total=False):
    """Names the fields to decode, so that file copies and request dumps are skipped."""

    type: Any
    subtype: Any
    uuid: Any
    timestamp: Any
    cwd: Any
    relocatedCwd: Any
    error: Any
    isSidechain: Any
    agentId: Any
    message: Any
    content: Any
    attachment: Any
    toolUseResult: _Details | str | None
    toolDenialKind: Any
    toolCallEnded: Any
    toolUseId: Any
    name: Any
    input: Any
    promptUuid: Any
    turnPromptId: Any
    promptSource: Any
    hookErrors: Any
    isMeta: Any
    isCompactSummary: Any
    costUSD: Any
    totalCostUSD: Any
    total_cost_usd: Any
    modelUsage: Any
    hasUnknownModelCost: Any
    startTime: Any


class ClaudeCode(Reader, kw_only=True):
    agent = "claude-code"
    folder_mark = b'wd"'
    decoder = msgspec.json.Decoder(_Row)

    turn: str = ""  # the row that opened this turn, in the versions that write `call-started`
    working: bool = False
    background: dict[str, OpenCall] = field(default_factory=dict)
    early: dict[str, tuple[str, JsonObject]] = field(default_factory=dict)  # results written before their calls
    responses: dict[str, str] = field(default_factory=dict)  # the latest message ids, each with its usage's key
    spent: Used | None = None  # old versions give a response's full usage only in its last row
    typed_command: str = ""  # the id of the person's `!command`, whose output is in a later row

    @classmethod
    def recognise(cls, row: JsonObject, path: Path) -> Self | None:
        if row.get("type") not in ("user", "assistant") or "content" not in table(row.get("message")):
            return None
        return cls(
            session=string(row.get("sessionId")) or show_path(path.stem),
            subagent=_subagent(row),
            cwd=string(row.get("cwd")),
            version=string(row.get("version")),
            at=seconds(row.get("timestamp")),
        )

    @classmethod
    def expects(cls, row: JsonObject) -> bool:
        return string(row.get("type")) in (*_SILENT, "cost-state") or ("sessionId" in row and "type" in row)

    @classmethod
    def folder_in(cls, row: JsonObject) -> str:
        return string(row.get("relocatedCwd") or row.get("cwd"))

    def record(self, row: JsonObject) -> None:
        kind = row.get("type")
        if kind in _SILENT:
            return
        if kind in ("cost-state", "result"):
            self._totalled(row)
            return
        self.at = seconds(row.get("timestamp")) or self.at
        self.subagent = _subagent(row)
        self.cwd = string(row.get("cwd")) or self.cwd
        key = f"claude-code:{uuid}" if (uuid := row.get("uuid")) else self.own_key(self.count)
        if kind == "assistant":
            self._assistant(key, row["message"], dollars(row.get("costUSD")))
            if row.get("error") == "rate_limit":
                self._rest(key)
                self.reported(key, "limited", prose(row["message"]["content"]))
        elif kind == "relocated":
            self.moved(self.folder_in(row))
        elif kind == "user":
            self._user(key, row)
        elif kind == "call-started":
            scope = f"claude-code:{turn}" if (turn := row.get("promptUuid")) else key
            self._call(scope, string(row["toolUseId"]), string(row["name"]), table(row.get("input")))
        elif kind == "attachment":
            attachment = table(row.get("attachment"))
            if attachment.get("type") == "queued_command":
                typed = attachment.get("commandMode", "prompt") == "prompt" and not attachment.get("isMeta")
                self._words(key, attachment.get("prompt"), typed, mid_turn=True)
        elif kind == "queue-operation":
            self._notified(string(row.get("content")), delivered=False)
        elif kind != "system":
            self.unread("unknown", kind)
        elif row.get("subtype") in ("turn_duration", "stop_hook_summary") and not row.get("hookErrors"):
            self._rest(key)

    def end(self) -> None:
        if self.spent:
            self.out.append(self.spent)
            self.spent = None

    def _rest(self, key: str) -> None:
        self.end()
        if self.subagent:
            self.reported(key, "done")
        elif self.working:
            self.working = False
            self.turn_ended(key)

    def _totalled(self, row: JsonObject) -> None:
        """`result` closes what `claude -p` prints as a stream, and `cost-state` a session's own log."""
        self.end()
        cost, models = dollars(row.get("totalCostUSD", row.get("total_cost_usd"))), table(row.get("modelUsage"))
        tokens = sum(amount(table(usage).get(name)) for usage in models.values() for name in _TOKENS)
        series = f"claude-code:{integer(row.get('startTime')) or self.session}"
        if cost is not None and tokens:
            self.totalled(series, cost, tokens, tuple(models), not row.get("hasUnknownModelCost"))

    def _assistant(self, key: str, message: JsonObject, cost: float | None) -> None:
        content, stop = message["content"], message.get("stop_reason")
        response = string(message.get("id")) or key
        first = self.responses.get(response)
        if first is None:
            self.end()
            # A forked sub-agent repeats its parent's response in a row with a new uuid.
            unique = response != key and len(response) >= _UNIQUE_ID
            remember(self.responses, response, f"claude-code:{response}" if unique else key, 8)
        usage, model = message.get("usage"), string(message.get("model"))
        waiting = first is None or (self.spent is not None and self.spent.key == f"{first}:usage")
        if waiting and type(usage) is dict and model != "<synthetic>":
            self.model = model
            self.spent = self.anthropic_usage(self.responses[response], usage, cost)
        self.working = self.working or not self.subagent
        if text := prose(content):
            self.said(key, text)
        for block in tables(content):
            if block.get("type") == "tool_use":
                scope = self.turn if self.turn and not self.subagent else key
                self._call(scope, string(block["id"]), string(block["name"]), table(block.get("input")))
        if text and stop in ("end_turn", "stop_sequence"):
            self._rest(key)
        elif stop or "stop_reason" not in message:  # a response that goes on has the key, with null
            self.end()

    def _call(self, scope: str, call_id: str, tool: str, arguments: JsonObject) -> None:
        if call_id in self.calls:
            return
        action = _ACTIONS.get(tool, "other")
        path = string(arguments.get("file_path") or arguments.get("notebook_path") or arguments.get("path"))
        opened = self.call(
            f"{scope}:{call_id}",
            call_id,
            tool,
            arguments,
            action,
            command=string(arguments.get("command")) if action == "shell" else "",
            paths=(path,) if path and action in ("read", "edit") else (),
            edits=(_planned(tool, path, arguments),) if path and action == "edit" else (),
        )
        self.start(opened)
        if tool in _QUESTIONS:
            question = "approve the plan" if tool == "ExitPlanMode" else asked_about(tool, arguments, self.cwd)
            self.reported(opened.call.key, "waiting", question)
        if early := self.early.pop(call_id, None):
            self._result(early[0], self.calls.pop(call_id), early[1], {})

    def _user(self, key: str, row: JsonObject) -> None:
        content = row["message"]["content"]
        results = [block for block in tables(content) if block.get("type") == "tool_result"]
        for block in results:
            call_id = string(block["tool_use_id"])
            if opened := self.calls.pop(call_id, None):
                self._result(f"{key}:{call_id}", opened, block, row)
            else:
                kept = {
                    "content": head_and_tail(prose(block.get("content")), 30_000),
                    "is_error": bool(block.get("is_error")),
                }
                remember(self.early, call_id, (f"{key}:{call_id}", kept), 8)
        if results or self.subagent:
            return
        if row.get("turnPromptId"):
            self.turn = key
        self.end()
        self.responses.clear()
        self.early.clear()
        harness = row.get("isMeta") or row.get("isCompactSummary") or row.get("promptSource") == "system"
        self._words(key, content, not harness)

    def _words(self, key: str, content: Any, typed: bool, mid_turn: bool = False) -> None:
        parts = [content] if type(content) is str else [string(block.get("text")) for block in tables(content)]
        text = "\n".join(filter(None, (without_blocks(part, _HARNESS_BLOCKS) for part in parts)))
        if text.startswith("<task-notification>"):
            self._notified(text, delivered=True)
        elif text.startswith(("<bash-input>", "<bash-stdout>", "<bash-stderr>")):
            self._person_shell(key, text)
        elif text.startswith("[Request interrupted"):
            self._rest(key)
            self.reported(key, "done", INTERRUPTED)
        elif typed and (command := _OWN_COMMAND.match(text)):
            self.prompted(key, f"{command[1]} {text[command.end() :].removesuffix('</command-args>')}".strip())
        elif typed and not text.startswith(_HARNESS_TEXTS):
            self.prompted(key, text, any(block.get("type") == "image" for block in tables(content)), mid_turn)

    def _person_shell(self, key: str, text: str) -> None:
        """The log has no exit code for these."""
        if text.startswith("<bash-input>"):
            command, _, text = text.removeprefix("<bash-input>").partition("</bash-input>")
            self.typed_command = key.removeprefix("claude-code:")
            self.start(self.person_call(key, self.typed_command, command.strip()))
        if "<bash-std" not in text or not (opened := self.calls.pop(self.typed_command, None)):
            return
        streams = (
            text.partition(f"<bash-{name}>")[2].rpartition(f"</bash-{name}>")[0] for name in ("stdout", "stderr")
        )
        output, cut = self._whole_output("\n".join(filter(None, streams)), {})
        if sent := _BACKGROUND.match(output):
            remember(self.background, sent[1], opened, 32)
        else:
            self.finish(opened, "unknown", output, None, cut, key)

    def _result(self, key: str, opened: OpenCall, block: JsonObject, row: JsonObject) -> None:
        action, details = opened.call.action, table(row.get("toolUseResult"))
        text = prose(block.get("content"))
        if block.get("is_error"):
            text = text.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>")
            code = None
            if exited := _EXIT.match(text):
                code, text = int(exited[1]), text[exited.end() :]
            status = _refusal(row, text, ran=bool(exited))
            if code is None and action == "shell" and status == "error" and not text.startswith("InputValidation"):
                code = 1
            self.finish(opened, status, text, code, _is_cut(text), key)
            if not exited and (objection := _OBJECTION.match(text)):
                self.objected(key, objection[1])
        elif action == "shell":
            self._ran(key, opened, text, details)
        else:
            if opened.edits and (patch := tables(details.get("structuredPatch"))):
                kind = "add" if details.get("type") == "create" else "modify"
                opened.edits = (Edit(opened.edits[0].path, kind, "".join(map(_hunk, patch))),)  # type: ignore[arg-type]
            self.finish(opened, "ok", text, key=key)
            if self.background and ("shellId" in details or "task" in details):
                self._polled(table(details.get("task")) or details)

    def _ran(self, key: str, opened: OpenCall, text: str, details: JsonObject) -> None:
        sent = _BACKGROUND.match(text)
        if task := string(details.get("backgroundTaskId")) or (sent[1] if sent else ""):
            remember(self.background, task, opened, 32)
            return
        text, cut = self._whole_output(text, details)
        if details.get("interrupted"):
            self.finish(opened, "interrupted", text, None, cut, key)
        else:
            excused = details.get("exitMeaning") or details.get("returnCodeInterpretation")
            self.finish(opened, "ok", text, 1 if excused else 0, cut, key)

    def _whole_output(self, text: str, details: JsonObject) -> tuple[str, bool]:
        """With whether it is cut."""
        if text.startswith("<persisted-output>"):
            name = os.path.basename(between(text, "saved to: ", "\n"))
            folder = os.path.dirname(self.log)
            session = os.path.dirname(folder) if folder.endswith("/subagents") else self.log.removesuffix(".jsonl")
            return read_side_file(f"{session}/tool-results/{name}") or (_streams(details) or text, True)
        return "" if text == "(Bash completed with no output)" else text, _is_cut(text)

    def _polled(self, task: JsonObject) -> None:
        name = string(task.get("shellId") or task.get("task_id"))
        if opened := self.background.get(name):
            # BashOutput gives what is new, TaskOutput all of it.
            output = string(task["output"]) if "output" in task else opened.output + _streams(task) + "\n"
            if task.get("status") in ("running", "pending"):
                opened.output = head_and_tail(output, 8000)
            else:
                self._over(name, task.get("status"), integer(task.get("exitCode")), output, _is_cut(output))

    def _notified(self, text: str, delivered: bool) -> None:
        task, state = between(text, "<task-id>", "</task-id>"), between(text, "<status>", "</status>")
        if task not in self.background or state in ("", "running"):
            return
        path = os.path.normpath(between(text, "<output-file>", "</output-file>"))
        ours = os.path.isabs(path) and "/claude" in path and path.endswith(f"/tasks/{task}.output")
        saved = read_side_file(path) if ours else None
        # With the file gone, a poll may still bring the output before the notice is delivered.
        if saved or delivered:
            exited = _ENDED_WITH.search(between(text, "<summary>", "</summary>")[-40:])
            code = int(exited[1]) if exited else None
            self._over(task, state, code, *(saved or (self.background[task].output, True)))

    def _over(self, task: str, state: Any, code: int | None, output: str, cut: bool) -> None:
        status = "interrupted" if state in ("killed", "stopped") else "error" if state == "failed" else status_of(code)
        self.finish(self.background.pop(task), status, output, code, cut)


def _subagent(row: JsonObject) -> str:
    return (string(row.get("agentId")) or "sidechain") if row.get("isSidechain") else ""


def _refusal(row: JsonObject, text: str, ran: bool) -> CallStatus:
    if row.get("toolCallEnded") or text.startswith(_STOPPED) or "\nCommand timed out after " in text[-80:]:
        return "interrupted"
    return "denied" if row.get("toolDenialKind") or (not ran and text.startswith(_DENIED)) else "error"


def _is_cut(text: str) -> bool:
    return " truncated] ..." in text and bool(_CUT.search(text))


def _streams(details: JsonObject) -> str:
    return "\n".join(filter(None, (string(details.get("stdout")), string(details.get("stderr")))))


def _planned(tool: str, path: str, arguments: JsonObject) -> Edit:
    if tool == "Write":
        return edit_formats.added(path, string(arguments.get("content")))
    changes = tables(arguments.get("edits")) or [arguments]
    pairs = [(string(c.get("old_string")), string(c.get("new_string") or c.get("new_source"))) for c in changes]
    return Edit(path, "modify", "".join([edit_formats.replaced(old, new) for old, new in pairs]))


def _hunk(hunk: JsonObject) -> str:
    title = f"@@ -{hunk.get('oldStart')},{hunk.get('oldLines')} +{hunk.get('newStart')},{hunk.get('newLines')} @@"
    return "\n".join([title, *hunk["lines"], ""])
