"""Claude Code's hooks."""

from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

from supervisor.agents.claude_code.log import ClaudeCode
from supervisor.agents.coerce import JsonObject, string, table, tables
from supervisor.agents.hooks.dialect import Dialect, HookMoment, HookPayload, HookReply, specific
from supervisor.agents.hooks.files import (
    HookFile,
    home_of,
    hook_file,
    main_checkout,
    plugin_files,
    read_table,
    setting,
    system_folder,
)
from supervisor.agents.hooks.states import state_of


class ClaudeCodeHooks(Dialect):
    agent = ClaudeCode.agent
    program = "claude"
    file = ".claude/settings.local.json"
    reach = "repository"
    events: ClassVar[dict[str, HookMoment]] = {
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

    def files_read(self, root: Path, env: Mapping[str, str]) -> list[HookFile]:
        managed, own = self._managed(env), self._own(root, env)
        return [
            *(hook_file(path, "user" if path == self.user_file(env) else "project") for path in own),
            *self._plugins(root, env, [*managed, *own]),
            *(hook_file(path, "managed") for path in managed),
        ]

    def step_left(self, file: HookFile, root: Path, env: Mapping[str, str]) -> str:
        managed = self._managed(env)
        disabled, path = setting([*managed, *self._own(root, env)], "disableAllHooks")
        if disabled and path in managed:
            return f"ask your administrator: disableAllHooks in {path} stops every hook"
        if file.scope == "managed" or (file.plugin and setting(managed, "enabledPlugins", file.plugin)[0]):
            return ""
        if disabled:
            return f"remove disableAllHooks from {path}"
        only, path = setting(managed, "allowManagedHooksOnly")
        if only:
            return f"ask your administrator: allowManagedHooksOnly in {path} lets only managed hooks run"
        locked, path = setting(managed, "strictPluginOnlyCustomization")
        if not file.plugin and (locked is True or (type(locked) is list and "hooks" in locked)):
            return f"ask your administrator: strictPluginOnlyCustomization in {path} lets only plugins' hooks run"
        return ""

    def _own(self, root: Path, env: Mapping[str, str]) -> list[Path]:
        """The strongest first, as in `_managed`."""
        paths = [main_checkout(root) / self.file, root / self.file, root / ".claude/settings.json", self.user_file(env)]
        return list(dict.fromkeys(paths))

    def _managed(self, env: Mapping[str, str]) -> list[Path]:
        folder = system_folder("/etc/claude-code", "/Library/Application Support/ClaudeCode")
        from_server = self.user_file(env).with_name("remote-settings.json")
        drop_ins = sorted(folder.glob("managed-settings.d/[!.]*.json"), reverse=True)
        return [from_server, *drop_ins, folder / "managed-settings.json"]

    def _plugins(self, root: Path, env: Mapping[str, str], settings: list[Path]) -> list[HookFile]:
        listed = read_table(self.user_file(env).parent / "plugins/installed_plugins.json")
        found = []
        for name, copies in table(listed.get("plugins")).items():
            # A copy may be installed for one project alone.
            here = [c for c in tables(copies) if c.get("projectPath") in (None, str(root), str(main_checkout(root)))]
            if here and setting(settings, "enabledPlugins", name)[0]:
                found += plugin_files(name, Path(string(here[0].get("installPath"))), [".claude-plugin/plugin.json"])
        return found


DIALECT = ClaudeCodeHooks()
