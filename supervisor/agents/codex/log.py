"""Codex: the model's calls and their outputs, and in some versions an event when a command or patch ends."""

from pathlib import Path
from typing import Any, Self

from msgspec import Struct, field
from msgspec.structs import replace

from supervisor.agents import edit_formats
from supervisor.agents.codex.output import CommandOutput, changed, exited, is_cut, result_of, shows_failure
from supervisor.agents.codex.script import calls_in, printed_results, split_output
from supervisor.agents.coerce import (
    JsonObject,
    absolute,
    amount,
    between,
    digest,
    integer,
    parse,
    prose,
    seconds,
    shell_text,
    string,
    table,
    tables,
)
from supervisor.agents.hooks.states import asked_about
from supervisor.agents.rate_limits import is_rate_limit
from supervisor.agents.reader import OpenCall, Reader
from supervisor.bounded import remember
from supervisor.events import INTERRUPTED, Action
from supervisor.lazy_regex import lazy
from supervisor.text import head, head_and_tail, show_path

_SHELLS = ("exec_command", "shell_command", "shell", "local_shell", "container.exec")
_ACTIONS: dict[str, Action] = {
    **dict.fromkeys(("view_image", "read_file", "list_dir", "grep_files"), "read"),
    "spawn_agent": "delegate",
}
_SILENT = frozenset(
    """additional_tools agent_message agent_reasoning agent_reasoning_raw_content compacted compaction
    context_compacted dynamic_tool_call_request dynamic_tool_call_response entered_review_mode error exec_command_begin
    exited_review_mode ghost_snapshot guardian_assessment image_generation_call image_generation_end
    inter_agent_communication_metadata item_started mcp_tool_call_end patch_apply_begin reasoning state
    sub_agent_activity thread_goal_updated thread_name_updated thread_rolled_back
    tool_search_call tool_search_output undo_completed view_image_tool_call warning web_search_call web_search_end
    world_state collab_agent_spawn_end collab_agent_interaction_end collab_waiting_end collab_close_end
    collab_resume_end""".split()  # noqa: SIM905
)
_HARNESS = lazy(
    r"<(?:environment_context|user_instructions|turn_aborted|hook_prompt|subagent_notification|user_shell_command"
    r"|user_action|skill|recommended_plugins)\b|# AGENTS\.md instructions"
)
_IMAGE_TAG = lazy(r"<image\b[^<>]{0,500}>\s?</image>")
_PERSON_SHELL = "<user_shell_command>\n<command>\n"
_KEPT = 32_000  # characters of a running command's output
_SHOWN = 500  # characters of what a script runs


class Script(Struct, omit_defaults=True):
    """A code-mode call, with the commands and patches in it that have not been seen to end."""

    outer: OpenCall
    calls: list[OpenCall] = field(name="steps")
    printed: list[str] = []
    cell: str = ""  # its name while it runs on after its call has returned
    reported: bool = False  # the log gave one of its calls a record of its own


