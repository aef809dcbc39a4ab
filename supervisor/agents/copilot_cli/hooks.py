"""GitHub Copilot CLI's hooks. A payload names neither its event nor its call.

Only `permissionRequest` can end the turn, and it fires only for a call that `preToolUse` has let through. It fires
for a call that is allowed anyway too, so it takes a `notification` to know that the person is asked.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

from supervisor.agents.coerce import JsonObject, string, table
from supervisor.agents.copilot_cli.log import CopilotCli
from supervisor.agents.hooks import settings
from supervisor.agents.hooks.dialect import Dialect, HookMoment, HookPayload, HookReply, made_up_id
from supervisor.agents.hooks.files import HookFile, covers, home_of, read_table, setting

# Each event, by a key that those after it lack.
_MARKS = {
    "notification_type": "notification",
    "stopReason": "agentStop",
    "reason": "sessionEnd",
    "toolResult": "postToolUse",
    "error": "postToolUseFailure",
    "toolInput": "permissionRequest",
    "toolArgs": "preToolUse",
    "prompt": "userPromptSubmitted",
}


class CopilotCliHooks(Dialect):
    agent = CopilotCli.agent
    program = "copilot"
    file = ".github/hooks/supervisor.json"
    events: ClassVar[dict[str, HookMoment]] = {
        "userPromptSubmitted": "prompt",
        "preToolUse": "before",
        "permissionRequest": "permission",
        "postToolUse": "after",
        "postToolUseFailure": "after",
        "notification": "state",
        "agentStop": "state",
        "sessionEnd": "state",
    }
    required: ClassVar[JsonObject] = {"version": 1}
    timeout_key = "timeoutSec"
    default_timeout = 30

    def understand(self, payload: JsonObject) -> HookPayload | None:
        event = next((event for key, event in _MARKS.items() if key in payload), "")
        session = string(payload.get("parentAgentId") or payload["sessionId"])
        if self.events[event] == "state":
            return self._state(event, session, payload)
        reader = CopilotCli(session=session, cwd=string(payload.get("cwd")))

        def row(kind: str, **data: object) -> JsonObject:
            return {"type": kind, "agentId": payload.get("agentId"), "data": data}

        if self.events[event] == "prompt":
            return self.retold(event, reader, row("user.message", content=payload["prompt"]))
        call_id = made_up_id()
        arguments = payload.get("toolArgs") or payload.get("toolInput")
        started = row("tool.execution_start", toolCallId=call_id, toolName=payload["toolName"], arguments=arguments)
        if self.events[event] != "after":
            return self.retold(event, reader, started, listening=event == "preToolUse")
        result = table(payload.get("toolResult"))
        ended = row(
            "tool.execution_complete",
            toolCallId=call_id,
            success=result.get("resultType") == "success",
            result={"content": result.get("textResultForLlm")},
            error={"code": result.get("resultType"), "message": payload.get("error")},
        )
        return self.retold(event, reader, started, ended, listening=event == "postToolUse")

    def _state(self, event: str, session: str, payload: JsonObject) -> HookPayload | None:
        if event == "notification":
            waits = payload["notification_type"] in ("permission_prompt", "elicitation_dialog")
            return self.reporting(event, session, "waiting", string(payload.get("message"))) if waits else None
        if payload.get("agentId"):
            return None  # a sub-agent has ended
        return self.reporting(event, session, "gone" if event == "sessionEnd" else "done")

    def answer(self, payload: HookPayload, reply: HookReply) -> JsonObject:
        if payload.moment == "permission":
            return {"behavior": "deny", "message": reply.text, "interrupt": True}
        if reply.deny:
            return {"permissionDecision": "deny", "permissionDecisionReason": reply.text}
        return {"additionalContext": reply.text}

    def user_file(self, env: Mapping[str, str]) -> Path:
        return home_of(env, "COPILOT_HOME", ".copilot") / "hooks/supervisor.json"

    def entry(self, event: str) -> JsonObject:
        return {"type": "command", "bash": settings.command(self.agent), **self.timeout(event)}

    def step_left(self, file: HookFile, root: Path, env: Mapping[str, str]) -> str:
        home = self.user_file(env).parents[1]
        disabled, path = setting([file.path, home / "settings.json", home / "config.json"], "disableAllHooks")
        return f"remove disableAllHooks from {path}" if disabled else ""

    def is_trusted(self, file: HookFile, root: Path, env: Mapping[str, str]) -> bool:
        folders = read_table(self.user_file(env).parents[1] / "config.json").get("trustedFolders")
        return file.scope == "user" or (type(folders) is list and any(covers(folder, root) for folder in folders))


DIALECT = CopilotCliHooks()
