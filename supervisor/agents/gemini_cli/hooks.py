"""Gemini CLI's hooks. Its calls have no id, and it drops any context that is given before a call."""

from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

from supervisor.agents.coerce import JsonObject, prose, string, table
from supervisor.agents.gemini_cli.log import GeminiCli
from supervisor.agents.hooks.dialect import (
    Dialect,
    HookPayload,
    HookReply,
    Moment,
    covers,
    home_of,
    made_up_id,
    read_table,
    specific,
)


class GeminiCliHooks(Dialect):
    agent = GeminiCli.agent
    program = "gemini"
    file = ".gemini/settings.json"
    events: ClassVar[dict[str, Moment]] = {"BeforeAgent": "prompt", "BeforeTool": "before", "AfterTool": "after"}
    timeout_unit = 1000
    default_timeout = 60

    def understand(self, payload: JsonObject) -> HookPayload | None:
        event = payload["hook_event_name"]
        reader = GeminiCli(session=string(payload["session_id"]), cwd=string(payload.get("cwd")))
        if self.events[event] == "prompt":
            return self.retold(event, reader, {"type": "user", "content": string(payload["prompt"])})
        call = {"id": made_up_id(), "name": payload["tool_name"], "args": payload.get("tool_input")}
        started = {"type": "gemini", "toolCalls": [call]}
        if event == "BeforeTool":
            return self.retold(event, reader, started, listening=False)
        given = table(payload.get("tool_response"))
        error = string(table(given.get("error")).get("message"))
        response = {"error": error, "output": prose(given.get("llmContent"))}
        result = {"result": [{"functionResponse": {"response": response}}], "resultDisplay": given.get("returnDisplay")}
        ended = {"type": "gemini", "toolCalls": [{**call, **result, "status": "error" if error else "success"}]}
        return self.retold(event, reader, started, ended)

    def answer(self, payload: HookPayload, reply: HookReply) -> JsonObject:
        if not reply.deny:
            return specific(payload, additionalContext=reply.text)
        denial = {"decision": "deny", "reason": reply.text}
        return {**denial, "continue": False, "stopReason": reply.text} if reply.stop else denial

    def handler(self, moment: Moment) -> JsonObject:
        return {"name": "supervisor", **super().handler(moment)}

    def step_left(self, root: Path, env: Mapping[str, str], text: str) -> str:
        home = home_of(env, "GEMINI_CLI_HOME", "") / ".gemini"
        trust = table(table(read_table(home / "settings.json").get("security")).get("folderTrust"))
        if env.get("GEMINI_CLI_TRUST_WORKSPACE") == "true" or trust.get("enabled") is False:
            return ""
        rules = read_table(home / "trustedFolders.json")
        reach = {"TRUST_FOLDER": "", "TRUST_PARENT": "/.."}
        trusted = any(covers(folder + reach[rule], root) for folder, rule in rules.items() if string(rule) in reach)
        return "" if trusted else "start gemini here, and trust the folder"
