"""Qwen Code."""

from supervisor.agents.agent import Agent
from supervisor.agents.qwen_code.locations import QwenCodeLogs, subagent_globs
from supervisor.agents.qwen_code.log import QwenCode

AGENT = Agent(
    QwenCode, QwenCodeLogs, subagent_globs, hooks=f"{__name__}.hooks", home_folder=".qwen", bookkeeping=("todo_write",)
)
