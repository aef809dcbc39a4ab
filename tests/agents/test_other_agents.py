import json
import re
from pathlib import Path

import pytest

from supervisor.agents import Companions, Log, logs_in, open_log
from supervisor.events import (
    CallFinished,
    CallStarted,
    Edit,
    Prompted,
    Said,
    SessionStarted,
    StateReported,
    TurnEnded,
    Unread,
    Used,
)
from tests.agents.logs import SAMPLES, OpenCodeStore, counted, drain, of, prompts, read, results, write

GEMINI = {"sessionId": "g1", "projectHash": "ab"}


def gemini_run(name, output, shown=""):
    call = {"id": name, "name": "run_shell_command", "args": {"command": "x"}, "status": "success"}
    call |= {"result": [{"functionResponse": {"response": {"output": output}}}], "resultDisplay": shown}
    return {"id": f"m-{name}", "type": "gemini", "content": "", "toolCalls": [call]}


@pytest.mark.parametrize(
    ("output", "shown", "expected"),
    [
        ("Output: (empty)\nExit Code: 1\nProcess Group PGID: 5", "", ("error", 1, "")),
        ("Output: Exit Code: 7\nProcess Group PGID: 5", "Exit Code: 7", ("ok", 0, "Exit Code: 7")),
        ("Output: a\nExit Code: 7\nProcess Group PGID: 5", "a\nExit Code: 7", ("ok", 0, "a\nExit Code: 7")),
        ("Output: Error: x\nError: y\nExit Code: 2\nProcess Group PGID: 5", "", ("error", 2, "Error: x\nError: y")),
        ("Output: ..\nSignal: 15\nProcess Group PGID: 5", "", ("interrupted", None, "..")),
        ("Command: x\nDirectory: (root)\nOutput: hi\nError: (none)\nExit Code: 0\nSignal: (none)", "", ("ok", 0, "hi")),
    ],
)
def test_gemini_has_the_exit_code_in_its_text(tmp_path, output, shown, expected):
    run = gemini_run("c", output, shown)

    assert results(read(write(tmp_path / "log.jsonl", GEMINI, run, run))) == [("c", *expected)]


@pytest.mark.parametrize("indent", [None, 2])
def test_geminis_older_document_is_followed_as_it_is_rewritten(tmp_path, indent):
    path, messages = tmp_path / "session.json", [{"id": "u", "type": "user", "content": "Fix it"}]
    path.write_text(json.dumps({**GEMINI, "messages": messages}, indent=indent))
    source = open_log(Log(path))
    assert prompts(drain(source)) == ["Fix it"]
    grown = json.dumps({**GEMINI, "messages": [*messages, gemini_run("c", "Output: hi")]}, indent=indent)

    path.write_text(grown[:-9])
    assert drain(source) == []
    path.write_text(grown)
    events = drain(open_log(Log(path), source.position()))

    assert [type(event) for event in events] == [CallStarted, CallFinished]


def test_copilot_ends_a_long_command_when_it_is_read_and_finds_its_spilled_output(tmp_path):
    spilled = tmp_path / "1-copilot-tool-output-2.txt"
    spilled.write_text("all of it")

    def call(name, tool, content, **arguments):
        return [
            {"type": "tool.execution_start", "data": {"toolCallId": name, "toolName": tool, "arguments": arguments}},
            {"type": "tool.execution_complete", "data": {"toolCallId": name, "result": {"content": content}}},
        ]

    large = "Output too large to read at once (1 MB). Saved to: {}\n\nPreview (first 500 chars):\nall\n"
    rows = [
        {"type": "session.start", "data": {"sessionId": "c1"}},
        {"type": "user.message", "agentId": "kid", "data": {"content": "Instructions"}},
        *call("a", "bash", "..\n<command with shellId: 4 is still running after 30 seconds.>", command="pytest"),
        *call("b", "read_bash", "F\n<shellId: 4 completed with exit code 1>", shellId="4"),
        *call("c", "bash", large.format(spilled) + "<shellId: 5 completed with exit code 0>", command="make"),
        *call("d", "bash", large.format(__file__) + "<shellId: 6 completed with exit code 0>", command="make"),
    ]

    events = read(write(tmp_path / "events.jsonl", *rows))

    assert results(events) == [("a", "error", 1, "..F"), ("c", "ok", 0, "all of it"), ("d", "ok", 0, "all")]
    assert not prompts(events)


