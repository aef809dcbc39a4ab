"""What a tool call does, for the agents whose tools differ only in their names."""

from typing import Any

from supervisor.agents import edit_formats
from supervisor.agents.coerce import JsonObject, absolute, parse, shell_text, string, table, tables
from supervisor.agents.reader import OpenCall, Reader
from supervisor.events import Action, Edit

_NAMES: dict[Action, str] = {
    "shell": "bash shell powershell run_shell_command execute_bash execute_cmd bash_command exec_command shell_command",
    "edit": "edit multiedit write create replace write_file fs_write str_replace str_replace_editor apply_patch patch",
    "read": "read view read_file read_many_files fs_read grep rg grep_search search_file_content glob list ls "
    "list_directory find",
    "delegate": "task agent invoke_agent delegate_to_agent codebase_investigator subagent use_subagent",
}
_ACTIONS = {name: action for action, names in _NAMES.items() for name in names.split()}


def open_call(reader: Reader, key: str, call_id: str, tool: str, given: Any) -> OpenCall:
    arguments = (table(parse(given)) or {"input": given}) if type(given) is str else table(given)
    action = _ACTIONS.get(tool.lower(), "other")
    if action == "shell":
        command = shell_text(arguments.get("command") or _first(arguments, "cmd", "keystrokes").rstrip("\n"))
        cwd = absolute(_first(arguments, "workdir", "dir_path", "directory", "working_dir", "cwd"), reader.cwd)
        return reader.call(key, call_id, tool, arguments, action, command=command, cwd=cwd)
    if action == "edit" and arguments.get("command") == "view":
        action = "read"
    name = _first(arguments, "file_path", "filePath", "path", "absolute_path", "dir_path")
    path = absolute(name, reader.cwd) if name and action in ("read", "edit") else ""
    edits = _edits(path, arguments, reader.cwd) if action == "edit" else ()
    return reader.call(key, call_id, tool, arguments, action, paths=(path,) if path else (), edits=edits)


def take_diff(opened: OpenCall, diff: Any) -> None:
    """The agent's own diff has line numbers and context, and knows whether the file is new."""
    if len(opened.edits) == 1 and opened.edits[0].kind != "delete" and (hunks := edit_formats.hunks(string(diff))):
        new = hunks.startswith(("@@ -0,0 ", "@@ -1,0 "))
        opened.edits = (Edit(opened.edits[0].path, "add" if new else "modify", hunks.rstrip("\n") + "\n"),)


def _first(arguments: JsonObject, *names: str) -> str:
    return next((text for name in names if (text := string(arguments.get(name)))), "")


def _edits(path: str, arguments: JsonObject, cwd: str) -> tuple[Edit, ...]:
    if not path:
        return edit_formats.patched(_first(arguments, "patchText", "patch", "input"), cwd)
    content = _first(arguments, "content", "file_text")
    if content and arguments.get("command") not in ("insert", "append"):
        return (edit_formats.added(path, content),)
    hunks = [
        edit_formats.replaced(
            _first(change, "old_string", "oldString", "old_str", "oldStr", "oldText"),
            _first(change, "new_string", "newString", "new_str", "newStr", "newText", "content"),
        )
        for change in tables(arguments.get("edits")) or [arguments]
    ]
    return (Edit(path, "modify", "".join(hunks)),)
