"""The table of log formats."""

from supervisor.agents.aider import Aider
from supervisor.agents.atif import Atif
from supervisor.agents.claude_code import ClaudeCode
from supervisor.agents.codex import Codex
from supervisor.agents.copilot_cli import CopilotCli
from supervisor.agents.custom import Custom
from supervisor.agents.gemini_cli import GeminiCli
from supervisor.agents.kiro_cli import KiroCli
from supervisor.agents.opencode import OpenCode
from supervisor.agents.reader import Reader

READERS: dict[str, type[Reader]] = {
    reader.agent: reader
    for reader in (ClaudeCode, Codex, GeminiCli, OpenCode, CopilotCli, KiroCli, Aider, Atif, Custom)
}
