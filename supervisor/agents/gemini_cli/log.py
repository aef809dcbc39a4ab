"""Gemini CLI: a message is written again, whole, each time that it grows."""

from pathlib import Path
from typing import Any, Self

from msgspec import Struct, field

from supervisor.agents.coerce import JsonObject, amount, prose, seconds, string, table, tables
from supervisor.agents.reader import OpenCall, Reader, status_of
from supervisor.agents.side_files import read_side_file
from supervisor.agents.tool_calls import open_call, take_diff
from supervisor.bounded import remember
from supervisor.lazy_regex import lazy
from supervisor.text import show_path

_HARNESS = ("<session_context>", "<hook_context>", "<state_snapshot>", "System: ", "This is the Gemini CLI.")
_FOOTER = lazy(r"(Exit Code|Signal|Background PIDs|Process Group PGID|Error): (.{0,200})")
_PERSON_SHELL = "I ran the following shell command:\n```sh\n"
_PERSON_FAILED = lazy(r"Command exited with code (\d{1,10})\.\n")
_SLASH_COMMAND = lazy(r"/[a-z-]+(?: |$)")


class _Given(Struct, omit_defaults=True):
    """What a message's earlier copies have given."""

    text: bool = False
    usage: bool = False
    finished: set[str] = field(default_factory=set)


def project_of(folder: Path | str) -> str:
    """The project that one of Gemini's folders is for."""
    saved = read_side_file(f"{folder}/.project_root")
    return saved[0].strip() if saved else ""


class GeminiCli(Reader, kw_only=True):
    agent = "gemini-cli"

    messages: dict[str, _Given] = field(default_factory=dict)

    @classmethod
    def recognise(cls, row: JsonObject, path: Path) -> Self | None:
        if "sessionId" not in row or "projectHash" not in row:
            return None
        session, child = string(row["sessionId"]), row.get("kind") == "subagent"
        folders = path.absolute().parents
        nested = child and len(folders) > 2 and folders[1].name == "chats"
        return cls(
            session=show_path(folders[0].name) if nested else session,
            subagent=session if child else "",
            cwd=project_of(folders[2] if nested else folders[0].parent),
            at=seconds(row.get("startTime")),
        )

    @classmethod
    def recognise_document(cls, document: JsonObject, path: Path) -> Self | None:
        return cls.recognise(document, path) if "messages" in document else None

    def records(self, document: JsonObject) -> list[Any]:
        return tables(document["messages"])

    def record(self, row: JsonObject) -> None:
        kind = row.get("type")
        if kind is None and row.keys() & {"$set", "$patch", "$rewindTo", "projectHash"}:
            return  # these change what the model remembers, not what happened
        if kind not in ("user", "gemini"):
            if kind not in ("info", "warning", "error"):
                self.unread("unknown", kind or next(iter(row), ""))
            return
        name = string(row.get("id")) or str(self.count)
        key, given = self.own_key(name), self.messages.get(name) or _Given()
        remember(self.messages, name, given, 8)
        self.at = max(seconds(row.get("timestamp")), self.at)
        self.model = string(row.get("model")) or self.model
        if not given.text and (text := _words(row.get("displayContent") or row.get("content"))):
            given.text = True
            if kind == "gemini":
                self.said(key, text)
            elif text.startswith(_PERSON_SHELL):
                self._person_shell(key, name, text)
            elif not _SLASH_COMMAND.match(text):
                self.prompted(key, text, _has_image(row.get("content")))
        if not given.usage and (tokens := table(row.get("tokens"))):
            given.usage, cached = True, amount(tokens.get("cached"))
            output = amount(tokens.get("output")) + amount(tokens.get("thoughts"))
            self.out.append(self.usage(key, amount(tokens.get("input")) - cached, output, cached))
        for call in tables(row.get("toolCalls")):
            self._tool_call(key, call, given)

    def _person_shell(self, key: str, call_id: str, text: str) -> None:
        command, _, rest = text.removeprefix(_PERSON_SHELL).partition(
            "\n```\n\nThis produced the following result:\n```\n"
        )
        output = rest.rpartition("\n```")[0]
        failed = _PERSON_FAILED.match(output)
        output, code = (output[failed.end() :], int(failed[1])) if failed else (output, None)
        self.person_ran(self.person_call(key, call_id, command), output, code, output.endswith("... (truncated)"))

    def _tool_call(self, key: str, call: JsonObject, given: _Given) -> None:
        call_id, state = string(call["id"]), call.get("status")
        if call_id in given.finished:
            return
        self.at = seconds(call.get("timestamp")) or self.at
        if call_id not in self.calls:
            self.start(open_call(self, f"{key}:{call_id}", call_id, string(call["name"]), call.get("args")))
        if state not in ("success", "error", "cancelled"):
            return
        given.finished.add(call_id)
        opened, shown = self.calls.pop(call_id), call.get("resultDisplay")
        response = table(table((tables(call.get("result")) or [{}])[0].get("functionResponse")).get("response"))
        text = string(response.get("error")) or string(response.get("output")) or string(shown)
        if text.startswith(("Tool execution blocked", "Tool execution denied")) or "User denied" in text[:80]:
            self.finish(opened, "denied", text)
        elif state == "cancelled" or text.startswith("Agent execution stopped"):
            self.finish(opened, "interrupted", text)
        elif opened.call.action == "shell" and (state == "success" or "\nExit Code: " in text):
            self._ran(opened, text, string(shown))
        else:
            take_diff(opened, table(shown).get("fileDiff"))
            self.finish(opened, "error" if state == "error" else "ok", text)

    def _ran(self, opened: OpenCall, text: str, shown: str) -> None:
        if text.startswith(("Command moved to background", "Command is running in background")):
            return
        cut = text.startswith("Output too large")
        text = text.partition("\n")[2] if cut else text
        if text.startswith("<untrusted_context>\n"):
            text = text.removeprefix("<untrusted_context>\n").rpartition("\n</untrusted_context>")[0]
        else:
            text = text.partition("\n\n<hook_context>")[0]
        if text.startswith(("Command was cancelled", "Command was automatically cancelled")):
            self.finish(opened, "interrupted", text, cut=cut)
            return
        footer: dict[str, str] = {}
        while (line := _FOOTER.fullmatch(text.rpartition("\n")[2])) and line[1] not in footer:
            # A command can print such a line itself; what the person was shown then ends with it too.
            if shown.rstrip().endswith(line[0]) or (line[1] == "Error" and line[2] != "(none)"):
                break
            footer[line[1]] = line[2]
            text = text.rpartition("\n")[0]
        output = (text.partition("\nOutput: ")[2] if text.startswith("Command: ") else text).removeprefix("Output: ")
        output = "" if output == "(empty)" else output
        said = footer.get("Exit Code", "0")
        code = int(said) if said.isdecimal() and len(said) < 11 else None
        if footer.get("Signal", "0") not in ("0", "(none)"):
            self.finish(opened, "interrupted", output, cut=cut)
        else:
            self.finish(opened, status_of(code), output, code, cut)


def _has_image(content: Any) -> bool:
    return any(string(table(part.get("inlineData")).get("mimeType")).startswith("image/") for part in tables(content))


def _words(content: Any) -> str:
    parts = [content] if type(content) is str else [prose([p]) for p in tables(content) if not p.get("thought")]
    text = "\n".join(part for part in parts if part and not part.startswith(_HARNESS))
    return text.partition("\n--- Content from referenced files ---")[0]
