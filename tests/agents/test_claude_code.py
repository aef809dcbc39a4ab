import os

import pytest

from supervisor.events import CallFinished, CallStarted, Edit, TurnEnded, Used
from tests.agents.logs import SAMPLES, Claude, counted, of, prompts, read, results, write


@pytest.fixture
def log(tmp_path):
    return lambda *rows: read(write(tmp_path / "s1.jsonl", *rows))


def notice(task, path, state="failed", summary="failed with exit code 3"):
    return (
        f"<task-notification>\n<task-id>{task}</task-id>\n<output-file>{path}</output-file>\n"
        f'<status>{state}</status>\n<summary>Background command "exit code 9" {summary}</summary>\n</task-notification>'
    )


def in_background(claude):
    sent = claude.result("c", "Command running in background with ID: b1.", toolUseResult={"backgroundTaskId": "b1"})
    return [claude.call("c", command="pytest"), sent]


@pytest.mark.parametrize(
    ("text", "error", "fields", "expected"),
    [
        ("3 passed", False, {}, ("ok", 0, "3 passed")),
        ("(Bash completed with no output)", False, {"toolUseResult": {"exitMeaning": "no_match"}}, ("ok", 1, "")),
        ("Exit code 2\nboom", True, {}, ("error", 2, "boom")),
        ("an old version's failure", True, {}, ("error", 1, "an old version's failure")),
        ("Exit code 1\nPermission to use x", True, {}, ("error", 1, "Permission to use x")),
        ("No", True, {"toolDenialKind": "permission-rule"}, ("denied", None, "No")),
        ("The user doesn't want to go on", True, {}, ("denied", None, "The user doesn't want to go on")),
        (
            "<tool_use_error>Cancelled: parallel</tool_use_error>",
            True,
            {},
            ("interrupted", None, "Cancelled: parallel"),
        ),
        ("Exit code 143\nCommand timed out after 2m", True, {}, ("interrupted", 143, "Command timed out after 2m")),
        ("..", False, {"toolUseResult": {"interrupted": True}}, ("interrupted", None, "..")),
    ],
)
def test_how_a_command_ended(log, text, error, fields, expected):
    claude = Claude()

    assert results(log(claude.call("c", command="x"), claude.result("c", text, error, **fields))) == [("c", *expected)]


def test_only_a_persons_words_are_prompts(log):
    claude = Claude()

    events = log(
        claude.user("<system-reminder>Be brief</system-reminder>\n<div> is misplaced"),
        claude.user("<command-name>/compact</command-name>"),
        claude.user("Stop hook feedback:\nkeep going"),
        claude.user("A skill's text", isMeta=True),
        claude.user("So far…", isCompactSummary=True),
        claude.user([{"type": "text", "text": "[Request interrupted by user]"}]),
        claude.user(notice("b9", "/nowhere")),
        claude.user("Look for the bug", isSidechain=True),
        claude.row("queue-operation", operation="enqueue", content="Use integers"),
        claude.row("attachment", attachment={"type": "queued_command", "prompt": "Use integers"}),
    )

    assert prompts(events) == ["<div> is misplaced", "Use integers"]


def test_a_result_written_before_its_call_is_kept(log):
    claude = Claude()

    events = log(claude.result("c", "Exit code 1\nno", error=True), claude.call("c", command="x"))

    assert results(events) == [("c", "error", 1, "no")]


def test_a_background_command_ends_with_its_notice_and_the_output_in_its_file(log, tmp_path):
    claude, output = Claude(), tmp_path / "claude-501/project/tasks/b1.output"
    output.parent.mkdir(parents=True)
    output.write_text("1 failed")
    assert results(log(*in_background(claude))) == []

    events = log(claude.row("queue-operation", content=notice("b1", output)), claude.user(notice("b1", output)))

    assert results(events) == [("c", "error", 3, "1 failed")]


