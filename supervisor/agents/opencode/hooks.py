"""OpenCode has no command hooks, so a small plugin of ours runs the command for it."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

from supervisor.agents.coerce import JsonObject, between, parse, prose, string, table, tables
from supervisor.agents.hooks import settings
from supervisor.agents.hooks.dialect import Dialect, HookPayload, HookReply, Moment, home_of
from supervisor.agents.hooks.states import asked_about
from supervisor.agents.opencode.log import OpenCode
from supervisor.agents.rate_limits import is_rate_limit


class OpenCodeHooks(Dialect):
    agent = OpenCode.agent
    program = "opencode"
    file = ".opencode/plugins/supervisor.js"
    events: ClassVar[dict[str, Moment]] = {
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
            return self.retold(event, reader, {"message": {"role": "user"}, "part": {"type": "text", "text": text}})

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
        return home_of(env, "XDG_CONFIG_HOME", ".config") / "opencode/plugins/supervisor.js"

    def tells_states(self, text: str) -> bool:
        return "permission.asked" in text

    def answer(self, payload: HookPayload, reply: HookReply) -> JsonObject:
        return {"deny": reply.text, "stop": reply.stop} if reply.deny else {"context": reply.text}

    def with_ours(self, text: str) -> str:
        if self.without_ours(text).strip():
            raise ValueError("it is a plugin that we did not write")
        plugin = Path(__file__).with_name("plugin.js").read_text()
        return plugin.replace("[/* command */]", json.dumps(settings.words(self.agent)))

    def without_ours(self, text: str) -> str:
        return "" if settings.CODE in text else text

    def is_whole(self, text: str) -> bool:
        words = parse(between(text, "...words] = ", "\n"))
        return bool(type(words) is list and words and settings.is_program(string(words[0])))
