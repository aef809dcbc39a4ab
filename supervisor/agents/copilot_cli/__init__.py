"""Copilot CLI."""

from supervisor.agents.agent import Agent
from supervisor.agents.copilot_cli.locations import CopilotCliLogs
from supervisor.agents.copilot_cli.log import CopilotCli

AGENT = Agent(
    CopilotCli,
    CopilotCliLogs,
    hooks=f"{__name__}.hooks",
    home_folder=".copilot",
)
