"""Claude Code."""

from supervisor.agents.agent import Agent
from supervisor.agents.claude_code.locations import ClaudeCodeLogs, subagent_globs
from supervisor.agents.claude_code.log import ClaudeCode
from supervisor.agents.claude_code.state_files import StateFiles

AGENT = Agent(
    ClaudeCode,
    ClaudeCodeLogs,
    subagent_globs,
    hooks=f"{__name__}.hooks",
    probe=StateFiles(),
    home_folder=".claude",
    bookkeeping=("BashOutput", "TaskOutput", "TodoWrite"),
)
