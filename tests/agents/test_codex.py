import json

import pytest

from supervisor.agents.codex.script import calls_in
from supervisor.events import CallFinished, CallStarted, Edit, Said, Used
from tests.agents.logs import (
    TIME,
    codex,
    codex_call,
    codex_custom,
    codex_meta,
    codex_output,
    counted,
    of,
    prompts,
    read,
    results,
    write,
)

PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n-1\n+2\n*** Delete File: b.py\n*** End Patch"
EDITS = (Edit("/p/a.py", "modify", "@@\n-1\n+2\n"), Edit("/p/b.py", "delete"))


@pytest.fixture
def log(tmp_path):
    return lambda *rows, **meta: read(write(tmp_path / "rollout.jsonl", codex_meta(**meta), *rows))


def running(text):
    return f"Chunk ID: 1\nWall time: 1 seconds\nProcess running with session ID 7\nOutput:\n{text}"


def ended(code, text):
    return f"Chunk ID: 2\nWall time: 1 seconds\nProcess exited with code {code}\nOutput:\n{text}"


def printed(call_id, *parts, state="Script completed"):
    texts = [f"{state}\nWall time 1 seconds\nOutput:\n", *(p if isinstance(p, str) else json.dumps(p) for p in parts)]
    return codex_output(call_id, [{"type": "input_text", "text": text} for text in texts])


def item(name, command, code, **more):
    fields = {"command": ["/bin/zsh", "-lc", command], "cwd": "file:///p/my%20app", "exit_code": code, **more}
    return codex("event_msg", type="item_completed", item={"type": "CommandExecution", "id": name, **fields})


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        (ended(0, "Process exited with code 4"), ("ok", 0, "Process exited with code 4")),
        ("Exit code: 2\nWall time: 0 seconds\nOutput:\nboom", ("error", 2, "boom")),
        ('{"output": "boom", "metadata": {"exit_code": 1}}', ("error", 1, "boom")),
        ("aborted by user after 2s", ("interrupted", None, "aborted by user after 2s")),
        ("Command blocked by PreToolUse hook: no", ("denied", None, "Command blocked by PreToolUse hook: no")),
        ("A hook's own text", ("unknown", None, "A hook's own text")),
        (
            'exec_command failed for `x`: "Denied { output: ExecToolCallOutput { exit_code: 1, aggregated_output: '
            'StreamOutput { text: \\"not\\\\npermitted\\", truncated_after_lines: None } }"',
            ("error", 1, "not\npermitted"),
        ),
    ],
)
def test_how_a_command_ended(log, output, expected):
    events = log(codex_call("c", "shell", command=["bash", "-lc", "make"], workdir="app"), codex_output("c", output))

    assert results(events) == [("c", *expected)]
    assert (events[-1].command, events[-1].cwd) == ("make", "/p/app")


def test_a_polled_command_ends_under_the_call_that_started_it(log):
    events = log(
        codex_call("c", cmd="pytest"),
        codex_output("c", running("..")),
        codex_call("p1", "write_stdin", session_id=7),
        codex_output("p1", running("F")),
        codex_call("p2", "write_stdin", session_id=7),
        codex_output("p2", ended(1, "\n1 failed")),
    )

    assert results(events) == [("c", "error", 1, "..F\n1 failed")]
    assert counted(events) == ["c", "p1", "p2"]
    assert [(poll.status, poll.output) for poll in of(CallFinished, events) if poll.call_id != "c"] == [("ok", "")] * 2


@pytest.mark.parametrize(
    ("so_far", "expected"), [("ok  pkg/a", []), ("FAIL pkg/a", [("c", "unknown", None, "FAIL pkg/a")])]
)
def test_a_command_left_running_is_no_pass_but_its_failure_is_kept(log, so_far, expected):
    events = log(
        codex_call("c", cmd="go test"), codex_output("c", running(so_far)), codex_custom("e", "apply_patch", PATCH)
    )

    assert results(events) == expected


@pytest.mark.parametrize("order", [1, -1])
def test_a_command_with_an_end_record_and_an_output_ends_once(log, order):
    end = codex("event_msg", type="exec_command_end", call_id="c", exit_code=1, aggregated_output="no")

    events = log(codex_call("c", cmd="make"), *[end, codex_output("c", ended(1, "no"))][::order])

    assert results(events) == [("c", "error", 1, "no")]


def test_a_patch_has_edits_only_when_it_applies(log):
    events = log(
        codex_custom("bad", "apply_patch", PATCH),
        codex_output("bad", "apply_patch verification failed: no such lines"),
        codex_call("good", "shell", command=["apply_patch", PATCH]),
        codex_output("good", '{"output": "Success.", "metadata": {"exit_code": 0}}'),
    )

    bad, good = of(CallFinished, events)
    assert (bad.action, bad.status, bad.paths, bad.edits) == ("edit", "error", ("/p/a.py", "/p/b.py"), ())
    assert (good.action, good.status, good.edits) == ("edit", "ok", EDITS)


