"""Per agent: what its hooks say, how to answer them, and where they are installed."""

from supervisor.agents.hooks.dialect import Dialect, HookPayload, HookReply
from supervisor.agents.hooks.status import HookStatus, hook_status
from supervisor.agents.hooks.table import DIALECTS

__all__ = ["DIALECTS", "Dialect", "HookPayload", "HookReply", "HookStatus", "hook_status"]
