"""OpenCode's hooks, through a plugin of ours."""

from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

from supervisor.agents.coerce import JsonObject, prose, string, table, tables
from supervisor.agents.hooks.dialect import HookMoment, HookPayload
from supervisor.agents.hooks.files import home_of
from supervisor.agents.hooks.plugin_dialect import PluginDialect
from supervisor.agents.hooks.states import asked_about
from supervisor.agents.opencode.log import OpenCode
from supervisor.agents.rate_limits import is_rate_limit


class OpenCodeHooks(PluginDialect):
    agent = OpenCode.agent
    program = "opencode"
    file = ".opencode/plugins/supervisor.js"
    plugin = Path(__file__).with_name("plugin.js")
    events: ClassVar[dict[str, HookMoment]] = {
        "chat.message": "prompt",
        "tool.execute.before": "before",
        "tool.execute.after": "after",
        "permission.asked": "state",
        "permission.replied": "state",
        "question.asked": "state",
        "question.replied": "state",
        "question.rejected": "state",
        "session.status": "state",
        "session.idle": "state",
    }

    def understand(self, payload: JsonObject) -> HookPayload | None:
        event, given, output = payload["event"], payload["input"], payload["output"]
        own = string(given["sessionID"])
        session = string(payload.get("root")) or own
        reader = OpenCode(session=session, subagent=own if own != session else "", cwd=string(payload.get("directory")))
        if self.events[event] == "state":
            return self._state(event, reader, given)
        if self.events[event] == "prompt":
            text = prose([part for part in tables(output["parts"]) if not part.get("synthetic")])
            typed = {"message": {"role": "user"}, "part": {"type": "text", "text": text}, "busy": given.get("busy")}
            return self.retold(event, reader, typed)

        def row(**state: object) -> JsonObject:
            part = {"type": "tool", "tool": given["tool"], "callID": given["callID"], "state": state}
            return {"message": {"role": "assistant"}, "part": part}

        if self.events[event] == "before":
            return self.retold(event, reader, row(status="running", input=output["args"]), listening=False)
        printed = table(output).get("output")
        ended = row(status="completed", output=printed, metadata=table(output).get("metadata"))
        # An MCP tool's result has no text of this kind to add to.
        listening = type(printed) is str
        return self.retold(event, reader, row(status="running", input=given["args"]), ended, listening=listening)

    def _state(self, event: str, reader: OpenCode, given: JsonObject) -> HookPayload | None:
        session, subagent = reader.session, reader.subagent
        if event.endswith(".asked"):
            patterns = given.get("patterns")
            named = ", ".join(map(string, patterns)) if type(patterns) is list else ""
            asked = asked_about(named or given.get("permission"), table(given.get("metadata")) | given, reader.cwd)
            return self.reporting(event, session, "waiting", asked, subagent)
        # It retries after a rate limit by itself, for as long as the provider says.
        trouble = table(given.get("status")) | table(table(given.get("error")).get("data"))
        if trouble.get("statusCode") == 429 or is_rate_limit(string(trouble.get("message"))):
            return self.reporting(event, session, "limited", string(trouble.get("message")), subagent)
        if event == "session.idle":
            return None if subagent else self.reporting(event, session, "done")
        return self.reporting(event, session, "working", subagent=subagent)

    def user_file(self, env: Mapping[str, str]) -> Path:
        return home_of(env, "XDG_CONFIG_HOME", ".config") / self.agent / "plugins/supervisor.js"


DIALECT = OpenCodeHooks()
