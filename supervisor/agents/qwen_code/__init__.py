"""Qwen Code."""

from supervisor.agents.agent import Agent
from supervisor.agents.qwen_code.hooks import QwenCodeHooks
from supervisor.agents.qwen_code.locations import QwenCodeLogs, subagent_files
from supervisor.agents.qwen_code.log import QwenCode

AGENT = Agent(QwenCode, QwenCodeLogs, QwenCodeHooks(), subagent_files, home_folder=".qwen", bookkeeping=("todo_write",))