def test_kiro_has_its_folder_beside_the_log_and_its_exit_status_in_words(tmp_path):
    def row(kind, part, data):
        return {"version": "v1", "kind": kind, "data": {"content": [{"kind": part, "data": data}]}}

    ran = {"kind": "json", "data": {"exit_status": "exit status: 1", "stdout": "F", "stderr": "oops"}}
    (tmp_path / "k1.json").write_text(json.dumps({"cwd": "/p/café"}))
    rows = [
        row("Prompt", "text", "Fix it"),
        row("AssistantMessage", "toolUse", {"toolUseId": "c", "name": "shell", "input": {"command": "pytest"}}),
        row("ToolResults", "toolResult", {"toolUseId": "c", "content": [ran], "status": "success"}),
        row("AssistantMessage", "text", "It fails"),
    ]

    events = read(write(tmp_path / "k1.jsonl", *rows))

    assert (events[0].agent, events[0].session, events[0].cwd) == ("kiro-cli", "k1", "/p/café")
    assert results(events) == [("c", "error", 1, "F\noops")]
    assert isinstance(events[-1], TurnEnded)


def test_aider_shows_its_edits_and_that_tests_failed_but_no_output():
    events = read(SAMPLES / "aider.md")

    calls = of(CallFinished, events)
    assert [(call.tool, call.command, call.exit_code, call.output) for call in calls[1::2]] == [
        ("aider-test", "pytest -q", 1, "")
    ] * 3
    assert (
        calls[0].edits[0].diff == "@@\n-    return round(subtotal, 2)\n+    return round(subtotal - discount - 1, 2)\n"
    )
    assert prompts(events) == ["Add percentage discounts to total() in shop/cart.py and keep the tests passing."]
    assert (of(Used, events)[0].input, of(Used, events)[0].cost_usd) == (2500, 0.008)


def test_each_aider_chat_is_a_session_and_the_models_headings_are_no_prompts(tmp_path):
    chat = "# aider chat started at 2026-03-0{} 10:00:00\n> Aider v1  \n#### One  \n#### Two  \n\n#### Plan\n"
    failed = "> Attempt to fix test errors? yes  \n"
    (tmp_path / "chat.md").write_text(chat.format(1) + chat.format(2) + failed)

    events = read(tmp_path / "chat.md")

    assert len({event.session for event in of(SessionStarted, events)}) == 2
    assert prompts(events) == ["One\nTwo"] * 2
    assert [said.text for said in of(Said, events)] == ["#### Plan"] * 2
    assert events[-1].command == "test"


def test_a_trajectory_gives_its_calls_and_leaves_out_copied_context(tmp_path):
    call = {"tool_call_id": "c", "function_name": "execute_bash", "arguments": {"command": "pytest"}}
    result = {"source_call_id": "c", "content": "1 failed\n[Command finished with exit code 1]"}
    steps = [
        {"source": "user", "message": "Earlier", "is_copied_context": True},
        {"source": "user", "message": "Fix it"},
        {"source": "agent", "tool_calls": [call], "observation": {"results": [result]}},
    ]

    events = read(write(tmp_path / "run.json", {"schema_version": "ATIF-v1.5", "session_id": "a", "steps": steps}))

    assert (events[0].agent, prompts(events)) == ("atif", ["Fix it"])
    assert results(events) == [("c", "error", 1, "1 failed\n")]


