"""ATIF, the Agent Trajectory Interchange Format: one document of steps, each with its calls and their results."""

import re
from pathlib import Path
from typing import Any, Self

from supervisor.agents.coerce import JsonObject, amount, digest, dollars, integer, prose, seconds, string, table, tables
from supervisor.agents.reader import OpenCall, Reader, status_of
from supervisor.agents.tool_calls import open_call
from supervisor.text import show_path

# The format has no exit code, but the agents that it records often write one.
_EXIT_FIRST = re.compile(r"(?:Exit code:? |<returncode>)(-?\d{1,10})(?:</returncode>)?(?:\n|$)")
_EXIT_LAST = re.compile(r"\[(?:Command finished|The command completed) with exit code (-?\d{1,10})\.?\]")


class Atif(Reader, kw_only=True):
    agent = "atif"

    @classmethod
    def recognise_document(cls, document: JsonObject, path: Path) -> Self | None:
        if not string(document.get("schema_version")).startswith("ATIF"):
            return None
        agent, first = table(document.get("agent")), (tables(document.get("steps")) or [{}])[0]
        return cls(
            session=string(document.get("session_id")) or show_path(path.stem),
            cwd=string(table(agent.get("extra")).get("cwd")),
            version=f"{string(agent.get('name'))} {string(agent.get('version'))}".strip(),
            model=string(agent.get("model_name")),
            at=seconds(first.get("timestamp")),
        )

    def records(self, document: JsonObject) -> list[Any]:
        return tables(document.get("steps"))

    def record(self, row: JsonObject) -> None:
        source, text = row.get("source"), prose(row.get("message"))
        if source == "system" or row.get("is_copied_context"):
            return
        # A continuation has the same session id, and numbers its steps from 1 again.
        key = self.own_key(f"{self.count}:{digest((text, row.get('timestamp'), row.get('tool_calls')))}")
        self.at = seconds(row.get("timestamp")) or self.at
        if source == "user":
            self.prompted(key, text)
        elif source == "agent":
            self.said(key, text)
            self._step(key, row)
        else:
            self.unread("unknown", source)

    def _step(self, key: str, step: JsonObject) -> None:
        self.model = string(step.get("model_name")) or self.model
        if metrics := table(step.get("metrics")):
            cached = amount(metrics.get("cached_tokens"))
            fresh, cost = amount(metrics.get("prompt_tokens")) - cached, dollars(metrics.get("cost_usd"))
            self.out.append(self.usage(key, fresh, metrics.get("completion_tokens"), cached, 0, cost))
        calls = {}
        for call in tables(step.get("tool_calls")):
            call_id, tool = string(call["tool_call_id"]), string(call["function_name"])
            calls[call_id] = open_call(self, f"{key}:{call_id}", call_id, tool, call.get("arguments"))
            self.out.append(calls[call_id].call)
        for result in tables(table(step.get("observation")).get("results")):
            # A result that names no call is the terminal's screen after the last of them.
            if opened := calls.pop(string(result.get("source_call_id")) or next(reversed(calls), ""), None):
                self._result(opened, prose(result.get("content")), table(result.get("extra")))

    def _result(self, opened: OpenCall, text: str, extra: JsonObject) -> None:
        if opened.call.action != "shell":
            failed = extra.get("is_error") or text.startswith(("ERROR:", "Error:", "<tool_use_error>"))
            self.finish(opened, "error" if failed else "ok", text)
            return
        code = integer(extra.get("exit_code"))
        if first := _EXIT_FIRST.match(text):
            code, text = int(first[1]), text[first.end() :]
        elif last := _EXIT_LAST.search(text, max(len(text) - 1000, 0)):
            code, text = int(last[1]), text[: last.start()]
        self.finish(opened, status_of(code), text, code)
