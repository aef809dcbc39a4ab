"""Turns an exported step back into the records that its agent wrote, so that the agent's own reader can judge them."""

import json
from collections.abc import Iterator

from supervisor.agents.coerce import JsonObject, integer, prose, string, table, tables
from supervisor.lazy_regex import lazy

# An export joins what a script printed with newlines.
_PRINTED = lazy(r'\n(?=\{"|\[\{"|Script error:\n|Exit code: )|(?<=["\d]\})\n')


def results_of(step: JsonObject) -> list[JsonObject]:
    return tables(table(step.get("observation")).get("results"))


def codex_rows(step: JsonObject, key: str) -> Iterator[JsonObject] | None:
    return ({"timestamp": step.get("timestamp"), "payload": body} for body in _codex_items(step))


def _codex_items(step: JsonObject) -> Iterator[JsonObject]:
    yield {
        "type": "message",
        "role": "user" if step["source"] == "user" else "assistant",
        "content": step.get("message"),
    }
    extra, results = table(step.get("extra")), {string(one.get("source_call_id")): one for one in results_of(step)}
    for call in tables(step.get("tool_calls")):
        call_id, tool = string(call["tool_call_id"]), call["function_name"]
        if tool == "web_search_call":
            continue
        yield {"type": "function_call", "call_id": call_id, "name": tool, "arguments": call.get("arguments")}
        if result := results.get(call_id) or results.pop("", None):
            text, details = prose(result.get("content")), table(table(extra.get("tool_call_details")).get(call_id))
            metadata = table(details.get("metadata") or extra.get("tool_metadata") or result.get("extra"))
            yield {"type": "function_call_output", "call_id": call_id, "output": _codex_output(text, metadata)}


def _codex_output(text: str, metadata: JsonObject) -> object:
    if integer(metadata.get("exit_code")) is not None:
        return json.dumps({"output": text, "metadata": metadata})
    head, found, printed = text.partition("\nOutput:\n")
    if not (found and head.startswith("Script ")):
        return text
    return [{"text": part} for part in (head + found, *_PRINTED.split(printed.removeprefix("\n"))) if part]


def claude_code_rows(step: JsonObject, key: str) -> Iterator[JsonObject] | None:
    """None where the export has not kept whether each call failed."""
    marks = {"tool_result_metadata", "tool_result_is_error"}
    if any(marks.isdisjoint(table(result.get("extra"))) for result in results_of(step)):
        return None
    extra = table(step.get("extra"))
    common = {"timestamp": step.get("timestamp"), "cwd": extra.get("cwd"), "uuid": key}
    subagent = {"isSidechain": extra.get("is_sidechain"), "agentId": extra.get("agent_id")}
    return ({**common, **subagent, **row} for row in _claude_code_messages(step))


def _claude_code_messages(step: JsonObject) -> Iterator[JsonObject]:
    if step["source"] == "user":
        yield {"type": "user", "message": {"content": step.get("message")}}
        return
    blocks = [
        {"type": "tool_use", "id": call["tool_call_id"], "name": call["function_name"], "input": call.get("arguments")}
        for call in tables(step.get("tool_calls"))
    ]
    content = [{"type": "text", "text": prose(step.get("message"))}, *blocks]
    stop = table(step.get("extra")).get("stop_reason")
    yield {"type": "assistant", "message": {"content": content, "stop_reason": stop}}
    for result in results_of(step):
        extra = table(result.get("extra"))
        kept = table(extra.get("tool_result_metadata"))
        block = {
            "content": result.get("content"),
            "is_error": extra.get("tool_result_is_error"),
            **table(kept.get("raw_tool_result")),
            "type": "tool_result",
            "tool_use_id": result.get("source_call_id"),
        }
        yield {"type": "user", "message": {"content": [block]}, "toolUseResult": kept.get("tool_use_result")}
