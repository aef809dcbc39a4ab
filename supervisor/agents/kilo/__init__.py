"""Kilo, which is built on OpenCode. It has the same store and the same plugins, in folders of its own."""

from supervisor.agents.agent import Agent
from supervisor.agents.opencode.locations import OpenCodeLogs
from supervisor.agents.opencode.log import Kilo


class KiloLogs(OpenCodeLogs):
    agent = Kilo.agent


AGENT = Agent(Kilo, KiloLogs, hooks=f"{__name__}.hooks")
