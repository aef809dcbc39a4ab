"""Codex's hooks. No answer ends its turn, and a denial with any other key beside it lets the call run."""

import hashlib
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

from supervisor.agents.codex.log import Codex
from supervisor.agents.coerce import JsonObject, prose, string, table
from supervisor.agents.hooks import settings
from supervisor.agents.hooks.dialect import (
    Dialect,
    HookPayload,
    HookReply,
    Moment,
    covers,
    home_of,
    main_checkout,
    read_own,
    specific,
)
from supervisor.agents.hooks.states import state_of

_TOOLS = {"Bash": "exec_command"}


class CodexHooks(Dialect):
    agent = Codex.agent
    program = "codex"
    file = ".codex/hooks.json"
    in_script = "exec-"
    events: ClassVar[dict[str, Moment]] = {
        "UserPromptSubmit": "prompt",
        "PreToolUse": "before",
        "PostToolUse": "after",
        "PermissionRequest": "state",
        "Stop": "state",
        "Interrupt": "state",
        "SessionEnd": "state",
    }
    while_held: ClassVar[JsonObject] = {"statusMessage": "Waiting for the supervisor"}

    def understand(self, payload: JsonObject) -> HookPayload | None:
        event, subagent = payload["hook_event_name"], string(payload.get("agent_id"))
        if "turn_id" not in payload and event != "SessionEnd":
            return None
        if self.events[event] == "state":
            state, detail = state_of(event, payload)
            return self.reporting(event, string(payload["session_id"]), state, detail, subagent) if state else None
        reader = Codex(session=string(payload["session_id"]), cwd=string(payload.get("cwd")), subagent=subagent)
        if self.events[event] == "prompt":
            return self.retold(event, reader, {"type": "user_message", "message": payload["prompt"]})
        tool, given, call_id = string(payload["tool_name"]), table(payload.get("tool_input")), payload["tool_use_id"]
        arguments = {"input": given.get("command")} if tool == "apply_patch" else given
        rows = [{"type": "function_call", "call_id": call_id, "name": _TOOLS.get(tool, tool), "arguments": arguments}]
        if event == "PostToolUse" and tool in ("Bash", "apply_patch"):
            # There is no exit code here. The log has one, and has nearly always been read by now.
            output = prose(payload.get("tool_response"))
            rows.append({"type": "function_call_output", "call_id": call_id, "output": output})
        return self.retold(event, reader, *rows)

    def answer(self, payload: HookPayload, reply: HookReply) -> JsonObject:
        if reply.deny:
            return specific(payload, permissionDecision="deny", permissionDecisionReason=reply.text)
        return specific(payload, additionalContext=reply.text)

    def timeout(self, event: str) -> JsonObject:
        # Codex allows these no more, and warns of a longer one at each start.
        return {"timeout": 3} if event in ("Interrupt", "SessionEnd") else super().timeout(event)

    def user_file(self, env: Mapping[str, str]) -> Path:
        return home_of(env, "CODEX_HOME", ".codex") / "hooks.json"

    def files_read(self, root: Path, env: Mapping[str, str]) -> list[Path]:
        return [main_checkout(root) / self.file, self.user_file(env)]

    def step_left(self, root: Path, env: Mapping[str, str], text: str) -> str:
        import tomllib

        try:
            config = tomllib.loads(read_own(home_of(env, "CODEX_HOME", ".codex") / "config.toml"))
        except tomllib.TOMLDecodeError:
            config = {}
        projects = table(config.get("projects")).items()
        if not any(covers(name, root) and table(about).get("trust_level") == "trusted" for name, about in projects):
            return 'start codex here, trust the folder, and approve the hooks under "Hooks need review"'
        approvals = table(table(config.get("hooks")).get("state"))
        for event, (group, number), handler in settings.ours(text):
            if self.events.get(event) == "state":
                continue  # holding does without it
            name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", event).lower()
            approval = table(approvals.get(f"{root / self.file}:{name}:{group}:{number}"))
            if approval.get("trusted_hash") != _approved_as(name, handler) or approval.get("enabled") is False:
                return 'start codex here, and approve the hooks under "Hooks need review" or with /hooks'
        return ""


def _approved_as(event: str, handler: JsonObject) -> str:
    """What Codex saves on approval. Any change to the handler, such as a new path, needs another."""
    identity = {"event_name": event, "hooks": [{"async": False, **handler}]}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(text.encode(errors='replace')).hexdigest()}"
