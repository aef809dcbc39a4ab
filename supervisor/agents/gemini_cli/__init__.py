"""Gemini CLI."""

from supervisor.agents.agent import Agent
from supervisor.agents.gemini_cli.hooks import GeminiCliHooks
from supervisor.agents.gemini_cli.locations import GeminiCliLogs, subagent_files
from supervisor.agents.gemini_cli.log import GeminiCli

AGENT = Agent(
    GeminiCli,
    GeminiCliLogs,
    GeminiCliHooks(),
    subagent_files,
    home_folder=".gemini",
)
