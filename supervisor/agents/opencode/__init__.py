"""OpenCode."""

from supervisor.agents.agent import Agent
from supervisor.agents.opencode.locations import OpenCodeLogs
from supervisor.agents.opencode.log import OpenCode

AGENT = Agent(OpenCode, OpenCodeLogs, hooks=f"{__name__}.hooks")
