"""Codex."""

from supervisor.agents.agent import Agent
from supervisor.agents.codex.locations import CodexLogs, subagent_globs
from supervisor.agents.codex.log import Codex
from supervisor.agents.codex.thread_state import ThreadState

AGENT = Agent(
    Codex,
    CodexLogs,
    subagent_globs,
    hooks=f"{__name__}.hooks",
    probe=ThreadState(),
    home_folder=".codex",
    bookkeeping=("exec", "wait", "write_stdin", "update_plan"),
)
