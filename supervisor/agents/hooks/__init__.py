"""Per agent: what its hooks say, how to answer them, and where they are installed."""

from supervisor.agents.hooks.dialect import Dialect, Heard, Reply
from supervisor.agents.hooks.dialects import DIALECTS
from supervisor.agents.hooks.status import HookStatus, hook_status

__all__ = ["DIALECTS", "Dialect", "Heard", "HookStatus", "Reply", "hook_status"]
