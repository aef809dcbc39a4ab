"""What the person does inside an agent: commands, reasons for a rejection, and images."""

import pytest

from supervisor.agents import Log, logs_in, open_log
from supervisor.events import CallFinished, CallStarted, Prompted
from tests.agents.logs import (
    Claude,
    OpenCodeStore,
    codex,
    codex_call,
    codex_meta,
    counted,
    drain,
    of,
    prompts,
    read,
    write,
)

REJECTED = "The user doesn't want to proceed with this tool use. The tool use was rejected. "
GEMINI = {"sessionId": "g1", "projectHash": "h"}


@pytest.fixture
def log(tmp_path):
    return lambda *rows: read(write(tmp_path / "s1.jsonl", *rows))


def ran(events):
    assert counted(events) == prompts(events) == []
    assert [call.call_id for call in of(CallStarted, events)] == [call.call_id for call in of(CallFinished, events)]
    assert {(call.tool, call.action) for call in of(CallFinished, events)} == {("person-shell", "shell")}
    return [(call.command, call.status, call.exit_code, call.output) for call in of(CallFinished, events)]


@pytest.mark.parametrize(
    ("out", "err", "output"),
    [("1 failed", "boom", "1 failed\nboom"), ("", "OK", "OK"), ("(Bash completed with no output)", "", "")],
)
def test_claude_code_gives_the_persons_command_with_no_exit_code(tmp_path, out, err, output):
    claude = Claude()
    path = write(tmp_path / "s1.jsonl", claude.user("<bash-input>pytest -q</bash-input>"))
    source = open_log(Log(path))
    events = drain(source)
    write(path, claude.user(f"<bash-stdout>{out}</bash-stdout><bash-stderr>{err}</bash-stderr>"))

    events += drain(open_log(Log(path), source.position()))

    assert ran(events) == [("pytest -q", "unknown", None, output)]


def test_output_with_no_command_before_it_is_left_out(log):
    events = log(Claude().user("<bash-stdout>1 failed</bash-stdout><bash-stderr></bash-stderr>"))

    assert of(CallFinished, events) == prompts(events) == []


def codex_message(role, *content):
    return codex("response_item", type="message", role=role, content=list(content))


@pytest.mark.parametrize("with_item", [True, False])
def test_codex_gives_the_persons_command_once(log, with_item):
    item = {"type": "CommandExecution", "id": "u1", "command": ["/bin/bash", "-lc", "pytest"], "source": "user_shell"}
    ended = codex("event_msg", type="item_completed", item={**item, "exit_code": 1, "aggregated_output": "1 failed"})
    result = "Exit code: 1\nDuration: 0.2 seconds\nOutput:\n1 failed"
    text = f"<user_shell_command>\n<command>\npytest\n</command>\n<result>\n{result}\n</result>\n</user_shell_command>"
    message = codex_message("user", {"type": "input_text", "text": text})

    events = log(codex_meta(), *([ended, message] if with_item else [message]))

    assert ran(events) == [("pytest", "error", 1, "1 failed")]


@pytest.mark.parametrize(
    ("result", "expected"),
    [("3 passed", ("unknown", None, "3 passed")), ("Command exited with code 2.\nboom", ("error", 2, "boom"))],
)
def test_gemini_gives_the_persons_command(log, result, expected):
    text = "I ran the following shell command:\n```sh\npytest\n```\n\n"
    text += f"This produced the following result:\n```\n{result}\n```"

    assert ran(log(GEMINI, {"id": "u", "type": "user", "content": [{"text": text}]})) == [("pytest", *expected)]


def opencode(tmp_path, text, **state):
    store = OpenCodeStore(tmp_path / "opencode.db")
    store.session("main")
    store.message("main", "m1", role="user", time={"created": 1})
    store.part("main", "m1", "p1", type="text", text=text, synthetic=True)
    store.message("main", "m2", role="assistant", time={"created": 2})
    store.part(
        "main", "m2", "p2", type="tool", tool="bash", callID="c", state={"input": {"command": "pytest"}, **state}
    )
    store.database.close()
    return read(logs_in(store.path)[0])


