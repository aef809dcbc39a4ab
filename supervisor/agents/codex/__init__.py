"""Codex."""

from supervisor.agents.agent import Agent
from supervisor.agents.codex.hooks import CodexHooks
from supervisor.agents.codex.locations import CodexLogs, subagent_files
from supervisor.agents.codex.log import Codex

AGENT = Agent(
    Codex,
    CodexLogs,
    CodexHooks(),
    subagent_files,
    home_folder=".codex",
    bookkeeping=("exec", "wait", "write_stdin", "update_plan"),
)
