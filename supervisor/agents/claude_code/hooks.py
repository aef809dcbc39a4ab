"""Claude Code's hooks."""

from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

from supervisor.agents.claude_code.log import ClaudeCode
from supervisor.agents.coerce import JsonObject, string, table
from supervisor.agents.hooks.dialect import (
    Dialect,
    HookPayload,
    HookReply,
    Moment,
    home_of,
    main_checkout,
    read_table,
    specific,
)
from supervisor.agents.hooks.states import state_of


class ClaudeCodeHooks(Dialect):
    agent = ClaudeCode.agent
    program = "claude"
    file = ".claude/settings.local.json"
    events: ClassVar[dict[str, Moment]] = {
        "UserPromptSubmit": "prompt",
        "PreToolUse": "before",
        "PostToolUse": "after",
        "PostToolUseFailure": "after",
        "PermissionRequest": "state",
        "Notification": "state",
        "Stop": "state",
        "StopFailure": "state",
        "SessionEnd": "state",
    }
    while_held: ClassVar[JsonObject] = {"statusMessage": "Waiting for the supervisor"}
    after_install = "They take effect at once."

    def understand(self, payload: JsonObject) -> HookPayload | None:
        # Copilot CLI runs these hooks too, with no transcript. Codex has a turn, and Qwen Code a folder of chats.
        if "turn_id" in payload or Path(string(payload["transcript_path"])).parent.name == "chats":
            return None
        event, subagent = payload["hook_event_name"], string(payload.get("agent_id"))
        if self.events[event] == "state":
            state, detail = state_of(event, payload)
            return self.reporting(event, string(payload["session_id"]), state, detail, subagent) if state else None
        reader = ClaudeCode(session=string(payload["session_id"]), cwd=string(payload.get("cwd")))

        def row(role: str, content: object, **more: object) -> JsonObject:
            return {"type": role, "isSidechain": subagent, "agentId": subagent, "message": {"content": content}, **more}

        if self.events[event] == "prompt":
            return self.retold(event, reader, row("user", string(payload["prompt"])))
        call_id, details = payload["tool_use_id"], table(payload.get("tool_response"))
        use = {"type": "tool_use", "id": call_id, "name": payload["tool_name"], "input": payload.get("tool_input")}
        # Of an output that was moved to a file, the log has more than the payload.
        if event == "PreToolUse" or "persistedOutputPath" in details:
            return self.retold(event, reader, row("assistant", [use]))
        failed = event == "PostToolUseFailure"
        streams = [payload.get("error")] if failed else [details.get("stdout"), details.get("stderr")]
        text = "\n".join(filter(None, map(string, streams)))
        result = {"type": "tool_result", "tool_use_id": call_id, "content": text, "is_error": failed}
        ended = row("user", [result], toolUseResult=details, toolCallEnded=payload.get("is_interrupt"))
        return self.retold(event, reader, row("assistant", [use]), ended)

    def answer(self, payload: HookPayload, reply: HookReply) -> JsonObject:
        if not reply.deny:
            return specific(payload, additionalContext=reply.text)
        denial = specific(payload, permissionDecision="deny", permissionDecisionReason=reply.text)
        return {**denial, "continue": False, "stopReason": reply.text.partition("\n")[0]} if reply.stop else denial

    def user_file(self, env: Mapping[str, str]) -> Path:
        return home_of(env, "CLAUDE_CONFIG_DIR", ".claude") / "settings.json"

    def files_read(self, root: Path, env: Mapping[str, str]) -> list[Path]:
        # A session that enters a worktree keeps the hooks of the tree where it started.
        trees = dict.fromkeys([root, main_checkout(root)])
        return [*(tree / name for tree in trees for name in (self.file, ".claude/settings.json")), self.user_file(env)]

    def step_left(self, root: Path, env: Mapping[str, str], text: str) -> str:
        for path in (root / self.file, root / ".claude/settings.json", self.user_file(env)):
            if (disabled := read_table(path).get("disableAllHooks")) is not None:
                return f"remove disableAllHooks from {path}" if disabled else ""
        return ""