def test_the_documented_example_of_a_home_made_log_is_read(tmp_path):
    page = (Path(__file__).parents[2] / "docs/agents.md").read_text()
    rows = map(json.loads, re.search(r"```jsonl\n(.*?)```", page, re.S)[1].splitlines())

    events = read(write(tmp_path / ".kiro/refactor/agents/mine.jsonl", *rows, {"type": "command"}))

    assert (events[0].agent, events[0].session, events[0].cwd) == ("custom", "mine", str(tmp_path))
    edit, run = of(CallFinished, events)
    assert edit.edits == (Edit(f"{tmp_path}/shop/cart.py", "modify", "@@ -3 +3 @@\n-old\n+new\n"),)
    assert (run.command, run.status, run.exit_code) == ("pytest -q", "error", 1)
    assert [type(event) for event in events[-4:]] == [Said, Used, TurnEnded, Unread]


@pytest.fixture
def store(tmp_path):
    store = OpenCodeStore(tmp_path / "opencode.db")
    store.session("main")
    store.message("main", "m", role="assistant", time={"created": 1})
    yield store
    store.database.close()


def bash(store, name, status, **state):
    state |= {"status": status, "input": {"command": "pytest"}}
    store.part("main", "m", name, type="tool", tool="bash", callID=name, state=state)


def test_opencodes_store_is_followed_while_its_rows_change_in_place(store):
    (log,) = logs_in(store.path)
    source = open_log(log)
    bash(store, "c", "pending")
    assert counted(drain(source)) == []
    bash(store, "c", "running")
    store.part("main", "m", "t", type="text", text="Run")
    assert [type(event) for event in drain(source)] == [CallStarted]

    bash(store, "c", "completed", output="1 failed", metadata={"exit": 1})
    store.part("main", "m", "t", type="text", text="Running it", time={"end": 2})
    source = open_log(log, source.position())
    events = drain(source)

    assert results(events) == [("c", "error", 1, "1 failed")]
    assert [said.text for said in of(Said, events)] == ["Running it"]
    assert (counted(events), source.read(), source.behind) == ([], [], 0)


def test_a_part_that_takes_the_row_of_a_reverted_one_is_read(store):
    bash(store, "old", "completed", metadata={"exit": 0})
    source = open_log(logs_in(store.path)[0])
    drain(source)

    store.database.execute("DELETE FROM part")
    bash(store, "new", "error", error="The user rejected permission")

    assert results(drain(source)) == [("new", "denied", None, "The user rejected permission")]


def test_a_store_at_rest_is_read_without_leaving_a_trace(store, tmp_path):
    store.session("kid", parent="main")
    store.session("grandchild", parent="kid")
    store.message("grandchild", "n", role="assistant", time={"created": 2, "completed": 3})
    store.part("grandchild", "n", "p", type="text", text="Found it")
    store.database.close()
    before = store.path.read_bytes()

    main, *children = logs_in(store.path)

    assert Companions().of(main) == children
    assert [(said.session, said.subagent) for said in of(Said, read(children[1]))] == [("main", "grandchild")]
    assert (list(tmp_path.iterdir()), store.path.read_bytes()) == ([store.path], before)


@pytest.mark.parametrize("code", [2, 2.0, "2"])
def test_a_home_made_agent_may_spell_an_exit_code_its_own_way(tmp_path, code):
    events = read(write(tmp_path / "log.jsonl", {"type": "command", "id": "c", "command": "make", "exit_code": code}))

    assert results(events) == [("c", "error", 2, "")]


def test_copilot_logs_that_it_asks_is_steered_and_meets_a_rate_limit(tmp_path):
    rows = {
        "session.start": {"sessionId": "c1"},
        "permission.requested": {"permissionRequest": {"kind": "shell", "fullCommandText": "rm -r art"}},
        "permission.completed": {"result": {"kind": "approved"}},
        "user.message": {"content": "and mind the rounding", "delivery": "steering"},
        "session.error": {"errorType": "rate_limit", "message": "429 Try again later."},
    }
    events = read(write(tmp_path / "events.jsonl", *({"type": kind, "data": data} for kind, data in rows.items())))

    assert [(event.state, event.detail) for event in of(StateReported, events)] == [
        ("waiting", "rm -r art"),
        ("working", ""),
        ("limited", "429 Try again later."),
    ]
    assert [prompt.mid_turn for prompt in of(Prompted, events)] == [True]
