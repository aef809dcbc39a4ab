"""Qwen Code's hooks. They have Claude Code's names, with Qwen Code's own tools and results."""

from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

from supervisor.agents.coerce import JsonObject, prose, string, table
from supervisor.agents.hooks.dialect import Dialect, HookMoment, HookPayload, HookReply, made_up_id, specific
from supervisor.agents.hooks.files import (
    HookFile,
    home_of,
    hook_file,
    is_in_trusted_folders,
    setting,
    system_folder,
)
from supervisor.agents.hooks.states import state_of
from supervisor.agents.qwen_code.log import QwenCode


class QwenCodeHooks(Dialect):
    agent = QwenCode.agent
    program = "qwen"
    file = ".qwen/settings.json"
    reach = "folder"
    events: ClassVar[dict[str, HookMoment]] = {
        "UserPromptSubmit": "prompt",
        "PreToolUse": "before",
        "PostToolUse": "after",
        "PostToolUseFailure": "after",
        "PermissionRequest": "state",
        "Stop": "state",
        "StopFailure": "state",
        "SessionEnd": "state",
    }
    while_held: ClassVar[JsonObject] = {"statusMessage": "Waiting for the supervisor"}
    timeout_unit = 1000
    default_timeout = 60

    def understand(self, payload: JsonObject) -> HookPayload | None:
        if "transcript_path" not in payload or "timestamp" not in payload:
            return None
        event, subagent = payload["hook_event_name"], string(payload.get("agent_id"))
        reader = QwenCode(session=string(payload["session_id"]), cwd=string(payload.get("cwd")), subagent=subagent)

        def row(kind: str, part: JsonObject, **about: object) -> JsonObject:
            return {"type": kind, "message": {"parts": [part]}, "toolCallResult": about}

        if self.events[event] == "state":
            state, detail = state_of(event, payload)
            return self.reporting(event, reader.session, state, detail, subagent) if state else None
        if self.events[event] == "prompt":
            # It also fires before each later request of the turn, with no words of the person's.
            typed = string(payload.get("submitted_prompt"))
            return self.retold(event, reader, row("user", {"text": typed})) if typed else None
        call_id = string(payload.get("tool_call_id")) or made_up_id()  # `tool_use_id` is not the log's
        call = {"id": call_id, "name": payload["tool_name"], "args": payload.get("tool_input")}
        started = row("assistant", {"functionCall": call})
        if event == "PreToolUse":
            return self.retold(event, reader, started, listening=False)
        given = table(payload.get("tool_response"))
        response = {"output": prose(given.get("llmContent"))} if given else {"error": payload.get("error")}
        ended = row(
            "tool_result",
            {"functionResponse": {"id": call_id, "response": response}},
            status="cancelled" if payload.get("is_interrupt") else "",
            resultDisplay=given.get("returnDisplay"),
        )
        return self.retold(event, reader, started, ended)

    def answer(self, payload: HookPayload, reply: HookReply) -> JsonObject:
        if not reply.deny:
            return specific(payload, additionalContext=reply.text)
        return specific(payload, permissionDecision="deny", permissionDecisionReason=reply.text)

    def seconds(self, timeout: int) -> float:
        return timeout if timeout < 1000 else timeout / 1000

    def user_file(self, env: Mapping[str, str]) -> Path:
        return home_of(env, "QWEN_HOME", ".qwen") / "settings.json"

    def files_read(self, root: Path, env: Mapping[str, str]) -> list[HookFile]:
        return [*super().files_read(root, env), hook_file(self._system(env), "managed")]

    def step_left(self, file: HookFile, root: Path, env: Mapping[str, str]) -> str:
        disabled, path = setting([self._system(env), root / self.file, self.user_file(env)], "disableAllHooks")
        return f"remove disableAllHooks from {path}" if disabled else ""

    def is_trusted(self, file: HookFile, root: Path, env: Mapping[str, str]) -> bool:
        asks = setting([self._system(env), self.user_file(env)], "security", "folderTrust", "enabled")[0]
        if file.scope != "project" or not asks:
            return True
        return is_in_trusted_folders(self.user_file(env).parent, root)

    def _system(self, env: Mapping[str, str]) -> Path:
        folder = system_folder("/etc/qwen-code", "/Library/Application Support/QwenCode")
        return Path(env.get("QWEN_CODE_SYSTEM_SETTINGS_PATH") or folder / "settings.json")


DIALECT = QwenCodeHooks()
