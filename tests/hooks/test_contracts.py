"""Each agent's dialect, on its recorded payloads."""

import json
from pathlib import Path

import pytest

from supervisor import agents
from supervisor.agents.dialects import DIALECTS
from supervisor.events import CallFinished
from tests.hooks.support import AGENTS, PLUGINS, context, denial, recorded
from tests.support.agent import GOOD

each_agent = pytest.mark.parametrize("agent", AGENTS)


def hear(agent, payload):
    return DIALECTS[agent].hear(json.dumps(payload).encode())


@each_agent
def test_the_fourth_edit_is_held_and_a_rollback_denies_it_with_the_note(hooked, agent):
    answers = hooked.supervise().strike_out()
    assert not any(map(denial, answers))
    assert "STABILIZATION MODE" in context(answers[-1])
    status = hooked.status
    assert (status["attempt"], status["halted"], status["hooks"], status["agent"]) == (3, True, True, agent)

    fourth = hooked.held(hooked.begin("edit"))
    assert hooked.shell("cat shop/cart.py && git diff | head") == {}
    assert fourth.waits
    hooked.roll_back()

    reason = denial(fourth.answer())
    assert "rolled the files back" in reason
    assert 'gave "assert ' in reason
    assert (hooked.root / "shop/cart.py").read_text() == GOOD
    assert hooked.edit() == [{}, {}]


def claude_shaped(reason):
    fields = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": fields}


ENDINGS = {
    "claude-code": lambda reason: {**claude_shaped(reason), "continue": False, "stopReason": reason},
    "codex": claude_shaped,  # with any other key, the call would run
    "gemini-cli": lambda reason: {"decision": "deny", "reason": reason, "continue": False, "stopReason": reason},
    "copilot-cli": lambda reason: {"permissionDecision": "deny", "permissionDecisionReason": reason},
    "qwen-code": claude_shaped,
    **dict.fromkeys(PLUGINS, lambda reason: {"deny": reason, "stop": True}),
}


@each_agent
def test_headless_a_halt_denies_at_once_and_a_sub_agent_too(hooked, agent):
    hooked.supervise(attended=False).strike_out()
    answer = hooked.fire("edit")
    assert answer == ENDINGS[agent](denial(answer))
    assert "HALT" in denial(answer)
    assert agent == "pi" or "HALT" in denial(hooked.fire("subagent")), "only pi has no sub-agents"
    assert not any(line.startswith("Call held") for line in hooked.decisions)


@pytest.mark.parametrize("agent", ["copilot-cli"])
def test_copilots_turn_is_ended_by_its_permission_hook_once_that_is_known_to_fire(hooked, agent):
    assert hooked.supervise(attended=False).fire("permission") == {}
    hooked.strike_out()
    assert hooked.fire("edit") == {}
    ending = hooked.fire("permission")
    assert (ending["behavior"], ending["interrupt"], "HALT" in ending["message"]) == ("deny", True, True)
    assert hooked.fire("edit") == {}
    assert denial(hooked.fire("edit")), "the permission hook did not come that time"


@pytest.mark.parametrize("agent", [agent for agent in AGENTS if agent != "kilo"])  # which has OpenCode's reader
def test_a_call_has_the_digest_that_it_has_in_the_log(agent):
    (sample,) = Path(__file__).parents[1].glob(f"agents/samples/{agent}.json*")
    source = agents.open_log(agents.Log(sample), None)
    logged = [event for event in source.read(True) if isinstance(event, CallFinished) and event.command == "pytest -q"]
    payload = recorded(agent, "check")
    payload["directory" if agent == "opencode" else "cwd"] = logged[0].cwd
    assert hear(agent, payload).call.digest == logged[0].digest


@each_agent
def test_another_agents_payload_is_not_heard(agent):
    same = ("opencode", "kilo") if agent in ("opencode", "kilo") else (agent,)
    foreign = [recorded(other, name) for other in AGENTS if other not in same for name in ("prompt", "edit", "failed")]
    assert [payload for payload in [*foreign, recorded("copilot-cli", "as_claude")] if hear(agent, payload)] == []


@each_agent
def test_a_payload_with_any_value_of_the_wrong_type_raises_nothing(agent):
    heard = []
    for name in ("prompt", "edit", "edited", "failed"):
        payload = recorded(agent, name)
        heard += [hear(agent, payload | {key: odd}) for key in payload for odd in (None, 7, [[]], {"a": {}}, "\ud800")]
    assert None in heard
    assert all(type(one.session) is str and (not one.call or type(one.call.call_id) is str) for one in heard if one)


def test_what_no_person_typed_is_no_prompt():
    assert hear("claude-code", recorded("claude-code", "notification")).prompt is None
    assert hear("copilot-cli", recorded("copilot-cli", "subagent_prompt")).prompt is None
    assert hear("qwen-code", recorded("qwen-code", "next_request")) is None


def test_a_command_sent_to_the_background_has_no_result_yet():
    assert hear("claude-code", recorded("claude-code", "background")).result is None


@pytest.mark.parametrize("agent", ["gemini-cli", "opencode"])
def test_where_context_before_a_call_is_dropped_it_comes_after_the_call(hooked, agent):
    hooked.supervise().do(lambda client: client.stabilize("on"))
    before, after = hooked.edit()
    assert before == {}
    assert "STABILIZATION MODE" in context(after)
