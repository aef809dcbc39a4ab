"""What a hook tells of an agent's state."""

import re
from typing import Any

from supervisor.agents.coerce import JsonObject, shell_text, string, table, tables
from supervisor.events import AgentState
from supervisor.lazy_regex import lazy

_PATCHED = lazy(r"^\*\*\* (?:Add|Update|Delete) File: (.+)", re.MULTILINE)
_SUBJECTS = ("file_path", "filePath", "filepath", "notebook_path", "path", "url", "query", "prompt")
_NOTIFICATIONS: dict[str, AgentState] = {
    "permission_prompt": "waiting",
    "elicitation_dialog": "waiting",
    "elicitation_url_dialog": "waiting",
    "elicitation_response": "working",
    "elicitation_complete": "working",
}
_ENDINGS: dict[str, AgentState] = {"Stop": "done", "StopFailure": "done", "Interrupt": "done", "SessionEnd": "gone"}


def state_of(event: str, payload: JsonObject) -> tuple[AgentState | None, str]:
    """The state and its detail, for the events that Claude Code named and other agents took over."""
    if event == "PermissionRequest":
        return "waiting", asked_about(payload.get("tool_name"), payload.get("tool_input"), string(payload.get("cwd")))
    if event == "Notification":
        kind = string(payload.get("notification_type"))
        # That message says less than the request before it did.
        return _NOTIFICATIONS.get(kind), "" if kind == "permission_prompt" else string(payload.get("message"))
    if event == "StopFailure" and payload.get("error") == "rate_limit":
        return "limited", string(payload.get("last_assistant_message") or payload.get("error_details"))
    return _ENDINGS.get(event), ""


def asked_about(tool: Any, arguments: Any, cwd: str) -> str:
    """The question, the command or the path. Failing those, the tool's name."""
    given = table(arguments)
    question = next((string(item.get("question")) for item in tables(given.get("questions"))), "")
    command = shell_text(given.get("command"))
    if command.startswith("*** Begin Patch"):
        return ", ".join(path.removeprefix(f"{cwd}/") for path in _PATCHED.findall(command))
    subject = next((text for name in _SUBJECTS if (text := string(given.get(name)))), "")
    return question or command or (subject.removeprefix(f"{cwd}/") if cwd else subject) or string(tool)
