"""For an agent with no command hooks: a small plugin of ours runs the command for it."""

import json
from pathlib import Path
from typing import ClassVar

from supervisor.agents.coerce import JsonObject, between, parse, string
from supervisor.agents.hooks import settings
from supervisor.agents.hooks.dialect import Dialect, HookPayload, HookReply


class PluginDialect(Dialect):
    plugin: ClassVar[Path]  # what follows `run.js` in the installed file

    def answer(self, payload: HookPayload, reply: HookReply) -> JsonObject:
        return {"deny": reply.text, "stop": reply.stop} if reply.deny else {"context": reply.text}

    def with_ours(self, text: str) -> str:
        if self.without_ours(text).strip():
            raise ValueError("it is a plugin that we did not write")
        runner = Path(__file__).with_name("run.js").read_text()
        return f"{runner.replace('[/* command */]', json.dumps(settings.words(self.agent)))}\n{self.plugin.read_text()}"

    def without_ours(self, text: str) -> str:
        return "" if settings.CODE in text else text

    def is_whole(self, text: str) -> bool:
        words = parse(between(text, "...words] = ", "\n"))
        return bool(type(words) is list and words and settings.is_program(string(words[0])))

    def tells_states(self, text: str) -> bool:
        return "const tell = " in text