class Codex(Reader, kw_only=True):
    agent = "codex"
    folder_mark = b'"turn_context"'

    scope: str = ""  # the turn's id, which a fork keeps, in its copies
    has_events: bool = False
    has_items: bool = False  # commands get an item when they end
    has_usage_records: bool = False
    total: int = 0
    fast: bool = False
    fork: str = ""  # its own id, if the log opens with history from another thread
    own_from: int = 0  # the ordinal of a fork's first record of its own, where the log says
    answered: bool = False  # the model has spoken or made a call
    last_call: str = ""
    turn_calls: int | None = None  # of the turn under way; None where the log marks no start of one
    prompt: str = ""  # digest of the prompt just given: two records can hold it
    person_ran_it: bool = False  # an event gave the person's `!command`, and the next message repeats it
    running: dict[str, OpenCall] = field(default_factory=dict)
    scripts: dict[str, Script] = field(default_factory=dict)

    @classmethod
    def recognise(cls, row: JsonObject, path: Path) -> Self | None:
        kind, meta, at = row.get("type"), table(row.get("payload")), seconds(row.get("timestamp"))
        if kind is None and "id" in row and "timestamp" in row and ("instructions" in row or "git" in row):
            return cls(session=string(row["id"]), at=at)
        if kind in ("response_item", "event_msg", "turn_context") and meta:
            return cls(session=show_path(path.name.partition(".")[0][-36:]), cwd=string(meta.get("cwd")), at=at)
        if kind != "session_meta":
            return None
        thread, source = string(meta.get("id")), table(meta.get("source"))
        spawn = table(table(source.get("subagent")).get("thread_spawn"))
        parent = string(meta.get("parent_thread_id") or spawn.get("parent_thread_id"))
        child = parent or "subagent" in source or meta.get("thread_source") == "subagent"
        root = string(meta.get("session_id"))
        return cls(
            session=(root if root not in ("", thread) else parent or thread) if child else thread,
            subagent=thread if child else "",
            cwd=string(meta.get("cwd")),
            version=string(meta.get("cli_version")),
            at=at,
            has_items=meta.get("history_mode") == "paginated",
            fork=thread if meta.get("forked_from_id") or meta.get("history_base") else "",
            own_from=amount(meta.get("subagent_history_start_ordinal")),
        )

    @classmethod
    def folder_in(cls, row: JsonObject) -> str:
        return string(table(row.get("payload")).get("cwd")) if row.get("type") == "turn_context" else ""

    def introduced(self, row: JsonObject) -> bool:
        # The flat format names its folder only in a message to the model.
        text = prose(row.get("content"))
        if text.startswith("<environment_context>"):
            self.cwd = between(text, "<cwd>", "</cwd>")
        return bool(self.cwd) or "payload" in row or row.get("type") not in (None, "message")

    def record(self, row: JsonObject) -> None:
        body = row.get("payload", row)
        kind = body.get("type") or row.get("type") or row.get("record_type")
        if kind in _SILENT:
            return
        if kind == "thread_settings_applied":
            self.fast = table(body.get("thread_settings")).get("service_tier") in ("priority", "fast")
            return
        self.at = seconds(row.get("timestamp")) or self.at
        if not self.has_events:
            self.has_events = row.get("type") == "event_msg"
        if kind == "token_count":
            self._counted(table(body.get("info")), self._is_inherited(row))
        elif kind in ("function_call", "custom_tool_call", "local_shell_call"):
            self._called(body)
        elif kind in ("function_call_output", "custom_tool_call_output"):
            self._answered(string(body["call_id"]), body.get("output"))
        elif kind == "message":
            self._message(body)
        elif kind in ("exec_command_end", "patch_apply_end"):
            self._ended(string(body["call_id"]), body, 0.0)
        elif kind == "item_completed":
            self._item(body["item"], seconds(body.get("started_at_ms")))
        elif kind == "user_message":
            self._prompt(string(body.get("message")), image=bool(body.get("images") or body.get("local_images")))
        elif kind == "token_usage_record":
            self.has_usage_records = True
            self.model = string(body.get("model")) or self.model
            if not self._is_inherited(row):
                self._used(body.get("response_id") or self.count, body["usage"])
        elif kind in ("task_started", "turn_started", "turn_context"):
            turn = string(body.get("turn_id"))
            if kind != "turn_context":
                self.turn_calls = 0
            self.scope = turn if len(turn) >= 32 else self.scope
            self.moved(string(body.get("cwd")))
            self.model = string(body.get("model")) or self.model
        elif kind in ("task_complete", "turn_complete", "turn_aborted"):
            self.prompt, self.turn_calls = "", None
            self._abandon()
            self._turn_over(self._key(body.get("turn_id") or self.at or self.count), kind, table(body.get("error")))
        elif kind != "session_meta" and not (kind is None and row.get("id") == self.session):
            self.unread("unknown", kind)

    def _turn_over(self, key: str, kind: str, error: JsonObject) -> None:
        self.turn_ended(key)
        if is_rate_limit(f"{error.get('codex_error_info')} {error.get('message')}"):
            self.reported(key, "limited", string(error.get("message")))
        elif kind == "turn_aborted" or self.subagent:
            self.reported(key, "done", INTERRUPTED if kind == "turn_aborted" else "")

    def _key(self, name: object) -> str:
        return f"codex:{self.scope}:{name}" if self.scope else self.own_key(name)

    def _text_key(self, text: str) -> str:
        # A fork gives its copies new times, so the time is used only where turns have no id.
        return self._key(f"{digest(text)}:{self.last_call if self.scope else self.at or self.count}")

    def _message(self, body: JsonObject) -> None:
        if body.get("role") == "assistant":
            self.prompt, self.answered = "", True
            text = prose(body.get("content"))
            self.said(self._text_key(text), text)
        elif body.get("role") == "user":
            text = prose(body.get("content"))
            if text.startswith(_PERSON_SHELL):
                self._person_message(text)
            elif not self.has_events:
                self._prompt(text, _has_image(body.get("content")))

    def _person_message(self, text: str) -> None:
        """In the versions that log no end of a command, only this message tells of the person's."""
        repeated, self.person_ran_it = self.person_ran_it, False
        if not repeated:
            command, _, rest = text.removeprefix(_PERSON_SHELL).partition("\n</command>\n<result>\n")
            result, key = result_of(rest.rpartition("\n</result>")[0]), self._text_key(text)
            opened = self.person_call(key, f"person-{digest(key)}", command)
            self.person_ran(opened, result.output, result.exit_code, is_cut(result.output))

    def _prompt(self, text: str, image: bool) -> None:
        if not _HARNESS.match(text) and digest(text) != self.prompt:
            self.prompt = digest(text)
            # Editors put the open tabs before the request.
            request = text.rpartition("## My request for Codex:\n")[2]
            self.prompted(self._text_key(text), _IMAGE_TAG.sub("", request), image, mid_turn=bool(self.turn_calls))

    def _is_inherited(self, row: JsonObject) -> bool:
        """Whether a fork has copied this record from its parent, who paid for it."""
        if self.own_from and "ordinal" in row:
            return amount(row["ordinal"]) < self.own_from
        # An id of UUID version 7 starts with the time at which it was made.
        return self.fork[14:15] == self.scope[14:15] == "7" and self.scope[:13] < self.fork[:13]

    def _counted(self, info: JsonObject, inherited: bool) -> None:
        total = amount(table(info.get("total_token_usage")).get("total_tokens"))
        if total and total != self.total and not self.has_usage_records:
            opens_fork = self.fork and not (self.total or self.answered)  # with its parent's total
            self.total = total
            if not (inherited or opens_fork):
                self._used(total, table(info.get("last_token_usage")))

    def _used(self, name: object, usage: JsonObject) -> None:
        read, written = amount(usage.get("cached_input_tokens")), amount(usage.get("cache_write_input_tokens"))
        fresh = amount(usage.get("input_tokens")) - read - written
        self.out.append(self.usage(self._key(name), fresh, usage.get("output_tokens"), read, written, fast=self.fast))

    def _called(self, body: JsonObject) -> None:
        call_id, tool = string(body["call_id"]), string(body.get("name")) or "local_shell"
        if call_id in self.calls:
            return
        self.prompt, self.last_call, self.answered = "", call_id, True
        if self.turn_calls is not None:
            self.turn_calls += 1
        given = body.get("arguments") or body.get("action")
        arguments = table(parse(given) if type(given) is str else given) or {"input": string(body.get("input"))}
        opened = self._open(self._key(call_id), call_id, tool, arguments)
        calls = []
        if tool == "exec":
            calls = [
                self._open(f"{opened.call.key}:{number}", call_id, *inner, counted=False)
                for number, inner in enumerate(calls_in(string(arguments.get("input"))))
            ]
            remember(self.scripts, call_id, Script(opened, calls), 32)
        if calls or opened.polls:
            about = "; ".join(filter(None, map(self._about, calls or [opened])))
            opened.call = replace(opened.call, about=head(about, _SHOWN))
        if self.running:
            for inner in calls or [opened]:
                self._abandon("" if inner.call.action == "edit" else inner.call.digest)
        self.start(opened)
        if tool == "request_user_input":
            self.reported(opened.call.key, "waiting", asked_about(tool, arguments, self.cwd))

    def _about(self, opened: OpenCall) -> str:
        if opened.edits:
            return " ".join([opened.call.tool, *(edit.path.removeprefix(f"{self.cwd}/") for edit in opened.edits)])
        if opened.polls and opened.call.tool == "wait":
            awaited = (script for script in self.scripts.values() if script.cell == opened.polls)
            return next((script.outer.call.about for script in awaited), "")
        return self.running.get(opened.polls, opened).call.command

    def _abandon(self, only: str = "") -> None:
        """A model that has seen a command fail often moves on without waiting, and then the log never gives its end."""
        for process, opened in list(self.running.items()):
            if not self.has_items and only in ("", opened.call.digest) and shows_failure(opened.output):
                del self.running[process]
                self._settle(opened, CommandOutput("unknown"), cut=True)

    def _open(self, key: str, call_id: str, tool: str, arguments: JsonObject, counted: bool = True) -> OpenCall:
        cwd, patch = absolute(string(arguments.get("workdir")), self.cwd), None
        if tool == "apply_patch":
            patch = string(arguments.get("input"))
        elif tool in _SHELLS:
            given = arguments.get("cmd") or arguments.get("command")
            command = shell_text(given)
            if not command.startswith(("apply_patch ", "applypatch ")):
                return self.call(key, call_id, tool, arguments, "shell", command=command, cwd=cwd, counted=counted)
            patch = string(given[-1]) if type(given) is list else command
        if patch is not None:
            return self.call(
                key, call_id, tool, patch, "edit", cwd=cwd, edits=edit_formats.patched(patch, cwd), counted=counted
            )
        opened = self.call(key, call_id, tool, arguments, _ACTIONS.get(tool, "other"), counted=counted)
        if tool in ("write_stdin", "wait"):
            opened.polls = str(arguments.get("session_id") or arguments.get("cell_id") or "")
        return opened

    def _answered(self, call_id: str, output: Any) -> None:
        opened = self.calls.pop(call_id, None)
        if opened is None:
            return
        if call_id in self.scripts:
            self._printed(call_id, output)
            return
        result = result_of(prose(table(output).get("content") or output))
        if opened.call.action in ("shell", "edit"):
            self._settle(opened, result)
            return
        if opened.call.tool == "write_stdin":
            self._settle(opened, result)
        elif opened.polls:
            for name in [name for name, script in self.scripts.items() if script.cell == opened.polls]:
                self._printed(name, output)
        if opened.polls and (result.exit_code is not None or result.status == "unknown"):
            result = CommandOutput("ok")  # what a poll brings belongs to the command
        self.finish(opened, "ok" if result.status == "unknown" else result.status, result.output)

    def _settle(self, opened: OpenCall, result: CommandOutput, cut: bool = False) -> None:
        """A command or patch has ended or goes on running, as its own call or a poll says."""
        if opened.call.tool == "write_stdin":
            if opened.polls not in self.running or (result.exit_code is None and not result.process):
                return
            opened = self.running.pop(opened.polls)
        output = opened.output + result.output
        if result.process:
            opened.output = head_and_tail(output, _KEPT)
            remember(self.running, result.process, opened, 32)
            for older in list(self.running.values())[:-3]:  # servers, mostly: keep the position small
                older.output = head_and_tail(older.output, 500) if len(older.output) > 600 else older.output
            return
        if not opened.call.counted:
            self.out.append(opened.call)
        shell = opened.call.action == "shell"
        status = "ok" if not shell and output.startswith("Success") else result.status
        self.finish(opened, status, output, result.exit_code if shell else None, cut or is_cut(output))

    def _item(self, item: JsonObject, started: float) -> None:
        kind = item.get("type")
        self.has_items = self.has_items or kind in ("UserMessage", "CommandExecution")
        if kind == "UserMessage":
            self._prompt(prose(item.get("content")), _has_image(item.get("content")))
        elif kind in ("CommandExecution", "FileChange"):
            self._ended(string(item["id"]), item, started)

    def _ended(self, call_id: str, end: JsonObject, started: float) -> None:
        """The log's own record of a command or patch, which says more than the call's output."""
        if end.get("source") == "unified_exec_interaction":
            return
        output = string(end.get("aggregated_output")) or string(end.get("stdout")) + string(end.get("stderr"))
        if end.get("source") == "user_shell":
            cwd, self.person_ran_it = absolute(string(end.get("cwd")), self.cwd), True
            typed = self.person_call(self._key(call_id), call_id, shell_text(end.get("command")), cwd)
            typed.call = replace(typed.call, at=started or self.at)
            self.person_ran(typed, output, integer(end.get("exit_code")), is_cut(output))
            return
        edits = changed(table(end["changes"]), self.cwd) if "changes" in end else ()
        opened = self.calls.pop(call_id, None)
        for process, waiting in list(self.running.items()):
            if waiting.call.call_id == call_id or process == end.get("process_id"):
                del self.running[process]
                opened = opened or (waiting if waiting.call.counted else None)
        if opened is None:
            if not call_id.startswith("exec-") and not self.scripts:
                return  # its output came first
            arguments = {"command": end.get("command"), "workdir": end.get("cwd")}
            if "changes" in end:
                opened = self.call(
                    f"codex:{call_id}", call_id, "apply_patch", edits, "edit", edits=edits, counted=False
                )
            else:
                opened = self._open(f"codex:{call_id}", call_id, "exec_command", arguments, counted=False)
            opened.call = replace(opened.call, key=self._key(call_id), at=started or self.at)
            self._tick_off(opened)
        result = exited(integer(end.get("exit_code")), output)
        if end.get("status") == "declined":
            result = CommandOutput("denied", output)
        elif "changes" in end:
            result = CommandOutput(
                "error" if end.get("status") == "failed" or end.get("success") is False else "ok", output
            )
        opened.edits, opened.output = edits or opened.edits, ""
        self._settle(opened, result)

    def _tick_off(self, done: OpenCall) -> None:
        for script in self.scripts.values():
            for inner in script.calls:
                if inner.call.action == done.call.action and inner.call.command in ("", done.call.command):
                    script.calls.remove(inner)
                    script.reported = True
                    return

    def _printed(self, call_id: str, output: Any) -> None:
        """Settles the calls that got no record of their own by what their script printed."""
        script = self.scripts[call_id]
        state, parts = split_output(output)
        parts = script.printed + parts
        if state.startswith("Script running"):
            script.cell, script.printed = state.rpartition(" ")[2], [head_and_tail(p, _KEPT) for p in parts[-4:]]
            return
        del self.scripts[call_id]
        outcome = CommandOutput("ok")
        if state != "Script completed":
            error = parts.pop().removeprefix("Script error:\n") if state == "Script failed" and parts else state
            outcome = result_of(error)
            outcome = replace(outcome, status="error") if outcome.status == "unknown" else outcome
        commands = [inner for inner in script.calls if inner.call.action != "edit"]
        results = printed_results(parts) if commands else []
        if self.has_items and script.reported:
            results = []  # they may belong to the calls that had an item
        elif len(commands) == 1 and not results and not self.has_items and outcome.status == "ok":
            results = [exited(None, "\n".join(parts))]
        paired = len(results) == len(commands)
        for inner in script.calls:
            known = inner.call.command or inner.edits or inner.polls
            if inner.call.action != "edit" and paired:
                result = results.pop(0)
            elif outcome.status != "ok" and len(script.calls) == 1 and known and not inner.polls:
                result, outcome = outcome, CommandOutput("ok")
            elif self.has_items or outcome.status != "ok":
                continue
            else:
                result = CommandOutput("ok" if inner.edits else "unknown")
            if known:
                self._settle(inner, result)
        self.finish(script.outer, outcome.status, outcome.output)


def _has_image(content: Any) -> bool:
    return any(part.get("type") in ("image", "local_image", "input_image") for part in tables(content))