def test_opencode_gives_the_persons_command(tmp_path):
    events = opencode(tmp_path, "The following tool was executed by the user", status="completed", output="3 passed")

    assert ran(events) == [("pytest", "unknown", None, "3 passed")]


@pytest.mark.parametrize(
    ("rest", "expected"),
    [
        ("To tell you how to proceed, the user said:\nno,\nit is still broken", ["no,\nit is still broken"]),
        ("To tell you how to proceed, the user said:\nuse tabs\n\nNote: The user's next message may…", ["use tabs"]),
        ("To tell you how to proceed, the user said:\nThe user wants to clarify these questions.", []),
        ("STOP what you are doing and wait for the user to tell you how to proceed.", []),
    ],
)
def test_claude_code_takes_the_reason_for_a_rejection_as_a_prompt(log, rest, expected):
    claude = Claude()

    events = log(claude.call("c", command="make"), claude.result("c", REJECTED + rest, True))

    assert ([call.status for call in of(CallFinished, events)], prompts(events)) == (["denied"], expected)


def test_a_command_that_prints_a_rejection_is_no_prompt(log):
    claude, text = Claude(), REJECTED + "To tell you how to proceed, the user said:\nhello"

    events = log(
        *(claude.call("a", command="cat log"), claude.result("a", text)),
        *(claude.call("b", command="cat log; false"), claude.result("b", f"Exit code 1\n{text}", True)),
    )

    assert prompts(events) == []


def test_opencode_takes_the_reason_for_a_rejection_as_a_prompt(tmp_path):
    error = "The user rejected permission to use this specific tool call with the following feedback: not yet"

    assert prompts(opencode(tmp_path, "Go on", status="error", error=error)) == ["not yet"]


def test_copilot_takes_the_reason_for_a_rejection_as_a_prompt(log):
    error = {"code": "denied", "message": "The user rejected this tool call. User feedback: not yet"}

    events = log(
        {"type": "tool.execution_start", "data": {"toolCallId": "c", "toolName": "bash", "arguments": {}}},
        {"type": "tool.execution_complete", "data": {"toolCallId": "c", "success": False, "error": error}},
    )

    assert prompts(events) == ["not yet"]


@pytest.mark.parametrize(
    ("text", "expected"), [("Look", "Look [Image]"), ("", "[Image]"), ("[Image #1] Look", "[Image #1] Look")]
)
def test_a_prompt_keeps_a_sign_of_its_image(tmp_path, text, expected):
    words = {"type": "text", "text": text}
    item = {"type": "UserMessage", "content": [words, {"type": "local_image", "path": "/a.png"}]}
    logs = [
        [Claude().user([words, {"type": "image", "source": {}}])],
        [codex_meta(), codex("event_msg", type="user_message", message=text, local_images=["/a.png"])],
        [codex_meta(), codex("event_msg", type="item_completed", item=item)],
        [codex_meta(), codex_message("user", words, {"type": "input_image"})],
    ]

    found = [prompts(read(write(tmp_path / f"{number}.jsonl", *rows))) for number, rows in enumerate(logs)]

    assert found == [[expected]] * len(logs)


def test_gemini_keeps_a_sign_of_an_image(log):
    content = [{"text": "Look"}, {"inlineData": {"mimeType": "image/png", "data": ""}}]

    assert prompts(log(GEMINI, {"id": "u", "type": "user", "content": content})) == ["Look [Image]"]


def test_words_typed_while_the_agent_works_are_marked(log):
    claude = Claude()
    queued = claude.row("attachment", attachment={"type": "queued_command", "prompt": "Use integers"})
    assert [prompt.mid_turn for prompt in of(Prompted, log(claude.user("Fix it"), queued))] == [False, True]


def test_codex_marks_a_prompt_that_comes_after_a_call_of_the_same_turn(log):
    def says(text):
        return codex("event_msg", type="user_message", message=text)

    start, end = codex("event_msg", type="task_started"), codex("event_msg", type="task_complete")
    rows = start, says("Fix it"), codex_call("c1", cmd="ls"), says("Use integers"), end, start, says("Add tax")
    assert [prompt.mid_turn for prompt in of(Prompted, log(codex_meta(), *rows))] == [False, True, False]
