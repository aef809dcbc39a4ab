"""Codex's hooks. No answer ends its turn, and a denial with any other key beside it lets the call run."""

import hashlib
import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

from supervisor.agents.codex.log import Codex
from supervisor.agents.coerce import JsonObject, prose, string, table
from supervisor.agents.hooks import settings
from supervisor.agents.hooks.dialect import Dialect, HookMoment, HookPayload, HookReply, specific
from supervisor.agents.hooks.files import (
    HookFile,
    HookScope,
    covers,
    home_of,
    hook_file,
    main_checkout,
    plugin_files,
    read_table,
    setting,
    system_folder,
)
from supervisor.agents.hooks.states import state_of

_ENFORCED = ("requirements.toml", "managed_config.toml")
_MANIFESTS = (".codex-plugin/plugin.json", ".claude-plugin/plugin.json")
_TOOLS = {"Bash": "exec_command"}


class CodexHooks(Dialect):
    agent = Codex.agent
    program = "codex"
    file = ".codex/hooks.json"
    reach = "repository"
    needs_folder = True
    in_script = "exec-"
    events: ClassVar[dict[str, HookMoment]] = {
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

    def files_read(self, root: Path, env: Mapping[str, str]) -> list[HookFile]:
        user, system = self.user_file(env), system_folder("/etc/codex")
        layers: dict[Path, HookScope] = {
            (main_checkout(root) / self.file).parent: "project",
            user.parent: "user",
            system: "managed",
        }
        found = [
            hook_file(folder / name, scope)
            for folder, scope in layers.items()
            for name in ("hooks.json", "config.toml")
        ]
        found += [hook_file(system / name, "managed") for name in _ENFORCED]
        if main_checkout(root) != root:
            found.append(hook_file(root / self.file, "project"))  # never read, which `step_left` says
        for name, about in table(self._config(env).get("plugins")).items():
            plugin, _, market = name.partition("@")
            versions = [path for path in (user.parent / "plugins/cache" / market / plugin).glob("*") if path.is_dir()]
            if versions and table(about).get("enabled") is not False:
                found += plugin_files(name, max(versions, key=os.path.getmtime), _MANIFESTS)
        return found

    def step_left(self, file: HookFile, root: Path, env: Mapping[str, str]) -> str:
        system = system_folder("/etc/codex")
        enforced = [system / name for name in _ENFORCED]
        configs = [
            *enforced,
            root / ".codex/config.toml",
            self.user_file(env).with_name("config.toml"),
            system / "config.toml",
        ]
        for feature in ("hooks", "codex_hooks"):
            enabled, path = setting(configs, "features", feature)
            if enabled is False:
                return (
                    f"ask your administrator: {path} turns hooks off"
                    if path in enforced
                    else f"set features.{feature} to true in {path}"
                )
            if enabled:
                break
        if file.scope == "managed":
            return ""
        only, path = setting(enforced, "allow_managed_hooks_only")
        if only:
            return f"ask your administrator: allow_managed_hooks_only in {path} lets only managed hooks run"
        if file.scope == "project" and main_checkout(root) != root:
            if file.path.parent == root / ".codex":
                return f"run {self.mending(file)} again: in a worktree, Codex reads the main checkout's hooks"
            if not (root / ".codex").is_dir():
                return f"run {self.mending(file)} here: Codex runs them only in a worktree that has a .codex folder"
        if any(self.events.get(event) != "state" for event in self._unapproved(file, env)):
            trust = "" if self.is_trusted(file, root, env) else " trust the folder,"
            return f'start codex here,{trust} and approve the hooks under "Hooks need review" or with /hooks'
        return ""

    def is_trusted(self, file: HookFile, root: Path, env: Mapping[str, str]) -> bool:
        projects = table(self._config(env).get("projects")).items()
        trusted = [name for name, about in projects if table(about).get("trust_level") == "trusted"]
        return file.scope != "project" or any(
            covers(name, tree) for name in trusted for tree in (root, main_checkout(root))
        )

    def hint(self, file: HookFile, env: Mapping[str, str]) -> str:
        unapproved = file.scope != "managed" and self._unapproved(file, env)
        return super().hint(file, env) or ("approve the state hooks in codex, with /hooks" if unapproved else "")

    def _config(self, env: Mapping[str, str]) -> JsonObject:
        return read_table(self.user_file(env).with_name("config.toml"))

    def _unapproved(self, file: HookFile, env: Mapping[str, str]) -> list[str]:
        approvals, events, source = table(table(self._config(env).get("hooks")).get("state")), [], str(file.path)
        if file.plugin:
            cache = self.user_file(env).parent / "plugins/cache"
            source = f"{file.plugin}:{'/'.join(Path(os.path.relpath(file.path, cache)).parts[3:])}"
        for event, (group, number), handler in settings.ours(file.text):
            name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", event).lower()
            approval = table(approvals.get(f"{source}:{name}:{group}:{number}"))
            if approval.get("trusted_hash") != _approved_as(name, handler) or approval.get("enabled") is False:
                events.append(event)
        return events


def _approved_as(event: str, handler: JsonObject) -> str:
    """What Codex saves on approval. Any change to the handler, such as a new path, needs another."""
    identity = {"event_name": event, "hooks": [{"async": False, "timeout": 600, **handler}]}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(text.encode(errors='replace')).hexdigest()}"


DIALECT = CodexHooks()
