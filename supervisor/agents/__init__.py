"""Per agent: where its logs are, what its records mean and how its hooks speak."""

from supervisor.agents.companions import Companions, logs_in
from supervisor.agents.finder import Finder
from supervisor.agents.opening import open_log
from supervisor.agents.source import Log, Source

__all__ = ["Companions", "Finder", "Log", "Source", "logs_in", "open_log"]
