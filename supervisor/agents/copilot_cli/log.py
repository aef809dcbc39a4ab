"""GitHub Copilot CLI: plain events, with a sub-agent's in the same file."""

import os
from pathlib import Path
from typing import Self

from msgspec import field

from supervisor.agents.coerce import JsonObject, amount, between, integer, seconds, string, table
from supervisor.agents.rate_limits import in_words
from supervisor.agents.reader import OpenCall, Reader, status_of
from supervisor.agents.side_files import read_side_file
from supervisor.agents.tool_calls import open_call, take_diff
from supervisor.bounded import remember
from supervisor.lazy_regex import lazy
from supervisor.text import head_and_tail, show_path

_SILENT = ("session.", "assistant.", "hook.", "permission.", "subagent.", "system.", "skill.", "tool.", "model.")
_OBJECTION = "The user rejected this tool call. User feedback: "
_EXITED = lazy(r"<(?:shellId: ([\w-]+) completed|exited) with exit code (-?\d{1,10})>")
_RUNNING = lazy(r"<command (?:with|started in [\w ]{1,30} with) (?:shellId|sessionId|id): ([\w-]+)")
_TOKENS = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")  # input includes the cached ones


class CopilotCli(Reader, kw_only=True):
    agent = "copilot-cli"

    has_usage_records: bool = False
    counted: dict[str, list[int]] = field(default_factory=dict)  # by model, the `_TOKENS` that were given so far
    counts_all: bool = False  # false for a place saved by a release that kept no such count
    running: dict[str, OpenCall] = field(default_factory=dict)
    exits: dict[str, int] = field(default_factory=dict)  # of background commands whose output is not yet read

    @classmethod
    def recognise(cls, row: JsonObject, path: Path) -> Self | None:
        data = table(row.get("data"))
        if row.get("type") not in ("session.start", "user.message", "tool.execution_start") or not data:
            return None
        return cls(
            session=string(data.get("sessionId")) or show_path(path.absolute().parent.name),
            cwd=string(table(data.get("context")).get("cwd")),
            version=string(data.get("copilotVersion")),
            at=seconds(row.get("timestamp")),
            counts_all=True,
        )

    def record(self, row: JsonObject) -> None:
        kind, data, name = string(row.get("type")), table(row.get("data")), string(row.get("id"))
        key = f"copilot-cli:{name}" if len(name) >= 32 else self.own_key(name or self.count)  # a fork keeps the ids
        self.at = seconds(row.get("timestamp")) or self.at
        self.subagent = string(row.get("agentId") or data.get("parentToolCallId"))
        if kind == "tool.execution_start":
            call_id = string(data["toolCallId"])
            opened = open_call(self, key, call_id, string(data["toolName"]), data.get("arguments"))
            if opened.call.action == "other":
                opened.polls = str(table(data.get("arguments")).get("shellId") or "")
            self.start(opened)
        elif kind == "tool.execution_complete":
            if waiting := self.calls.pop(data["toolCallId"], None):
                self._result(waiting, data)
        elif kind == "assistant.message":
            self._message(key, data)
        elif kind == "user.message":
            text = string(data.get("content"))
            if data.get("source") in (None, "user") and not text.startswith(("<system_", "<skill-context")):
                self.prompted(key, text, mid_turn=data.get("delivery") == "steering")
        elif kind == "session.usage_record":
            usage, self.has_usage_records = table(data.get("usage")), True
            self.model = string(usage.get("model"))
            self._used(key, [amount(usage.get(name)) for name in _TOKENS])
        elif kind == "session.shutdown":
            self._totals(key, table(data.get("modelMetrics")))
        elif kind in ("session.resume", "session.context_changed"):
            self.cwd = string(table(data.get("context", data)).get("cwd")) or self.cwd
        elif kind == "system.notification":
            notice = table(data.get("kind"))
            shell, code = str(notice.get("shellId")), integer(notice.get("exitCode"))
            if shell in self.running and code is not None:
                remember(self.exits, shell, code, 8)
        elif kind == "session.error" and data.get("errorType") in ("rate_limit", "quota"):
            self.reported(key, "limited", in_words(string(data.get("message"))))
        elif kind == "permission.requested":
            asked = table(data.get("permissionRequest"))
            subject = asked.get("fullCommandText") or asked.get("fileName") or asked.get("intention")
            self.reported(key, "waiting", string(subject)[:500])
        elif kind == "permission.completed":
            self.reported(key, "working")
        elif kind == "abort":
            self.turn_ended(key)
        elif not kind.startswith(_SILENT):
            self.unread("unknown", kind)

    def end(self) -> None:
        for shell, code in self.exits.items():
            if opened := self.running.pop(shell, None):
                self.finish(opened, status_of(code), opened.output, code, cut=True)
        self.exits.clear()

    def _used(self, key: str, tokens: list[int], **more: bool) -> None:
        sent, output, read, written = tokens
        before = self.counted.get(self.model, [0] * len(tokens))
        remember(self.counted, self.model, [old + new for old, new in zip(before, tokens, strict=True)], 32)
        self.out.append(self.usage(key, sent - read - written, output, read, written, **more))

    def _totals(self, key: str, models: JsonObject) -> None:
        """Older versions give input tokens nowhere else."""
        if self.has_usage_records or not self.counts_all:
            return
        unnamed = self.counted.pop("", [0] * len(_TOKENS))[1]  # the oldest name no model for a message
        for model, metrics in models.items():
            self.model = model
            usage, before = table(table(metrics).get("usage")), self.counted.setdefault(self.model, [0] * len(_TOKENS))
            claimed = max(min(unnamed, amount(usage.get("outputTokens")) - before[1]), 0)
            before[1], unnamed = before[1] + claimed, unnamed - claimed
            rest = [max(amount(usage.get(name)) - old, 0) for name, old in zip(_TOKENS, before, strict=True)]
            self._used(f"{key}:{self.model}", rest, summed=True)

    def _message(self, key: str, data: JsonObject) -> None:
        self.said(key, string(data.get("content")))
        if "outputTokens" in data and not self.has_usage_records:
            self.model = string(data.get("model"))
            self._used(key, [0, amount(data["outputTokens"]), 0, 0], partial=True)
        if not data.get("toolRequests"):
            self.end()
            self.turn_ended(key)

    def _result(self, opened: OpenCall, data: JsonObject) -> None:
        result, error = table(data.get("result")), table(data.get("error"))
        text = string(result.get("content"))
        if data.get("success") is False:
            denied, text = error.get("code") in ("denied", "rejected"), string(error.get("message")) or text
            self.finish(opened, "denied" if denied else "error", text)
            if denied and text.startswith(_OBJECTION):
                self.objected(opened.call.key, text.removeprefix(_OBJECTION))
        elif opened.call.action == "shell":
            self._ran(opened, text, integer(table(data.get("shellExecution")).get("exitCode")))
        else:
            if command := self.running.pop(opened.polls, None):
                if opened.call.tool.startswith("stop_"):
                    self.finish(command, "interrupted", command.output)
                else:
                    self._ran(command, text, self.exits.get(opened.polls))
                text = ""
            take_diff(opened, result.get("detailedContent"))
            self.finish(opened, "ok", text)

    def _ran(self, opened: OpenCall, text: str, code: int | None) -> None:
        # The line that gives the state is the last, unless a hook has added to it.
        start = max(text.rfind(mark) for mark in ("<shellId: ", "<exited with ", "<command with ", "<command started "))
        exited, running = _EXITED.match(text, max(start, 0)), _RUNNING.match(text, max(start, 0))
        if exited or running:
            text = text[:start].removesuffix("\n")
        if exited and code is None:
            code = int(exited[2])
        cut = text.startswith("Output too large to read at once")
        if cut:
            path = between(text, "Saved to: ", "\n")
            ours = os.path.isabs(path) and "copilot-tool-output-" in os.path.basename(path)
            text, cut = (read_side_file(path) if ours else None) or (text.partition(" chars):\n")[2], True)
        text = text if text.startswith(opened.output) else opened.output + text
        if running and code is None:
            opened.output = head_and_tail(text, 8000)
            remember(self.running, running[1], opened, 8)
        else:
            self.finish(opened, status_of(code), text, code, cut)
