"""Kiro CLI."""

from supervisor.agents.agent import Agent
from supervisor.agents.kiro_cli.locations import KiroCliLogs
from supervisor.agents.kiro_cli.log import KiroCli

AGENT = Agent(KiroCli, KiroCliLogs)
