"""An exported trajectory reads as its agent's own log does."""

import json

from supervisor.events import CallFinished, Used
from tests.agents.logs import of, prompts, read, results, write


def exported(folder, agent, *steps, **more):
    document = {"schema_version": "ATIF-v1.7", "session_id": "s", "agent": {"name": agent}, "steps": steps, **more}
    return read(write(folder / "run.json", document))


def step(call_id, tool, arguments, content, result=None, **more):
    call = {"tool_call_id": call_id, "function_name": tool, "arguments": arguments}
    observation = {"results": [{"source_call_id": call_id, "content": content, "extra": result}]}
    return {"source": "agent", "message": "", "tool_calls": [call], "observation": observation, **more}


def script(call_id, code, *printed):
    header = "Script completed\nWall time 1 seconds\nOutput:\n"
    return step(call_id, "exec", {"input": code}, "\n".join([header, *map(json.dumps, printed)]))


def test_each_command_and_patch_in_a_codex_script_has_its_result(tmp_path):
    both = 'text(await tools.exec_command({cmd: "ruff check"})); text(await tools.exec_command({cmd: "pytest"}));'
    patch = json.dumps("*** Begin Patch\n*** Add File: a.py\n+a = 1\n*** End Patch")
    events = exported(
        tmp_path,
        "codex",
        {"source": "user", "message": "<environment_context>\n<cwd>/p</cwd>\n</environment_context>"},
        {"source": "user", "message": "Fix it"},
        script("a", both, {"exit_code": 0, "output": "fine"}, {"exit_code": 1, "output": "1 failed"}),
        script("b", f"await tools.apply_patch({patch});"),
    )
    assert (events[0].agent, prompts(events)) == ("atif", ["Fix it"])
    assert results(events) == [("a", "ok", 0, "fine"), ("a", "error", 1, "1 failed")]
    assert [edit.path for call in of(CallFinished, events) for edit in call.edits] == ["a.py"]


def test_classic_codex_keeps_its_exit_codes_through_a_poll_and_in_metadata(tmp_path):
    details = {"tool_call_details": {"c": {"metadata": {"exit_code": 3}}}}
    events = exported(
        tmp_path,
        "codex",
        step("a", "exec_command", {"cmd": "pytest"}, "Chunk ID: 1\nProcess running with session ID 7\nOutput:\nF"),
        step("b", "write_stdin", {"session_id": 7}, "Chunk ID: 2\nProcess exited with code 1\nOutput:\n."),
        step("c", "shell", {"command": ["bash", "-lc", "make"]}, "no rule", extra=details),
    )
    assert results(events) == [("a", "error", 1, "F."), ("c", "error", 3, "no rule")]


def test_a_subagent_s_calls_count_and_its_instructions_are_no_task(tmp_path):
    steps = [{"source": "user", "message": "Look"}, step("a", "shell", {"command": "ls"}, "Exit code: 0\nOutput:\nb")]
    events = exported(tmp_path, "codex", subagent_trajectories=[{"trajectory_id": "child", "steps": steps}])
    assert (prompts(events), [call.subagent for call in of(CallFinished, events)]) == ([], ["child"])


def test_claude_code_s_results_are_read_without_what_the_export_adds(tmp_path):
    def kept(text, failed):
        return {"tool_result_metadata": {"raw_tool_result": {"content": text, "is_error": failed}}}

    cache = {"cache_creation_input_tokens": 30, "cache_creation": {"ephemeral_1h_input_tokens": 20}}
    metrics = {"prompt_tokens": 100, "cached_tokens": 60, "completion_tokens": 5, "extra": cache}
    events = exported(
        tmp_path,
        "claude-code",
        {"source": "user", "message": "Look", "extra": {"is_sidechain": True}},
        step("a", "Bash", {"command": "ls"}, "b\n\n[stdout]\nb", kept("b", False), metrics=metrics),
        step("b", "Bash", {"command": "rm b"}, "[error]", kept("PreToolUse:Bash hook error", True)),
        step("c", "Bash", {"command": "make"}, "no word of how it ended"),
    )
    assert prompts(events) == []
    assert [result[1:3] for result in results(events)] == [("ok", 0), ("denied", None), ("unknown", None)]
    assert (results(events)[0][3], of(Used, events)[0].tokens) == ("b", (10, 5, 60, 30, 20))
