"""The table of agents. A log's format is tried in this order."""

from supervisor.agents import (
    aider,
    atif,
    claude_code,
    codex,
    copilot_cli,
    custom,
    gemini_cli,
    kilo,
    kiro_cli,
    opencode,
    pi,
    qwen_code,
)

AGENTS = {
    agent.name: agent
    for agent in (
        claude_code.AGENT,
        codex.AGENT,
        gemini_cli.AGENT,
        opencode.AGENT,
        copilot_cli.AGENT,
        pi.AGENT,
        qwen_code.AGENT,
        kilo.AGENT,
        kiro_cli.AGENT,
        aider.AGENT,
        atif.AGENT,
        custom.AGENT,
    )
}

READERS = {name: agent.reader for name, agent in AGENTS.items()}
HOME_FOLDERS = tuple(agent.home_folder for agent in AGENTS.values() if agent.home_folder)
BOOKKEEPING_TOOLS = frozenset(tool for agent in AGENTS.values() for tool in agent.bookkeeping)
TEST_TOOLS = frozenset(agent.test_tool for agent in AGENTS.values() if agent.test_tool)
