"""ATIF, the Agent Trajectory Interchange Format: one document of steps, each with its calls and their results."""

from pathlib import Path
from typing import Any, Self

from msgspec import field
from msgspec.structs import replace

from supervisor.agents.atif.native import claude_code_rows, codex_rows, results_of
from supervisor.agents.claude_code.log import ClaudeCode
from supervisor.agents.codex.log import Codex
from supervisor.agents.coerce import JsonObject, amount, digest, dollars, integer, prose, seconds, string, table, tables
from supervisor.agents.reader import OpenCall, Reader, status_of
from supervisor.agents.tool_calls import open_call
from supervisor.events import Used
from supervisor.lazy_regex import lazy
from supervisor.text import show_path

# The format has no exit code, but the agents that it records often write one.
_EXIT_FIRST = lazy(r"(?:Exit code:? |<returncode>)(-?\d{1,10})(?:</returncode>)?(?:\n|$)")
_EXIT_LAST = lazy(r"\[(?:Command finished|The command completed) with exit code (-?\d{1,10})\.?\]")
_NATIVE = {"codex": (Codex, codex_rows), "claude-code": (ClaudeCode, claude_code_rows)}


class Atif(Reader, kw_only=True):
    agent = "atif"

    recorded: str = ""  # the agent's name
    # By sub-agent. A document is always read whole, so these are never saved.
    natives: dict[str, Reader] = field(default_factory=dict)
    spent: list[Used] = field(default_factory=list)

    @classmethod
    def recognise_document(cls, document: JsonObject, path: Path) -> Self | None:
        if not string(document.get("schema_version")).startswith("ATIF"):
            return None
        agent, first = table(document.get("agent")), (tables(document.get("steps")) or [{}])[0]
        extra = table(agent.get("extra"))
        folders = extra.get("cwds")
        return cls(
            session=string(document.get("session_id")) or show_path(path.stem),
            cwd=string(extra.get("cwd")) or string(folders[0] if type(folders) is list and folders else ""),
            recorded=string(agent.get("name")),
            version=f"{string(agent.get('name'))} {string(agent.get('version'))}".strip(),
            model=string(agent.get("model_name")),
            at=seconds(first.get("timestamp")),
        )

    def records(self, document: JsonObject) -> list[Any]:
        steps, children = tables(document.get("steps")), tables(document.get("subagent_trajectories"))
        # A continuation's totals include the parts before it.
        whole = not any(step.get("is_copied_context") for step in steps)
        closing = [{"final_metrics": document["final_metrics"]}] if whole and document.get("final_metrics") else []
        for number, child in enumerate(children, 1):
            name = string(child.get("trajectory_id")) or str(number)
            steps = [*steps, *({**step, "subagent": name} for step in tables(child.get("steps")))]
            children += tables(child.get("subagent_trajectories"))
        if children and all(seconds(step.get("timestamp")) for step in steps):
            steps.sort(key=lambda step: seconds(step["timestamp"]))
        return [*steps, *closing]

    def record(self, row: JsonObject) -> None:
        if "final_metrics" in row:
            self._close(table(row["final_metrics"]))
            return
        source, text = row.get("source"), prose(row.get("message"))
        if source == "system" or row.get("is_copied_context"):
            return
        # A continuation has the same session id, and numbers its steps from 1 again.
        key = self.own_key(f"{self.count}:{digest((text, row.get('timestamp'), row.get('tool_calls')))}")
        self.at = seconds(row.get("timestamp")) or self.at
        extra = table(row.get("extra"))
        self.subagent = (string(extra.get("agent_id")) or "sidechain") if extra.get("is_sidechain") else ""
        self.subagent = string(row.get("subagent")) or self.subagent
        if source not in ("user", "agent"):
            self.unread("unknown", source)
            return
        self.model = string(row.get("model_name")) or self.model
        if metrics := table(row.get("metrics")):
            self._used(key, metrics, summed=amount(row.get("llm_call_count")) > 1)
        if self._read_natively(key, row):
            return
        if source == "user":
            self.prompted(key, text)
        else:
            self.said(key, text)
            self._step(key, row)

    def _read_natively(self, key: str, step: JsonObject) -> bool:
        if self.recorded not in _NATIVE:
            return False
        kind, rows_of = _NATIVE[self.recorded]
        if (rows := rows_of(step, key)) is None:
            return False
        if self.subagent not in self.natives:
            self.natives[self.subagent] = kind(session=self.session, subagent=self.subagent, cwd=self.cwd, at=self.at)
        reader = self.natives[self.subagent]
        for row in rows:
            reader.feed(row)
        self.out += reader.take()
        return True

    def _used(self, key: str, metrics: JsonObject, summed: bool) -> None:
        extra, cached = table(metrics.get("extra")), amount(metrics.get("cached_tokens"))
        written = amount(extra.get("cache_creation_input_tokens") or extra.get("cache_write_input_tokens"))
        usage = {
            **extra,
            "input_tokens": amount(metrics.get("prompt_tokens")) - cached - written,
            "output_tokens": metrics.get("completion_tokens"),
            "cache_read_input_tokens": cached,
            "cache_creation_input_tokens": written,
        }
        # An exporter's own estimate is no better than ours.
        cost = None if extra.get("cost_source") == "litellm_estimate" else dollars(metrics.get("cost_usd"))
        self.spent.append(replace(self.anthropic_usage(key, usage, cost), summed=summed))
        self.out.append(self.spent[-1])

    def _close(self, totals: JsonObject) -> None:
        """Some agents give tokens, or their cost, only in the totals."""
        self.subagent, extra = "", table(totals.get("extra"))
        fresh, output, read, written, _ = (sum(used.tokens[kind] for used in self.spent) for kind in range(5))
        all_written = amount(
            extra.get("total_cache_creation_input_tokens") or extra.get("total_cache_write_input_tokens")
        )
        rest = {
            "prompt_tokens": amount(totals.get("total_prompt_tokens")) - fresh - read - written,
            "completion_tokens": amount(totals.get("total_completion_tokens")) - output,
            "cached_tokens": amount(totals.get("total_cached_tokens")) - read,
            "extra": {"cache_write_input_tokens": all_written - written},
        }
        key, cost = self.own_key(f"totals:{digest(totals)}"), dollars(totals.get("total_cost_usd"))
        inherited = self.recorded == "codex" and self.spent  # a fork's totals include its parent's
        if not inherited and (amount(rest["prompt_tokens"]) or amount(rest["completion_tokens"])):
            self._used(key, rest, summed=True)
        if cost and extra.get("cost_source") != "litellm_estimate":
            tokens, models = sum(sum(used.tokens[:4]) for used in self.spent), {used.model for used in self.spent}
            if not tokens:
                self.out.append(self.usage(key, 0, 0, 0, 0, cost))
                return
            self.totalled(key, cost, tokens, tuple(sorted(models)))

    def _step(self, key: str, step: JsonObject) -> None:
        calls = {}
        for call in tables(step.get("tool_calls")):
            call_id, tool = string(call["tool_call_id"]), string(call["function_name"])
            calls[call_id] = open_call(self, f"{key}:{call_id}", call_id, tool, call.get("arguments"))
            self.out.append(calls[call_id].call)
        for result in results_of(step):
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
