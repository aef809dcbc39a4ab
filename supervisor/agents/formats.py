"""The table of log formats."""

from supervisor.agents.claude_code import ClaudeCode
from supervisor.agents.codex import Codex
from supervisor.agents.reader import Reader

READERS: dict[str, type[Reader]] = {reader.agent: reader for reader in (ClaudeCode, Codex)}
