"""Kiro CLI 2.x: prompts, messages and results, with the session's folder in a file beside them."""

from pathlib import Path
from typing import Self

from supervisor.agents.coerce import JsonObject, parse, seconds, string, table, tables
from supervisor.agents.reader import OpenCall, Reader, status_of
from supervisor.agents.side_files import read_side_file
from supervisor.agents.tool_calls import open_call
from supervisor.lazy_regex import lazy
from supervisor.text import show_path

_KINDS = ("Prompt", "AssistantMessage", "ToolResults", "Compaction", "Clear")
_EXIT = lazy(r"(?:exit (?:status|code): )?(-?\d{1,10})")
_CWD = lazy(r'"cwd"\s{0,8}:\s{0,8}("(?:[^"\\]|\\.){0,4096}")')


class KiroCli(Reader, kw_only=True):
    agent = "kiro-cli"
    placed_later = True

    @classmethod
    def recognise(cls, row: JsonObject, path: Path) -> Self | None:
        if row.get("kind") not in _KINDS or "version" not in row or "data" not in row:
            return None
        saved = read_side_file(str(path.with_suffix(".json")))
        cwd = _CWD.search(saved[0]) if saved else None  # a long session's file comes back cut
        at = seconds(table(table(row["data"]).get("meta")).get("timestamp"))
        return cls(session=show_path(path.stem), cwd=string(parse(cwd[1])) if cwd else "", at=at)

    def record(self, row: JsonObject) -> None:
        kind, data = row.get("kind"), table(row.get("data"))
        name, parts = string(data.get("message_id")), tables(data.get("content"))
        key = f"kiro-cli:{name}" if len(name) >= 32 else self.own_key(name or self.count)
        text = "\n".join(string(part.get("data")) for part in parts if part.get("kind") == "text")
        if kind == "Prompt":
            self.at = seconds(table(data.get("meta")).get("timestamp")) or self.at
            self.prompted(key, text)
        elif kind == "AssistantMessage":
            self.said(key, text)
            uses = [part["data"] for part in parts if part.get("kind") == "toolUse"]
            for use in uses:
                call_id, arguments = string(use["toolUseId"]), table(use.get("input"))
                arguments.pop("__tool_use_purpose", None)
                self.start(open_call(self, f"{key}:{call_id}", call_id, string(use["name"]), arguments))
            if not uses:
                self.turn_ended(key)
        elif kind == "ToolResults":
            for result in (part["data"] for part in parts if part.get("kind") == "toolResult"):
                if opened := self.calls.pop(result["toolUseId"], None):
                    self._result(opened, result)
        elif kind not in _KINDS:
            self.unread("unknown", kind)

    def _result(self, opened: OpenCall, result: JsonObject) -> None:
        values = [part.get("data") for part in tables(result.get("content"))]
        ran = next((value for value in tables(values) if "exit_status" in value), None)
        if ran:
            output = "\n".join(filter(None, (string(ran.get("stdout")), string(ran.get("stderr")))))
            exited = _EXIT.fullmatch(str(ran["exit_status"]))
            code = int(exited[1]) if exited else None  # or else a signal
            self.finish(opened, status_of(code) if exited else "interrupted", output, code, "... truncated" in output)
            return
        text = "\n".join(filter(None, map(string, values)))
        if result.get("status") == "success":
            self.finish(opened, "unknown" if opened.call.action == "shell" else "ok", text)
        elif any(word in text[:120] for word in ("denied by the user", "rejected", "blocked")):
            self.finish(opened, "denied", text)
        else:
            self.finish(opened, "interrupted" if "cancelled" in text[:120] else "error", text)
