"""Gemini CLI's hooks. Its calls have no id, and it drops any context that is given before a call."""

from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

from supervisor.agents.coerce import JsonObject, prose, string, table
from supervisor.agents.gemini_cli.log import GeminiCli
from supervisor.agents.hooks.dialect import Dialect, HookMoment, HookPayload, HookReply, made_up_id, specific
from supervisor.agents.hooks.files import (
    HookFile,
    home_of,
    hook_file,
    is_in_trusted_folders,
    setting,
    system_folder,
)
from supervisor.agents.hooks.states import asked_about


class GeminiCliHooks(Dialect):
    agent = GeminiCli.agent
    program = "gemini"
    file = ".gemini/settings.json"
    reach = "folder"
    events: ClassVar[dict[str, HookMoment]] = {
        "BeforeAgent": "prompt",
        "BeforeTool": "before",
        "AfterTool": "after",
        "Notification": "state",
        "AfterAgent": "state",
        "SessionEnd": "state",
    }
    timeout_unit = 1000
    default_timeout = 60

    def understand(self, payload: JsonObject) -> HookPayload | None:
        event = payload["hook_event_name"]
        reader = GeminiCli(session=string(payload["session_id"]), cwd=string(payload.get("cwd")))
        if event == "Notification":
            details = table(payload.get("details"))
            asked = asked_about(details.get("toolDisplayName") or details.get("title"), details, reader.cwd)
            waits = payload.get("notification_type") == "ToolPermission"
            return self.reporting(event, reader.session, "waiting", asked) if waits else None
        if self.events[event] == "state":
            return self.reporting(event, reader.session, "gone" if event == "SessionEnd" else "done")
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

    def handler(self, event: str) -> JsonObject:
        return {"name": "supervisor", **super().handler(event)}

    def user_file(self, env: Mapping[str, str]) -> Path:
        return home_of(env, "GEMINI_CLI_HOME", "") / self.file

    def files_read(self, root: Path, env: Mapping[str, str]) -> list[HookFile]:
        return [*super().files_read(root, env), hook_file(self._system(env), "managed")]

    def step_left(self, file: HookFile, root: Path, env: Mapping[str, str]) -> str:
        paths = [self._system(env), root / self.file, self.user_file(env)]
        enabled, path = setting(paths, "hooksConfig", "enabled")
        if enabled is False:
            return f"set hooksConfig.enabled to true in {path}"
        for path in paths:
            names = setting([path], "hooksConfig", "disabled")[0]
            if type(names) is list and "supervisor" in names:
                return f"remove supervisor from hooksConfig.disabled in {path}"
        return ""

    def is_trusted(self, file: HookFile, root: Path, env: Mapping[str, str]) -> bool:
        """It runs no hook at all in another folder, not even the user's."""
        asks = setting([self._system(env), self.user_file(env)], "security", "folderTrust", "enabled")[0]
        if env.get("GEMINI_CLI_TRUST_WORKSPACE") == "true" or asks is False:
            return True
        return is_in_trusted_folders(self.user_file(env).parent, root)

    def _system(self, env: Mapping[str, str]) -> Path:
        folder = system_folder("/etc/gemini-cli", "/Library/Application Support/GeminiCli")
        return Path(env.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or folder / "settings.json")


DIALECT = GeminiCliHooks()