def test_old_code_mode_is_read_from_the_script_and_what_it_prints(log):
    events = log(
        codex_custom("a", "exec", f"const patch = {json.dumps(PATCH)};\ntext(await tools.apply_patch(patch));"),
        printed("a", "{}"),
        codex_custom("b", "exec", "const r = await tools.exec_command({cmd: 'make'}); text(r.output)"),
        printed("b", "built"),
        codex_custom("c", "exec", 'text(await tools.exec_command({"cmd": "pytest"}))'),
        printed("c", {"session_id": 7, "output": "F"}),
        codex_custom("d", "exec", "text(await tools.write_stdin({session_id: 7}))"),
        codex_output("d", "Script running with cell ID 3\nWall time 9 seconds\nOutput:\n"),
        codex_call("e", "wait", cell_id="3"),
        printed("e", {"exit_code": 1, "output": " 1 failed"}),
    )

    assert results(events) == [("b", "unknown", None, "built"), ("c", "error", 1, "F 1 failed")]
    assert of(CallFinished, events)[0].edits == EDITS
    assert counted(events) == list("abcde")


def test_new_code_mode_gives_each_command_the_id_that_hooks_see(log):
    events = log(
        codex_custom("a", "exec", 'await tools.exec_command({cmd: "make"}); text(await tools.exec_command({cmd}))'),
        item("exec-1", "make", 0),
        item("exec-2", "pytest", 1, aggregated_output="1 failed"),
        printed("a", {"exit_code": 1, "output": "1 failed"}),
        history_mode="paginated",
    )

    assert results(events) == [("exec-1", "ok", 0, ""), ("exec-2", "error", 1, "1 failed")]
    started = [(call.call_id, call.counted, call.cwd) for call in of(CallStarted, events)]
    assert started == [("a", True, "/p"), ("exec-1", False, "/p/my app"), ("exec-2", False, "/p/my app")]


def test_a_script_or_a_poll_says_what_it_runs_or_waits_for(log):
    events = log(
        codex_custom("a", "exec", f'tools.apply_patch({json.dumps(PATCH)}); tools.exec_command({{cmd: "make"}})'),
        printed("a", state="Script running with cell ID 4"),
        codex_call("b", "wait", cell_id="4"),
        codex_call("c", cmd="pytest"),
        codex_output("c", running("..")),
        codex_call("d", "write_stdin", session_id=7),
        codex_custom("e", "exec", "tools.write_stdin({session_id: 7})"),
        codex_custom("f", "exec", "tools.exec_command({cmd: 'test ' + name})"),
    )

    script = "apply_patch a.py b.py; make"
    assert [call.about for call in of(CallStarted, events)] == [script, script, "", "pytest", "pytest", ""]


def test_new_code_mode_shows_refusals_that_get_no_item(log):
    script = 'text(await tools.exec_command({cmd: "git commit"}))'

    events = log(
        codex_custom("a", "exec", script),
        printed("a", "Script error:\nCommand blocked by PreToolUse hook: no", state="Script failed"),
        codex_custom("b", "exec", script),
        printed("b", {"exit_code": 128, "output": "Read-only"}),
        history_mode="paginated",
    )

    assert [result[:3] for result in results(events)] == [("a", "denied", None), ("b", "error", 128)]


@pytest.mark.parametrize(
    ("script", "commands"),
    [
        ("tools.exec_command({cmd: `echo \"a\"\\n`, workdir: f('x')}); log({cmd: 'no'})", ['echo "a"\n']),
        ("// tools.exec_command({cmd: 'a'})\ntext(\"tools.exec_command({cmd: 'b'})\")", []),
        ("const cmd = 'make'; tools.exec_command({cmd})", ["make"]),
        ("tools.exec_command({cmd: `test ${name}`}); tools.exec_command({cmd: 'test ' + name})", ["", ""]),
        ("tools.exec_command({cmd: 'a'});" + '"\\' * 100_000, ["a"]),
    ],
    ids=["literal", "only-mentioned", "variable", "computed", "unclosed"],
)
def test_only_commands_that_are_written_out_are_taken_from_a_script(script, commands):
    assert [arguments["cmd"] for _, arguments in calls_in(script)] == commands


def test_the_flat_format_has_a_folder_and_prompts(tmp_path):
    def user(text):
        return {"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]}

    header, context = {"id": "t1", "timestamp": TIME, "instructions": ""}, "<environment_context><cwd>/p</cwd>"

    events = read(write(tmp_path / "log.jsonl", header, {"record_type": "state"}, user(context), user("Fix it")))

    assert (events[0].session, events[0].cwd, prompts(events), len(events)) == ("t1", "/p", ["Fix it"], 2)


def test_a_subagent_has_its_parents_session_and_no_prompt(log):
    said = codex("response_item", type="message", role="assistant", content=[{"text": "Done"}])

    events = log(codex("event_msg", type="user_message", message="Go"), said, thread="kid", parent_thread_id="t1")

    assert not prompts(events)
    assert [(event.session, event.subagent) for event in of(Said, events)] == [("t1", "kid")]


def test_repeated_token_counts_are_used_once_and_leave_out_the_cached(log):
    usage = {"input_tokens": 100, "cached_input_tokens": 80, "output_tokens": 5, "total_tokens": 105}
    count = codex("event_msg", type="token_count", info={"total_token_usage": usage, "last_token_usage": usage})

    assert [(used.input, used.cache_read, used.output) for used in of(Used, log(count, count))] == [(20, 80, 5)]


def test_a_fork_repeats_keys_and_another_session_does_not(tmp_path):
    def keys(thread, turn):
        rows = [
            codex_meta(thread),
            codex("event_msg", type="task_started", turn_id=turn * 36),
            codex_call("c", cmd="x"),
        ]
        return of(CallStarted, read(write(tmp_path / thread, *rows)))[0].key

    assert keys("parent", "1") == keys("fork", "1") != keys("other", "2")
