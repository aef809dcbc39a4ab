"""pi."""

from supervisor.agents.agent import Agent
from supervisor.agents.pi.locations import PiLogs
from supervisor.agents.pi.log import Pi

AGENT = Agent(Pi, PiLogs, hooks=f"{__name__}.hooks", home_folder=".pi", bookkeeping=("codemode",))
