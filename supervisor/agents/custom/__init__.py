"""A home-made agent."""

from supervisor.agents.agent import Agent
from supervisor.agents.custom.locations import CustomLogs
from supervisor.agents.custom.log import Custom

AGENT = Agent(Custom, CustomLogs)
