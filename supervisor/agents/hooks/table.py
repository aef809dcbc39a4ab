"""The table of agents that have hooks."""

from supervisor.agents.hooks.claude_code import ClaudeCodeHooks
from supervisor.agents.hooks.codex import CodexHooks
from supervisor.agents.hooks.copilot_cli import CopilotCliHooks
from supervisor.agents.hooks.dialect import Dialect
from supervisor.agents.hooks.gemini_cli import GeminiCliHooks
from supervisor.agents.hooks.opencode import OpenCodeHooks

DIALECTS: dict[str, Dialect] = {
    dialect.agent: dialect
    for dialect in (ClaudeCodeHooks(), CodexHooks(), GeminiCliHooks(), CopilotCliHooks(), OpenCodeHooks())
}
