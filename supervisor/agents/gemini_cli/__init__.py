"""Gemini CLI."""

from supervisor.agents.agent import Agent
from supervisor.agents.gemini_cli.locations import GeminiCliLogs, subagent_globs
from supervisor.agents.gemini_cli.log import GeminiCli

AGENT = Agent(
    GeminiCli,
    GeminiCliLogs,
    subagent_globs,
    hooks=f"{__name__}.hooks",
    home_folder=".gemini",
)
