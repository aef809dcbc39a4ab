"""pi: a header, and then one entry for each message."""

import os
from pathlib import Path
from typing import Self

from supervisor.agents.coerce import JsonObject, amount, dollars, integer, prose, seconds, string, table, tables
from supervisor.agents.rate_limits import in_words, is_rate_limit
from supervisor.agents.reader import OpenCall, Reader, status_of
from supervisor.agents.side_files import read_side_file
from supervisor.agents.tool_calls import open_call, take_diff
from supervisor.lazy_regex import lazy

_SILENT = ("model_change", "thinking_level_change", "custom", "custom_message", "label", "session_info", "context_edit")
_PAID = ("usage", "compaction", "branch_summary")
_SILENT_ROLES = ("system", "custom", "hookMessage", "branchSummary", "compactionSummary")
_EXITED = lazy(r"Command exited with code (\d{1,10})")
_STOPPED = ("Command aborted", "Command timed out after ", "Command terminated without ", "Operation aborted")


class Pi(Reader, kw_only=True):
    agent = "pi"

    in_turn: bool = False

    @classmethod
    def recognise(cls, row: JsonObject, path: Path) -> Self | None:
        # A home-made agent's header has a `time` instead.
        if row.get("type") != "session" or not row.keys() >= {"id", "cwd", "timestamp", "version"}:
            return None
        return cls(session=string(row["id"]), cwd=string(row["cwd"]), at=seconds(row["timestamp"]))

    def record(self, row: JsonObject) -> None:
        kind, before = row.get("type"), self.at
        if kind == "session" or kind in _SILENT:
            return
        # A fork keeps the ids, which are too short to be unique without their times.
        key = f"pi:{row['id']}:{row.get('timestamp')}" if "id" in row else self.own_key(self.count)
        self.at = seconds(row.get("timestamp")) or self.at
        if kind in _PAID:
            self._used(key, row)
        elif kind == "message":
            self._message(key, row["message"], before)
        else:
            self.unread("unknown", kind)

    def _message(self, key: str, message: JsonObject, before: float) -> None:
        role, content = message.get("role"), message.get("content")
        if role == "user":
            # The message has the time at which it was typed, and its entry the time at which pi took it up.
            steers = self.in_turn and 0 < seconds(message.get("timestamp")) <= before
            self.prompted(key, prose(content), any(part.get("type") == "image" for part in tables(content)), steers)
            self.in_turn = True
        elif role == "assistant":
            self._response(key, message)
        elif role == "toolResult":
            self._used(key, message)
            if opened := self.calls.pop(message["toolCallId"], None):
                self._result(opened, message)
        elif role == "bashExecution":
            opened = self.person_call(key, key, string(message["command"]))
            code, cut = integer(message.get("exitCode")), bool(message.get("truncated"))
            self.person_ran(opened, string(message.get("output")), code, cut)
        elif role not in _SILENT_ROLES:
            self.unread("unknown", role)

    def _response(self, key: str, message: JsonObject) -> None:
        reason, error = message.get("stopReason"), string(message.get("errorMessage"))
        self._used(key, message)
        self.said(key, prose(message.get("content")))
        # The calls of a response that broke off are never run.
        parts = [] if reason in ("error", "aborted") else tables(message.get("content"))
        calls = [part for part in parts if part.get("type") == "toolCall"]
        for call in calls:
            call_id = string(call["id"])
            self.start(open_call(self, f"{key}:{call_id}", call_id, string(call["name"]), call.get("arguments")))
        self.in_turn = bool(calls)
        if reason == "error" and is_rate_limit(error):
            self.reported(key, "limited", in_words(error))
        elif not calls:
            self.turn_ended(key)

    def _used(self, key: str, entry: JsonObject) -> None:
        if (usage := table(entry.get("usage"))) and any(usage.get(name) for name in ("input", "output", "cacheRead")):
            self.model = string(entry.get("model")) or self.model
            fresh, output, read, written = map(usage.get, ("input", "output", "cacheRead", "cacheWrite"))
            # A model whose price pi does not know costs 0 there.
            cost = dollars(table(usage.get("cost")).get("total")) or None
            hourly = min(amount(usage.get("cacheWrite1h")), amount(written))
            self.out.append(self.usage(key, fresh, output, read, written, cost, cache_write_1h=hourly))

    def _result(self, opened: OpenCall, message: JsonObject) -> None:
        failed, details = bool(message.get("isError")), table(message.get("details"))
        if opened.call.action == "shell" and not opened.guessed:
            # Any later part is an extension's.
            self._ran(opened, prose(tables(message.get("content"))[:1]), failed, details)
            return
        text = prose(message.get("content"))
        take_diff(opened, details.get("patch"))
        self.finish(opened, "ok" if not failed else "interrupted" if text.startswith(_STOPPED) else "error", text)

    def _ran(self, opened: OpenCall, text: str, failed: bool, details: JsonObject) -> None:
        output, _, last = text.rpartition("\n\n") if failed else (text, "", "")
        exited, stopped = _EXITED.fullmatch(last), last.startswith(_STOPPED)
        if failed and not (exited or stopped):
            self.finish(opened, "error" if text.startswith("Validation failed") else "denied", text)
            return
        cut, path = bool(table(details.get("truncation")).get("truncated")), string(details.get("fullOutputPath"))
        if cut:
            ours = os.path.isabs(path) and os.path.basename(path).startswith("pi-bash-")
            output, cut = (read_side_file(path) if ours else None) or (output.rpartition("\n\n[Showing ")[0], True)
        code = int(exited[1]) if exited else None if stopped else 0
        self.finish(
            opened, "interrupted" if stopped else status_of(code), "" if output == "(no output)" else output, code, cut
        )
