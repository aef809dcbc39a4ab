"""What these three logs have beyond the story that every agent tells."""

import json
import sqlite3
from contextlib import closing

import pytest

from supervisor.agents import Companions, Log, logs_in, open_log
from supervisor.events import CallFinished, Prompted, SessionStarted, StateReported, TurnEnded, Unread, Used
from tests.agents.logs import SAMPLES, TIME, OpenCodeStore, counted, drain, of, read, results, write

PI = {"type": "session", "version": 3, "id": "p1", "timestamp": TIME, "cwd": "/p"}
FOOTER = "\nError: (none)\nExit Code: {}\nSignal: {}\nProcess Group PGID: 7"


@pytest.mark.parametrize("agent", ["pi", "qwen-code"])
def test_a_person_steers_a_turn_and_then_meets_a_rate_limit(agent):
    events = read(SAMPLES / f"{agent}-typed.jsonl")

    assert [(prompt.text, prompt.mid_turn) for prompt in of(Prompted, events)] == [
        ("Simplify the discount calculation", False),
        ("and mind the rounding", True),
        ("one more thing", False),
    ]
    assert len(of(TurnEnded, events)) == 1
    assert {(e.state, e.detail.removeprefix("429 ")) for e in of(StateReported, events)} == {
        ("limited", "Rate limit reached. Try again later.")
    }
    assert not of(Unread, events)


def test_pi_logs_its_costs_and_the_persons_own_command():
    events = read(SAMPLES / "pi-typed.jsonl")

    assert [used.cost_usd for used in of(Used, events)] == [0.002, 0.002]
    assert [(call.command, call.exit_code) for call in of(CallFinished, events)][-1] == ("pytest -q", 0)
    assert counted(events) == ["call_1"]


def pi_run(tmp_path, text, failed, *later, **details):
    call = {"type": "toolCall", "id": "c", "name": "bash", "arguments": {"command": "x"}}
    content = [{"type": "text", "text": part} for part in (text, *later)]
    result = {"role": "toolResult", "toolCallId": "c", "content": content, "isError": failed, "details": details}
    messages = [{"role": "assistant", "content": [call]}, result]
    rows = [{"type": "message", "id": str(n), "message": message} for n, message in enumerate(messages)]
    return read(write(tmp_path / "log.jsonl", PI, *rows))


@pytest.mark.parametrize(
    ("text", "failed", "expected"),
    [
        ("(no output)\n\nCommand exited with code 3", True, ("error", 3, "")),
        ("a\n\nCommand exited with code 3", False, ("ok", 0, "a\n\nCommand exited with code 3")),
        ("a\n\nCommand timed out after 5 seconds", True, ("interrupted", None, "a")),
        ("Command aborted", True, ("interrupted", None, "")),
        ("Blocked by a guard", True, ("denied", None, "Blocked by a guard")),
    ],
)
def test_pis_exit_code_ends_the_text_of_a_failure(tmp_path, text, failed, expected):
    assert results(pi_run(tmp_path, text, failed, "A note from an extension")) == [("c", *expected)]


@pytest.mark.parametrize(("name", "output"), [("pi-bash-1.log", "all of it"), ("secret", "the end")])
def test_pis_long_output_is_read_only_from_a_file_of_its_own(tmp_path, name, output):
    (tmp_path / name).write_text("all of it")
    text = "the end\n\n[Showing lines 9-9 of 9. Full output: x]\n\nCommand exited with code 1"
    events = pi_run(tmp_path, text, True, truncation={"truncated": True}, fullOutputPath=str(tmp_path / name))
    assert results(events) == [("c", "error", 1, output)]


def test_a_fork_of_pi_repeats_its_history_under_the_same_keys(tmp_path):
    header, *rows = map(json.loads, (SAMPLES / "pi.jsonl").read_text().splitlines())
    fork = write(tmp_path / "fork.jsonl", header | {"id": "fork"}, *rows)
    assert [event.key for event in read(fork)[1:]] == [event.key for event in read(SAMPLES / "pi.jsonl")[1:]]


@pytest.mark.parametrize(
    ("text", "about", "expected"),
    [
        ("Command: x\nOutput: no" + FOOTER.format(1, "(none)"), {"status": "success"}, [("c", "error", 1, "no")]),
        ("Command: x\nOutput: (empty)" + FOOTER.format(0, "(none)") + "\n\nA hook's note", {}, [("c", "ok", 0, "")]),
        ("Command: x\nOutput: a" + FOOTER.format("(none)", 9), {}, [("c", "interrupted", None, "a")]),
        ("No.", {"errorType": "execution_denied"}, [("c", "denied", None, "No.")]),
        ("Background shell started.", {}, []),
    ],
)
def test_qwens_exit_code_is_in_the_text_whatever_the_status(tmp_path, text, about, expected):
    call = {"functionCall": {"id": "c", "name": "run_shell_command", "args": {"command": "x"}}}
    result = {"functionResponse": {"id": "c", "response": {"output": text}}}
    rows = [
        {"uuid": kind, "sessionId": "q", "type": kind, "message": {"parts": [part]}, "toolCallResult": about}
        for kind, part in (("assistant", call), ("tool_result", result))
    ]
    assert results(read(write(tmp_path / "log.jsonl", *rows))) == expected


def test_qwens_sub_agent_goes_with_its_session(tmp_path):
    rows = [json.loads(line) for line in (SAMPLES / "qwen-code-subagent.jsonl").read_text().splitlines()]
    session = rows[0]["sessionId"]
    write(tmp_path / "subagents" / session / "agent-1.jsonl", *rows)
    parent = write(tmp_path / "chats/a.jsonl", rows[0] | {"isSidechain": False})

    (child,) = Companions().of(Log(parent))
    events = read(child)
    assert {(call.session, call.subagent) for call in of(CallFinished, events)} == {(session, rows[0]["agentId"])}
    assert (results(events)[0][1:3], of(Prompted, events), of(TurnEnded, events)) == (("error", 1), [], [])


def test_kilos_store_is_told_from_opencodes_under_any_name_and_after_a_restart(tmp_path):
    with closing(sqlite3.connect(tmp_path / "copy.db")) as store:
        store.executescript((SAMPLES / "kilo.sql").read_text())
    (log,) = logs_in(tmp_path / "copy.db")
    source = open_log(log)
    events = drain(source, final=True)

    assert (of(SessionStarted, events)[0].agent, len(counted(events)), of(Unread, events)) == ("kilo", 8, [])
    assert [code for _, _, code, _ in results(events)] == [0, 1, 1, 1]
    assert (len(of(Used, events)), len(of(TurnEnded, events))) == (9, 1)
    assert open_log(Log(log.path), source.position()).log.agent == "kilo"


@pytest.mark.parametrize(("later", "mid_turn"), [(5, True), (3600, False)])
def test_in_kilo_a_prompt_during_a_call_steers_it_unless_that_call_was_left_by_a_kill(tmp_path, later, mid_turn):
    store, start = OpenCodeStore(tmp_path / "kilo.db"), 1_772_000_000_000
    store.session("s")
    store.message("s", "m1", role="assistant", time={"created": start})
    store.part("s", "m1", "p1", type="tool", tool="bash", callID="c", state={"status": "running", "input": {}})
    store.message("s", "m2", role="user", time={"created": start + later * 1000})
    store.part("s", "m2", "p2", type="text", text="mind the rounding")
    assert [prompt.mid_turn for prompt in of(Prompted, read(store.path))] == [mid_turn]
    store.database.close()
