"""pi's hooks, through an extension of ours. pi asks for no permissions, but another extension may ask the person."""

from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

from supervisor.agents.coerce import JsonObject, string, table
from supervisor.agents.hooks.dialect import HookMoment, HookPayload
from supervisor.agents.hooks.files import HookFile, home_of, read_table
from supervisor.agents.hooks.plugin_dialect import PluginDialect
from supervisor.agents.pi.log import Pi
from supervisor.agents.rate_limits import in_words, is_rate_limit


class PiHooks(PluginDialect):
    agent = Pi.agent
    program = "pi"
    file = ".pi/extensions/supervisor.js"
    reach = "folder"
    plugin = Path(__file__).with_name("plugin.js")
    events: ClassVar[dict[str, HookMoment]] = {
        "before_agent_start": "prompt",
        "tool_call": "before",
        "tool_result": "after",
        "ui_prompt_start": "state",
        "ui_prompt_end": "state",
        "agent_settled": "state",
        "session_shutdown": "state",
    }

    def understand(self, payload: JsonObject) -> HookPayload | None:
        event, given = payload["event"], table(payload["input"])
        reader = Pi(session=string(payload["session"]), cwd=string(payload.get("cwd")))

        def row(role: str, **message: object) -> JsonObject:
            return {"type": "message", "message": {**message, "role": role}}

        if self.events[event] == "state":
            return self._state(event, reader.session, given)
        if self.events[event] == "prompt":
            images = [{"type": "image"}] if given.get("image") else []
            return self.retold(event, reader, row("user", content=[{"text": given["prompt"]}, *images]))
        call = {"type": "toolCall", "id": given["toolCallId"], "name": given["toolName"], "arguments": given["input"]}
        if self.events[event] == "before":
            return self.retold(event, reader, row("assistant", content=[call]), listening=False)
        ended = {"type": "message", "message": {**given, "role": "toolResult"}}
        # What a script's inner call returns may never reach the model.
        return self.retold(
            event, reader, row("assistant", content=[call]), ended, listening=not given.get("parentToolCallId")
        )

    def _state(self, event: str, session: str, given: JsonObject) -> HookPayload | None:
        if event == "session_shutdown":
            return None if given.get("reason") == "reload" else self.reporting(event, session, "gone")
        if event == "ui_prompt_start":
            return self.reporting(event, session, "waiting", string(given.get("title")))
        if event == "ui_prompt_end":
            return self.reporting(event, session, "done" if given.get("idle") else "working")
        error = string(given.get("error"))
        return (
            self.reporting(event, session, "limited", in_words(error))
            if is_rate_limit(error)
            else self.reporting(event, session, "done")
        )

    def user_file(self, env: Mapping[str, str]) -> Path:
        return home_of(env, "PI_CODING_AGENT_DIR", ".pi/agent") / "extensions/supervisor.js"

    def is_trusted(self, file: HookFile, root: Path, env: Mapping[str, str]) -> bool:
        home = self.user_file(env).parents[1]
        saved = read_table(home / "trust.json")
        always = read_table(home / "settings.json").get("defaultProjectTrust") == "always"
        decisions = (saved.get(str(folder)) for folder in (root, *root.parents))
        trusted = next((decision for decision in decisions if decision is not None), always)
        return file.scope == "user" or bool(trusted)


DIALECT = PiHooks()
