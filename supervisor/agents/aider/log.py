"""aider's chat history: Markdown in which `#### ` starts the person's lines and `> ` starts aider's own."""

import os
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Self

from msgspec import field

from supervisor.agents import edit_formats
from supervisor.agents.coerce import JsonObject, absolute, dollars, string
from supervisor.agents.reader import Reader
from supervisor.events import Edit
from supervisor.lazy_regex import lazy
from supervisor.text import show_path

HISTORY = ".aider.chat.history.md"
TEST_TOOL = "aider-test"
_STARTED = "# aider chat started at "
_NUMBER = r"(\d[\d,]{0,14}(?:\.\d{1,9})?)"
_TOKENS = lazy(rf"{_NUMBER}([kM]?) (sent|received|cache hit|cache write|prompt tokens|completion tokens)")
_COST = lazy(rf"\${_NUMBER} (?:message|cost)")
_OUTPUT_ADDED = lazy(r"Added \d+ lines? of output to the chat")
_MOST_LINES, _MOST_FILES = 2000, 32


class Aider(Reader, kw_only=True):
    agent = "aider"

    test_command: str = ""
    typed_test: str = ""  # of a `/test`, whose output joins the chat only if it fails
    padded: bool = False  # its own lines end in two spaces, which tells them from the model's Markdown
    in_notice: bool = False
    prompt: list[str] = field(default_factory=list)
    reply: list[str] = field(default_factory=list)
    proposed: dict[str, str] = field(default_factory=dict)  # the last reply's hunks, by file

    @classmethod
    def recognise(cls, row: JsonObject, path: Path) -> Self | None:
        line = string(row.get("line"))
        if not line.startswith(_STARTED):
            return None
        reader = cls(session="", cwd=show_path(os.path.dirname(os.path.abspath(path))) if path.name == HISTORY else "")
        reader._name(line)
        return reader

    def line(self, line: bytes) -> None:
        if line.strip():
            self.feed({"line": line.decode(errors="replace").rstrip("\r\n")})

    def record(self, row: JsonObject) -> None:
        line: str = row["line"]
        padded = line.endswith("  ")
        if line.startswith(_STARTED):
            self.end()
            earlier, self.test_command, self.in_notice = self.session, "", False
            self._name(line)
            if self.session != earlier:
                self.begin(Path(self.log))
        elif line.startswith("#### ") and (padded or not self.padded):
            self._typed(line[5:].rstrip())
        elif line.startswith("> "):
            self.end()
            self.padded = self.padded or padded
            self.in_notice = self.padded and not padded
            self._notice(line[2:1000].strip())
        elif self.in_notice:
            self.in_notice = not padded
        else:
            self._give_prompt()
            if len(self.reply) < _MOST_LINES:
                self.reply.append(line[:2000])

    def end(self) -> None:
        self._give_prompt()
        self._give_reply()

    def _name(self, line: str) -> None:
        moment = line.removeprefix(_STARTED).strip()
        self.session = "aider-" + "".join(filter(str.isdigit, moment[:30]))
        with suppress(ValueError, OverflowError):
            self.at = datetime.fromisoformat(moment).timestamp()  # local time

    def _typed(self, text: str) -> None:
        self._give_reply()
        self.typed_test, self.in_notice = "", False
        command, _, rest = text.partition(" ")
        if self.prompt or not text.startswith(("/", "!")):
            if len(self.prompt) < _MOST_LINES:
                self.prompt.append(text)
        elif command in ("/code", "/ask", "/architect") and rest:
            self.prompt.append(rest)
        elif command == "/test":
            self.typed_test = rest or self.test_command or "test"

    def _give_prompt(self) -> None:
        if self.prompt:
            self.prompted(self.own_key(self.count), "\n".join(self.prompt))
            self.prompt = []

    def _give_reply(self) -> None:
        if self.reply:
            self.said(self.own_key(self.count), "\n".join(self.reply))
            self.proposed, self.reply = _proposals(self.reply), []

    def _notice(self, text: str) -> None:
        key, call_id = self.own_key(self.count), f"line-{self.count}"
        if text.startswith("Applied edit to "):
            name = text.removeprefix("Applied edit to ")
            edit = Edit(absolute(name, self.cwd), "modify", self.proposed.pop(name, ""))
            opened = self.call(key, call_id, "edit", edit, "edit", edits=(edit,))
            self.out.append(opened.call)
            self.finish(opened, "ok")
        elif text.startswith("The LLM did not conform to the edit format"):
            opened = self.call(key, call_id, "edit", self.proposed or key, "edit")
            self.out.append(opened.call)
            self.finish(opened, "error", text)
        elif text.startswith("Attempt to fix test errors?") or (self.typed_test and _OUTPUT_ADDED.match(text)):
            command, self.typed_test = self.typed_test or self.test_command or "test", ""
            opened = self.call(key, call_id, TEST_TOOL, None, "shell", command=command)
            self.out.append(opened.call)
            self.finish(opened, "error", exit_code=1)
        elif text.startswith("Tokens: ") or " prompt tokens, " in text[:30]:
            self.typed_test = ""
            self._used(key, text)
        elif text.startswith(("Model: ", "Main model: ", "Models: ")):
            self.model = text.partition(": ")[2].partition(" ")[0]
        elif text.startswith("Added ") and text.endswith(" to the chat."):
            # The command line is logged without its quotes, so the files on it look like part of the test command.
            self.test_command = self.test_command.replace(" " + text[6:].removesuffix(" to the chat."), "")
        elif " --test-cmd" in text and not self.test_command:
            self.test_command = text.partition(" --test-cmd")[2][1:].partition(" --")[0]

    def _used(self, key: str, text: str) -> None:
        tokens = {
            name: round(float(number.replace(",", "")) * {"k": 1e3, "M": 1e6}.get(unit, 1))
            for number, unit, name in _TOKENS.findall(text)
        }
        read, written, cost = tokens.get("cache hit", 0), tokens.get("cache write", 0), _COST.search(text)
        fresh = tokens.get("sent", tokens.get("prompt tokens", 0)) - read - written
        output = tokens.get("received", tokens.get("completion tokens"))
        self.out.append(
            self.usage(key, fresh, output, read, written, dollars(cost and float(cost[1].replace(",", ""))))
        )


def _proposals(reply: list[str]) -> dict[str, str]:
    """The SEARCH/REPLACE blocks in a reply. Each comes after its file's name."""
    found: dict[str, str] = {}
    name, previous = "", ""
    sides: list[list[str]] = []
    for line in reply:
        if line.startswith("<<<<<<< SEARCH"):
            name, previous, sides = previous or name, "", [[]]
        elif sides and line.startswith(">>>>>>> REPLACE"):
            if name in found or len(found) < _MOST_FILES:
                found[name] = found.get(name, "") + edit_formats.replaced("\n".join(sides[0]), "\n".join(sides[-1]))
            sides = []
        elif len(sides) == 1 and line.rstrip() == "=======":
            sides.append([])
        elif sides:
            sides[-1].append(line)
        elif not line.startswith("```"):
            previous = line.strip(" `*")
    return found
