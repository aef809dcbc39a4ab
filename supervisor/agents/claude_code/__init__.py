"""Claude Code."""

from supervisor.agents.agent import Agent
from supervisor.agents.claude_code.hooks import ClaudeCodeHooks
from supervisor.agents.claude_code.locations import ClaudeCodeLogs, subagent_files
from supervisor.agents.claude_code.log import ClaudeCode
from supervisor.agents.claude_code.state_files import StateFiles

AGENT = Agent(
    ClaudeCode,
    ClaudeCodeLogs,
    ClaudeCodeHooks(),
    subagent_files,
    probe=StateFiles(),
    home_folder=".claude",
    bookkeeping=("BashOutput", "TaskOutput", "TodoWrite"),
)
