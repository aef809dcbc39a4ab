"""aider."""

from supervisor.agents.agent import Agent
from supervisor.agents.aider.locations import AiderLogs
from supervisor.agents.aider.log import TEST_TOOL, Aider

AGENT = Agent(Aider, AiderLogs, test_tool=TEST_TOOL)
