"""OpenCode: messages made of parts, from an export or from its store. A record is one part with its message."""

import os
from pathlib import Path
from typing import Any, Self

from supervisor.agents.coerce import JsonObject, amount, digest, dollars, integer, seconds, string, table, tables
from supervisor.agents.reader import OpenCall, Reader, status_of
from supervisor.agents.side_files import read_side_file
from supervisor.agents.tool_calls import open_call, take_diff

_SILENT = ("step-start", "reasoning", "patch", "snapshot", "file", "agent", "compaction", "subtask", "retry")
_LONGEST_CALL = 120.0  # seconds, unless the model asks for more
_DENIED = ("The user rejected", "The user has specified a rule", "The user dismissed")
_OBJECTION = "The user rejected permission to use this specific tool call with the following feedback: "
_PERSON_SHELL = "The following tool was executed by the user"


def is_settled(message: JsonObject, part: JsonObject) -> bool:
    """Whether the part will not be updated again."""
    if part.get("type") == "tool":
        return table(part.get("state")).get("status") in ("completed", "error")
    streams = part.get("type") == "text" and message.get("role") == "assistant"
    return not streams or "end" in table(part.get("time")) or "completed" in table(message.get("time"))


class OpenCode(Reader, kw_only=True):
    agent = "opencode"

    person_runs: bool = False  # the next call is the person's `!command`

    @classmethod
    def recognise_document(cls, document: JsonObject, path: Path) -> Self | None:
        info = table(document.get("info"))
        if "id" not in info or "messages" not in document:
            return None
        session, parent = string(info["id"]), string(info.get("parentID"))
        return cls(
            session=parent or session,
            subagent=session if parent else "",
            cwd=string(info.get("directory")),
            version=string(info.get("version")),
            at=seconds(table(info.get("time")).get("created")),
        )

    def records(self, document: JsonObject) -> list[Any]:
        messages = tables(document["messages"])
        return [{"message": m.get("info"), "part": part} for m in messages for part in tables(m.get("parts"))]

    def record(self, row: JsonObject) -> None:
        message, part = row["message"], row["part"]
        kind, times = part.get("type"), table(message.get("time"))
        if kind in _SILENT:
            return
        # A fork gives its copies new ids, and keeps their times.
        created = integer(times.get("created"))
        key = f"{self.agent}:{created}" if created else self.own_key(part.get("id") or self.count)
        self.at = seconds(created) or self.at
        if kind == "tool":
            self._tool(key, part)
        elif kind == "step-finish":
            self.at, self.model = (
                seconds(row.get("at") or times.get("completed")) or self.at,
                string(message.get("modelID")),
            )
            tokens = table(part.get("tokens"))
            key, cache = f"{key}:{digest(tokens)}", table(tokens.get("cache"))
            output = amount(tokens.get("output")) + amount(tokens.get("reasoning"))
            cost = dollars(part.get("cost"))
            self.out.append(self.usage(key, tokens.get("input"), output, cache.get("read"), cache.get("write"), cost))
            if part.get("reason") == "stop" and not message.get("summary"):
                self.turn_ended(key)
        elif kind != "text":
            self.unread("unknown", kind)
        elif part.get("synthetic") and part.get("text") == _PERSON_SHELL:
            self.person_runs = True
        elif is_settled(message, part) and not part.get("synthetic") and not part.get("ignored"):
            text = string(part.get("text"))
            if message.get("role") == "user":
                self.person_runs = False
                quoted = text[:1] == text[-1:] == '"'  # by `opencode run`
                typed = text[1:-1].replace('\\"', '"') if quoted else text
                # A call that a kill left open stays open for ever, but not recent.
                mid_turn = bool(row.get("busy")) or any(
                    0 <= self.at - o.call.at < _LONGEST_CALL for o in self.calls.values()
                )
                self.prompted(f"{key}:{digest(text)}", typed, mid_turn=mid_turn)
            elif not message.get("summary"):
                self.said(f"{key}:{digest(text)}", text)

    def _tool(self, key: str, part: JsonObject) -> None:
        call_id, state = string(part["callID"]), part["state"]
        status, details, times = state.get("status"), table(state.get("metadata")), table(state.get("time"))
        if status == "pending":
            return  # its arguments are still to come
        if call_id not in self.calls:
            self.at = seconds(times.get("start")) or self.at
            opened = open_call(self, f"{key}:{call_id}", call_id, string(part["tool"]), state.get("input"))
            if self.person_runs and opened.call.action == "shell":
                opened = self.person_call(opened.call.key, call_id, opened.call.command)
            self.person_runs = False
            self.start(opened)
        if status not in ("completed", "error"):
            return
        opened, error = self.calls.pop(call_id), string(state.get("error"))
        self.at = seconds(times.get("end")) or self.at
        if status == "completed" and opened.call.action == "shell":
            self._ran(opened, string(state.get("output")), details)
        elif status == "completed":
            take_diff(opened, details.get("diff"))
            self.finish(opened, "ok", string(state.get("output")))
        elif details.get("interrupted") or error == "Tool execution aborted":
            self.finish(opened, "interrupted", error)
        else:
            never_ran = opened.call.action == "shell" and not details and "invalid arguments" not in error
            self.finish(opened, "denied" if never_ran or error.startswith(_DENIED) else "error", error)
            if error.startswith(_OBJECTION):
                self.objected(opened.call.key, error.removeprefix(_OBJECTION))

    def _ran(self, opened: OpenCall, output: str, details: JsonObject) -> None:
        code, cut = integer(details.get("exit")), bool(details.get("truncated"))
        for tag in ("\n\n<shell_metadata>", "\n\n<bash_metadata>"):
            output = output.partition(tag)[0]
        if output.startswith("...output truncated..."):
            output = output.split("\n\n", 2)[-1]
        path = string(details.get("outputPath"))
        if os.path.isabs(path) and os.path.dirname(os.path.normpath(path)).endswith(f"/{self.agent}/tool-output"):
            output, cut = read_side_file(path) or (output, cut)
        status = "interrupted" if code is None and "exit" in details else status_of(code)
        self.finish(opened, status, "" if output == "(no output)" else output, code, cut)


class Kilo(OpenCode, kw_only=True):
    """Its store is OpenCode's with a few more tables, and its export is OpenCode's."""

    agent = "kilo"
