"""Qwen Code."""

from supervisor.agents.agent import Agent
from supervisor.agents.qwen_code.locations import QwenCodeLogs, subagent_files
from supervisor.agents.qwen_code.log import QwenCode

AGENT = Agent(
    QwenCode, QwenCodeLogs, subagent_files, hooks=f"{__name__}.hooks", home_folder=".qwen", bookkeeping=("todo_write",)
)
