"""The hooks that tell what an agent is doing."""

import json

import pytest

from supervisor.agents.dialects import DIALECTS
from supervisor.agents.hook_status import hook_status
from supervisor.places import Places
from tests.hooks.support import install, recorded
from tests.support.agent import SHOP
from tests.support.git import git, make_repo, write

COMMAND, LIMIT = "touch made.txt; sleep 6", "Rate limit reached. Try again later."


def told(agent, name, **fields):
    payload = DIALECTS[agent].hear(json.dumps(recorded(agent, name) | fields).encode())
    return payload and (payload.reported.state, payload.reported.detail)


@pytest.mark.parametrize(
    ("agent", "name", "state"),
    [
        ("claude-code", "asks", ("waiting", "rm -rf tests")),
        ("claude-code", "stop", ("done", "")),
        ("claude-code", "end", ("gone", "")),
        ("codex", "asks", ("waiting", "rm -r tests")),
        ("codex", "stop", ("done", "")),
        ("codex", "interrupt", ("done", "")),
        ("codex", "end", ("gone", "")),
        ("gemini-cli", "stop", ("done", "")),
        ("gemini-cli", "end", ("gone", "")),
        ("copilot-cli", "stop", ("done", "")),
        ("copilot-cli", "subagent_stop", None),
        ("copilot-cli", "end", ("gone", "")),
        ("claude-code", "notice", ("waiting", "")),
        ("claude-code", "limit", ("limited", f"API Error: Request rejected (429) · {LIMIT}")),
        ("gemini-cli", "asks", ("waiting", COMMAND)),
        ("copilot-cli", "asks", ("waiting", f"Run command: {COMMAND}")),
        ("opencode", "asks", ("waiting", COMMAND)),
        ("opencode", "answered", ("working", "")),
        ("opencode", "stop", ("done", "")),
        ("opencode", "retry", ("limited", LIMIT)),
        ("opencode", "limit", ("limited", LIMIT)),
        ("kilo", "stop", ("done", "")),
        ("pi", "stop", ("done", "")),
        ("pi", "limit", ("limited", LIMIT)),
        ("pi", "end", ("gone", "")),
        ("qwen-code", "asks", ("waiting", COMMAND)),
        ("qwen-code", "stop", ("done", "")),
        ("qwen-code", "end", ("gone", "")),
    ],
)
def test_each_agent_tells_its_state(agent, name, state):
    assert told(agent, name) == state


@pytest.mark.parametrize(
    ("tool", "given", "detail"),
    [
        ("Edit", {"file_path": "/home/dev/shop/shop/cart.py"}, "shop/cart.py"),
        ("AskUserQuestion", {"questions": [{"question": "Round up or down?"}]}, "Round up or down?"),
        ("apply_patch", {"command": "*** Begin Patch\n*** Delete File: old.py\n*** End Patch"}, "old.py"),
        ("mcp__shop__deploy", {"to": "live"}, "mcp__shop__deploy"),
    ],
)
def test_waiting_says_for_what(tool, given, detail):
    assert told("claude-code", "asks", tool_name=tool, tool_input=given) == ("waiting", detail)


@pytest.mark.parametrize("agent", ["claude-code", "codex"])
def test_a_state_hook_gets_no_answer_even_during_a_halt_with_news_due(hooked, agent):
    hooked.supervise(attended=False).strike_out()
    hooked.do(lambda client: client.stabilize("off"))
    hooked.do(lambda client: client.stabilize("on"))
    assert [hooked.fire(name) for name in ("asks", "stop", "end")] == [{}, {}, {}]


def test_the_first_releases_hooks_still_count_and_keep_their_handlers_when_the_state_hooks_join(tmp_path, home):
    root = make_repo(tmp_path / "shop", SHOP)
    file = install(root, "claude-code")
    hooks = json.loads(file.read_text())["hooks"]
    old = {event: hooks[event] for event in ("UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure")}
    file.write_text(json.dumps({"hooks": old}))
    status = hook_status(Places(root), {"HOME": str(home)})[0]
    assert (status.installed, status.todo, "adds the state hooks" in status.hint) == (True, "", True)

    install(root, "claude-code")
    assert json.loads(file.read_text())["hooks"].items() > old.items()
    assert hook_status(Places(root), {"HOME": str(home)})[0].hint == ""


def test_a_hold_in_a_worktree_follows_the_shortest_timeout_that_the_agent_reads(tmp_path, home):
    root, side, env = make_repo(tmp_path / "shop", SHOP), tmp_path / "side", {"HOME": str(home)}
    git(root, "worktree", "add", "-q", str(side))
    file = install(root, "claude-code")
    text = file.read_text()
    file.write_text(text.replace("3600", "90"))
    assert DIALECTS["claude-code"].patience_in(side, env) == 90
    write(home, {".claude/settings.json": text.replace("3600", "40")})
    assert DIALECTS["claude-code"].patience_in(side, env) == 40
