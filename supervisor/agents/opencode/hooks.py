"""OpenCode has no command hooks, so a small plugin of ours runs the command for it."""

import json
from pathlib import Path
from typing import ClassVar

from supervisor.agents.coerce import JsonObject, between, parse, prose, string, table, tables
from supervisor.agents.hooks import settings
from supervisor.agents.hooks.dialect import Dialect, HookPayload, HookReply, Moment
from supervisor.agents.opencode.log import OpenCode


class OpenCodeHooks(Dialect):
    agent = OpenCode.agent
    program = "opencode"
    file = ".opencode/plugins/supervisor.js"
    events: ClassVar[dict[str, Moment]] = {
        "chat.message": "prompt",
        "tool.execute.before": "before",
        "tool.execute.after": "after",
    }

    def understand(self, payload: JsonObject) -> HookPayload | None:
        event, given, output = payload["event"], payload["input"], payload["output"]
        own = string(given["sessionID"])
        session = string(payload.get("root")) or own
        reader = OpenCode(session=session, subagent=own if own != session else "", cwd=string(payload.get("directory")))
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
