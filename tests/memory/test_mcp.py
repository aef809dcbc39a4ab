"""The server, through the SDK's own client over stdio."""

import asyncio
import json
import os
import sys

from mcp import Client, StdioServerParameters

from supervisor.places import Places
from tests.memory.stories import SECRET
from tests.support.agent import Agent
from tests.support.cli import Headless, as_json, supervisor
from tests.support.shop import configure

SIGNATURE = "TypeError: Cannot read property 'x' of undefined"
REPORT = {
    "action": "report",
    "agentId": "backend-dev",
    "errorSignature": SIGNATURE,
    "errorMessage": "Undefined property access in user service",
    "contextSnapshot": "const name = user.profile.name; // user.profile is undefined",
    "attemptedSolution": "Added optional chaining: user.profile?.name",
    "projectContext": "api-service",
}
SOLVE = {
    "action": "solve",
    "agentId": "backend-dev",
    "solution": "Always check if user.profile exists before accessing properties",
    "verificationSteps": ["Run: npm test user.service.spec.ts", "Verify no TypeErrors in logs"],
}
FAIL = {
    "action": "fail",
    "agentId": "frontend-dev",
    "attemptedSolution": "Tried using default values but still crashed",
}


def server(folder):
    words = ["-m", "supervisor", "mcp"]
    return Client(StdioServerParameters(command=sys.executable, args=words, cwd=folder, env=dict(os.environ)))


async def learn(client, fields, **more):
    result = await client.call_tool("agent_error_learning", {**fields, **more})
    assert not result.is_error, result.content
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


async def refusal(client, fields, tool="agent_error_learning"):
    result = await client.call_tool(tool, fields)
    assert result.is_error
    return result.content[0].text


async def test_report_solve_and_fail_give_all_four_types_and_the_pane_shows_two_strikes(shop):
    shop.start()
    async with server(shop.root) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert set(tools) == {"agent_error_learning", "supervisor_status"}
        schema = tools["agent_error_learning"].input_schema
        assert set(schema["properties"]) == {*REPORT, *SOLVE, "patternId"}
        assert schema["required"] == ["action", "agentId"]

        first = await learn(client, REPORT)
        assert (first["type"], first["attempts"], first["importance"]) == ("first_occurrence", 0, 1)
        await learn(client, SOLVE, patternId=first["patternId"])
        found = await learn(client, REPORT, agentId="frontend-dev")
        assert (found["type"], found["patternId"], found["verified"]) == ("solution_found", first["patternId"], False)
        assert (found["solution"], found["verificationSteps"]) == (SOLVE["solution"], SOLVE["verificationSteps"])

        near = {**REPORT, "errorSignature": SIGNATURE.replace("'x'", "'name'")}
        new = await learn(client, near)
        assert (new["type"], new["similar"][0]["patternId"]) == ("new_problem", first["patternId"])
        assert new["patternId"] != first["patternId"] and "solution" not in new
        strikes = [await learn(client, FAIL, patternId=new["patternId"]) for _ in range(2)]
        assert [(s["attempts"], s["importance"], s["agentStatus"]) for s in strikes] == [
            (1, 1, "active"),
            (2, 2, "struggling"),
        ]
        again = await learn(client, near)
        assert (again["type"], again["attempts"], again["agentStatus"]) == ("previous_attempts_failed", 2, "active")
        assert again["failedAttempts"] == [FAIL["attemptedSolution"]] * 2

        claimed = await learn(client, SOLVE, patternId=new["patternId"], agentId="frontend-dev")
        assert (claimed["verified"], claimed["attempts"], claimed["agentStatus"]) == (False, 2, "struggling")
    shop.step()
    rows = [row.text for row in shop.start().engine.workspace.recorder.rows]
    assert sum(text.startswith("frontend-dev is struggling, importance 2") for text in rows) == 1


async def test_bad_input_gets_an_error_that_names_the_cause_and_the_server_goes_on(tmp_path):
    async with server(tmp_path) as client:  # outside a repository
        for fields, cause in [
            ({}, "action"),
            ({"action": "report", "errorSignature": "Boom"}, "agentId"),
            ({**REPORT, "action": "rollback"}, "report, solve and fail"),
            ({**REPORT, "errorSignature": " "}, "needs `errorSignature`"),
            ({**REPORT, "errorMessage": "x" * 20_001}, "<= 20000 - at `errorMessage`"),
            ({**REPORT, "error_message": "x"}, "error_message"),
            (SOLVE, "needs `patternId`"),
            ({**SOLVE, "patternId": "err-1", "verificationSteps": "run it"}, "verificationSteps"),
            ({**FAIL, "patternId": "err-pattern-456"}, "there is no pattern err-pattern-456"),
        ]:
            assert cause in await refusal(client, fields)
        assert "there is no tool rollback" in await refusal(client, {}, "rollback")

        odd = {"errorSignature": "'); DROP TABLE patterns; --\x1b[2J\0", "contextSnapshot": f"token = '{SECRET}'"}
        assert (await learn(client, REPORT, solution=None, **odd))["type"] == "first_occurrence"
        with open(Places(tmp_path).database, "r+b") as database:
            assert b"DROP TABLE patterns" in (stored := database.read()) and SECRET.encode() not in stored
            database.seek(0)
            database.write(b"not a database" * 20)
        assert "is corrupt" in await refusal(client, REPORT)


async def test_the_pane_two_servers_and_the_command_line_write_at_once(shop):
    configure(shop.root, budget={"max_calls": 500})
    agent, each = Agent(shop.root, shop.home), 20
    with Headless(shop.root) as engine:
        async with server(shop.root) as one, server(shop.root) as two:
            pattern = (await learn(one, REPORT))["patternId"]
            await asyncio.gather(
                asyncio.to_thread(lambda: agent.prompt().attempt().attempt()),
                *(asyncio.to_thread(supervisor, shop.root, "errors", "fail", pattern) for _ in range(2)),
                *(learn(client, FAIL, patternId=pattern) for client in (one, two) for _ in range(each)),
            )
            engine.wait_for("proposal")
            status = (await two.call_tool("supervisor_status")).structured_content
    assert (status["attempt"], status["stabilizing"], status["budget"]["calls"]["limit"]) == (2, False, 500)
    attempts = {p["id"] == pattern: p["attempts"] for p in as_json(shop.root, "errors")["patterns"]}
    assert attempts == {True: 2 * each + 2, False: 2}
    assert len(as_json(shop.root, "errors", "show", pattern)["attempts"]) == 2 * each + 2
