"""ATIF, a format that other tools export."""

from supervisor.agents.agent import Agent
from supervisor.agents.atif.log import Atif

AGENT = Agent(Atif)
