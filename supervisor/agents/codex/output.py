"""What Codex's tools answer, without the headers that it puts around them."""

import re
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from supervisor.agents import edit_formats
from supervisor.agents.coerce import JsonObject, absolute, integer, parse, string, table
from supervisor.agents.reader import status_of
from supervisor.events import CallStatus, Edit
from supervisor.lazy_regex import lazy

_HEADERS = ("Command: ", "Chunk ID: ", "Wall time", "Exit code: ", "Process ")
_STATE = lazy(r"^(?:(?:Process exited with code|Exit code:) (-?\d{1,10})|Process running with session ID (\d+))$", re.M)
_DENIED = ("Command blocked by", "Tool call blocked by", "exec command rejected", "patch rejected", "rejected by user")
_FAILED = ("apply_patch verification failed", "exec_command failed", "write_stdin failed", "execution error", "failed ")
_TRUNCATED = lazy(r"(?:Warning: truncated output[^\n]{0,80}\n)?Total output lines: \d+\n\n")
_CUT = (" tokens truncated…", " chars truncated…", "... command output truncated", "[... omitted ")
_SHORTEST_CUT = 200
_SANDBOXED = lazy(r"ExecToolCallOutput \{ exit_code: (-?\d{1,10})")
_ESCAPE = lazy(r"\\(u\{[0-9a-fA-F]{1,6}\}|u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|.)", re.S)
_FAILING = lazy(r"\bFAIL|\berror\b|^[^\s:]{1,200}:\d+:\d+: ", re.M)
_LETTERS = {"n": "\n", "t": "\t", "r": "\r", "0": "\0", "\n": ""}


class CommandOutput(Struct, frozen=True):
    status: CallStatus
    output: str = ""
    exit_code: int | None = None
    process: str = ""  # set while the command still runs


def result_of(text: str) -> CommandOutput:
    if text.startswith(_HEADERS):
        head, found, body = text.partition("\nOutput:\n")
        if found or text.endswith("\nOutput:"):
            states = _STATE.findall(head)
            if not states:
                # A patch run from the shell has a second header.
                return (
                    replace(result_of(body[:200]), output="")
                    if body.startswith("Exit code: 0")
                    else CommandOutput("unknown", body)
                )
            code, process = states[-1]
            return replace(exited(int(code) if code else None, body), process=process)
    if text.startswith('{"output"') and "metadata" in (wrapped := table(parse(text))):
        return exited(integer(table(wrapped["metadata"]).get("exit_code")), string(wrapped.get("output")))
    if text.startswith("aborted"):
        return CommandOutput("interrupted", text)
    if text.startswith(_DENIED):
        return CommandOutput("denied", text)
    if not text.startswith(_FAILED):
        return CommandOutput("unknown", text)
    if sandboxed := _SANDBOXED.search(text):
        dump = text.partition("aggregated_output: StreamOutput { text: ")[2].rpartition(", truncated_after_lines")[0]
        quoted = unescape(dump) if dump.startswith("\\") else dump
        return exited(int(sandboxed[1]), unescape(quoted[1:-1]) or text)
    return CommandOutput("denied" if "rejected by user" in text[-200:] else "error", text)


def exited(code: int | None, output: str) -> CommandOutput:
    if notice := _TRUNCATED.match(output):
        output = output[notice.end() :]
    timed_out = code == 124 and output.startswith("command timed out")
    return CommandOutput("interrupted" if timed_out else status_of(code), output, code)


def is_cut(output: str) -> bool:
    return len(output) > _SHORTEST_CUT and any(map(output.__contains__, _CUT))


@lru_cache(maxsize=8)  # a server's output is asked about at every edit
def shows_failure(output: str) -> bool:
    return bool(_FAILING.search(output))


def unescape(text: str) -> str:
    """The inside of a JavaScript or Rust string."""

    def character(match: re.Match[str]) -> str:
        code = match[1]
        return chr(min(int(code[1:].strip("{}"), 16), 0x10FFFF)) if len(code) > 1 else _LETTERS.get(code, code)

    return _ESCAPE.sub(character, text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def changed(changes: JsonObject, cwd: str) -> tuple[Edit, ...]:
    edits = []
    for name, change in changes.items():
        path, diff = absolute(name, cwd), edit_formats.hunks(string(change.get("unified_diff")))
        if change.get("type") == "add":
            edits.append(edit_formats.added(path, string(change.get("content"))))
        elif change.get("type") == "delete":
            edits.append(edit_formats.deleted(path, string(change.get("content"))))
        elif target := string(change.get("move_path")):
            edits += [Edit(path, "delete"), Edit(absolute(target, cwd), "add", diff)]
        else:
            edits.append(Edit(path, "modify", diff))
    return tuple(edits)