@pytest.mark.parametrize("kind", ["elsewhere", "link", "pipe"])
def test_a_notice_cannot_make_us_read_another_file(log, tmp_path, kind):
    claude, secret, output = Claude(), tmp_path / "secret", tmp_path / "claude-501/tasks/b1.output"
    secret.write_text("key")
    output.parent.mkdir(parents=True)
    if kind == "link":
        output.symlink_to(secret)
    else:
        os.mkfifo(output)

    events = log(*in_background(claude), claude.user(notice("b1", secret if kind == "elsewhere" else output)))

    assert results(events) == [("c", "error", 3, "")]
    assert of(CallFinished, events)[0].cut


def test_polls_bring_a_background_commands_result(log):
    claude = Claude()

    def poll(name, **details):
        return [claude.call(name, "BashOutput"), claude.result(name, "", toolUseResult={"shellId": "b1", **details})]

    events = log(
        *in_background(claude),
        *poll("p1", status="running", stdout="collecting"),
        *poll("p2", status="failed", exitCode=1, stdout="1 failed"),
    )

    assert results(events) == [("c", "error", 1, "collecting\n1 failed\n")]


def test_spilled_output_is_read_from_beside_the_log(log, tmp_path):
    claude, spilled = Claude(), tmp_path / "s1/tool-results/a.txt"
    spilled.parent.mkdir(parents=True)
    spilled.write_text("." * 50_000 + "1 failed")
    text = "<persisted-output>\nFull output saved to: /old/home/s1/tool-results/a.txt\n\nPreview…"

    events = log(claude.call("c", command="pytest | cat"), claude.result("c", text))

    assert results(events) == [("c", "ok", 0, spilled.read_text())]


def test_a_subagents_edit_has_the_parents_session_and_a_diff_from_its_arguments(log):
    claude = Claude(isSidechain=True, agentId="a1")
    edit = claude.call("e", "Edit", file_path="/p/a.py", old_string="a\nb\nc", new_string="a\nB\nc")

    (result,) = of(CallFinished, log(edit, claude.result("e", "Updated")))

    assert (result.session, result.subagent, result.output) == ("s1", "a1", "")
    assert result.edits == (Edit("/p/a.py", "modify", "@@\n a\n-b\n+B\n c\n"),)


def test_a_response_in_several_rows_is_used_once_with_its_last_figures(log):
    claude = Claude()
    rows = [
        claude.assistant({"type": "text", "text": "…"}, id="m", stop_reason=None, usage={"output_tokens": n})
        for n in (1, 80)
    ]

    events = log(*rows, claude.row("system", subtype="turn_duration"))

    assert [used.output for used in of(Used, events)] == [80]
    assert isinstance(events[-1], TurnEnded)


def test_a_fork_repeats_its_parents_keys(tmp_path):
    parent = read(SAMPLES / "claude-code.jsonl")
    rows = (SAMPLES / "claude-code.jsonl").read_text().replace(parent[0].session, "fork").splitlines(keepends=True)
    (tmp_path / "fork.jsonl").write_text("".join(row for row in rows if '"call-started"' not in row))

    fork = read(tmp_path / "fork.jsonl")

    assert {event.key for event in fork} - {event.key for event in parent} == {fork[0].key}


def test_two_sessions_that_reuse_call_ids_share_no_key(tmp_path):
    one, two = (
        read(write(tmp_path / f"{name}.jsonl", claude.call("c", command="x"), claude.result("c", "")))
        for name, claude in {"one": Claude("one"), "two": Claude("two")}.items()
    )

    assert counted(one) == counted(two) == ["c"]
    assert not {event.key for event in one} & {event.key for event in two}


def test_a_new_description_does_not_make_a_new_command(log):
    claude = Claude()
    calls = [("a", "make", "Build"), ("b", "make", "Build again"), ("c", "make all", "Build")]

    a, b, c = of(CallStarted, log(*(claude.call(name, command=text, description=why) for name, text, why in calls)))

    assert a.digest == b.digest != c.digest
