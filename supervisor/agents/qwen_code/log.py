"""Qwen Code: one record for each message, made of parts."""

from pathlib import Path
from typing import Self

from supervisor.agents.coerce import JsonObject, amount, integer, seconds, string, table, tables
from supervisor.agents.rate_limits import in_words, is_rate_limit
from supervisor.agents.reader import OpenCall, Reader, status_of
from supervisor.agents.tool_calls import open_call, take_diff
from supervisor.lazy_regex import lazy

_HARNESS = ("<qwen:", "<system-reminder>", "<task-notification>")
_FOOTER = lazy(r"\nError: .*\nExit Code: (\S{1,10})\nSignal: (\S{1,20})\nProcess Group PGID: ")
_CUT = "Tool output was too large"
_IN_BACKGROUND = ("Background shell started", "Background command started", "Foreground command ")
_STOPPED = ("Command was cancelled", "Command timed out")


class QwenCode(Reader, kw_only=True):
    agent = "qwen-code"

    @classmethod
    def recognise(cls, row: JsonObject, path: Path) -> Self | None:
        if "sessionId" not in row or "uuid" not in row or "parts" not in table(row.get("message")):
            return None
        return cls(
            session=string(row["sessionId"]),
            subagent=string(row.get("agentId")) if row.get("isSidechain") else "",
            cwd=string(row.get("cwd")),
            version=string(row.get("version")),
            at=seconds(row.get("timestamp")),
        )

    def record(self, row: JsonObject) -> None:
        kind, parts = row.get("type"), tables(table(row.get("message")).get("parts"))
        key = f"qwen-code:{uuid}" if (uuid := row.get("uuid")) else self.own_key(self.count)  # a fork keeps the ids
        self.at = seconds(row.get("timestamp")) or self.at
        self.cwd = string(row.get("cwd")) or self.cwd
        if kind == "user":
            self._prompt(key, row, parts)
        elif kind == "assistant":
            self._response(key, row, parts)
        elif kind == "tool_result":
            for response in (table(part.get("functionResponse")) for part in parts):
                if opened := self.calls.pop(string(response.get("id")), None):
                    self._result(opened, table(response.get("response")), table(row.get("toolCallResult")))
        elif kind == "system":
            self._notice(key, table(table(row.get("systemPayload")).get("uiEvent")))
        else:
            self.unread("unknown", kind)

    def _prompt(self, key: str, row: JsonObject, parts: list[JsonObject]) -> None:
        mid_turn = row.get("subtype") == "mid_turn_user_message"
        if row.get("subtype") and not mid_turn:
            return  # a notification, a scheduled prompt, or the like
        shown = string(table(row.get("systemPayload")).get("displayText"))
        image = any(string(table(part.get("inlineData")).get("mimeType")).startswith("image/") for part in parts)
        text = (shown or _words(parts)).partition("\n--- Content from referenced files ---")[0]
        self.prompted(key, text, image, mid_turn)

    def _response(self, key: str, row: JsonObject, parts: list[JsonObject]) -> None:
        self.model = string(row.get("model")) or self.model
        if tokens := table(row.get("usageMetadata")):
            cached, sent = amount(tokens.get("cachedContentTokenCount")), amount(tokens.get("promptTokenCount"))
            # Some providers count thoughts as output, and some beside it. The total has them once.
            output = max(amount(tokens.get("totalTokenCount")) - sent, amount(tokens.get("candidatesTokenCount")))
            self.out.append(self.usage(key, sent - cached, output, cached))
        self.said(key, _words(parts))
        calls = [call for part in parts if (call := table(part.get("functionCall")))]
        for call in calls:
            call_id = string(call["id"])
            self.start(open_call(self, f"{key}:{call_id}", call_id, string(call["name"]), call.get("args")))
        if not calls:
            self.turn_ended(key)

    def _notice(self, key: str, event: JsonObject) -> None:
        message = string(event.get("error_message") or event.get("error"))
        refused = event.get("event.name") == "qwen-code.api_error"
        if refused and (event.get("status_code") == 429 or is_rate_limit(message)):
            self.reported(key, "limited", in_words(message))

    def _result(self, opened: OpenCall, response: JsonObject, about: JsonObject) -> None:
        text, shown = string(response.get("error")) or string(response.get("output")), table(about.get("resultDisplay"))
        if about.get("errorType") == "execution_denied" or text.startswith(
            "[Operation Cancelled] Reason: User did not"
        ):
            self.finish(opened, "denied", text)
        elif about.get("status") == "cancelled":
            self.finish(opened, "interrupted", text)
        elif opened.call.action == "shell" and not opened.guessed:
            self._ran(opened, text, shown)
        else:
            take_diff(opened, shown.get("fileDiff"))
            self.finish(opened, "error" if "error" in response else "ok", text)

    def _ran(self, opened: OpenCall, text: str, shown: JsonObject) -> None:
        """A hook has only the text, and so has the log of an older version."""
        footer = next(reversed(list(_FOOTER.finditer(text))), None)
        if text.startswith(_STOPPED):
            self.finish(opened, "interrupted", text)
        elif footer and footer[2] not in ("(none)", "0"):
            self.finish(opened, "interrupted", text[: footer.start()].partition("\nOutput: ")[2])
        elif shown.get("type") == "shell_result" and (code := integer(shown.get("exitCode"))) is not None:
            self.finish(opened, status_of(code), string(shown.get("output")), code, bool(shown.get("truncated")))
        elif footer:
            output, code = text[: footer.start()].partition("\nOutput: ")[2], integer(footer[1])
            self.finish(opened, status_of(code), "" if output == "(empty)" else output, code, text.startswith(_CUT))
        elif not text.startswith(_IN_BACKGROUND):
            self.finish(opened, "unknown", text)


def _words(parts: list[JsonObject]) -> str:
    texts = (string(part.get("text")) for part in parts if not part.get("thought"))
    return "\n".join(text for text in texts if text and not text.startswith(_HARNESS))
