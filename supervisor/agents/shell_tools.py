"""Tools that run a shell command though they are not the agent's shell: a monitor, or an MCP server's terminal."""

from typing import Any

from supervisor.agents.coerce import shell_text, table
from supervisor.lazy_regex import lazy

_WORD = lazy(r"[A-Z]?[a-z]+")
_SHELL_WORDS = frozenset(
    ("bash", "cmd", "command", "exec", "execute", "monitor", "process", "run", "sh", "shell", "terminal", "tmux", "zsh")
)


def command_of(tool: str, arguments: Any) -> str:
    """Empty unless its name says that it runs something, and an argument gives the command."""
    given = table(arguments)
    command = given.get("command") or given.get("cmd") or given.get("commandLine") or given.get("command_line")
    if not command or _SHELL_WORDS.isdisjoint(word.lower() for word in _WORD.findall(tool)):
        return ""
    text, more = shell_text(command), given.get("args")
    # A slash command is the agent's own, and no program.
    if "slash" in tool.lower():
        return ""
    return f"{text} {shell_text(more)}" if more and type(more) is list else text
