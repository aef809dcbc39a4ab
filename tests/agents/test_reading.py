"""What holds for a log of any agent."""

import json
import os
import random
import sys
import tracemalloc

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from supervisor.agents import Log, lines, open_log
from supervisor.errors import BadInput
from supervisor.events import AnyEvent, CallFinished, SessionStarted, Unread, Used
from tests.agents.logs import SAMPLES, Claude, counted, drain, of, prompts, read, write

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

WITH_OUTPUT = ["claude-code.jsonl", "codex.jsonl", "codex-classic.jsonl", "gemini-cli.jsonl", "copilot-cli.jsonl"]
WITH_OUTPUT += ["pi.jsonl", "qwen-code.jsonl"]
OF_LINES = [*WITH_OUTPUT, "aider.md"]


def copy(name, folder):
    path = folder / name
    path.write_bytes((SAMPLES / name).read_bytes())
    return path


@pytest.mark.parametrize("name", [*WITH_OUTPUT, "opencode.json"])
def test_each_agent_tells_the_same_story(name):
    source = open_log(Log(SAMPLES / name))
    events = drain(source, final=True)

    assert source.log.agent == name.partition(".")[0].removesuffix("-classic")
    assert isinstance(events[0], SessionStarted)
    assert {event.session for event in events} == {source.log.session}
    assert len(prompts(events)) == 1
    assert len(counted(events)) == 8
    assert len(of(Used, events)) == 9
    assert not of(Unread, events)
    assert len({event.key for event in events}) == len(events)
    runs = [call for call in of(CallFinished, events) if call.command == "pytest -q"]
    assert [(run.status, run.exit_code) for run in runs] == [("ok", 0)] + [("error", 1)] * 3
    assert all(run.output.startswith((".", "F")) and run.output.rstrip().endswith("s") for run in runs)
    edits = [edit for call in of(CallFinished, events) for edit in call.edits]
    assert [edit.path.endswith("shop/cart.py") and edit.diff.startswith("@@ -") for edit in edits] == [True] * 3


@pytest.mark.parametrize("name", [*OF_LINES, "opencode.json"])
@settings(max_examples=15)
@given(cuts=st.lists(st.floats(0, 1), max_size=30), restarts=st.booleans())
def test_splitting_a_log_at_any_byte_gives_the_same_events(name, tmp_path_factory, cuts, restarts):
    path = copy(name, tmp_path_factory.mktemp("log"))
    data, whole = path.read_bytes(), read(path)
    path.unlink()
    source, events, written = open_log(Log(path)), [], 0

    for end in [*sorted(int(cut * len(data)) for cut in cuts), len(data)]:
        with path.open("ab") as file:
            written += file.write(data[written:end])
        events += drain(source)
        if restarts:
            source = open_log(Log(path), source.position())

    assert events + drain(source, final=True) == whole


@pytest.mark.parametrize("name", OF_LINES)
def test_restarting_after_every_line_gives_the_same_events_from_a_small_position(name, tmp_path):
    path = copy(name, tmp_path)
    rows, whole = path.read_bytes().splitlines(keepends=True), read(path)
    path.unlink()
    events, position = [], None

    for row in rows:
        with path.open("ab") as file:
            file.write(row)
        source = open_log(Log(path), position)
        events += drain(source)
        position = source.position()
        assert len(position) < 3000

    assert events + drain(open_log(Log(path), position), final=True) == whole


@pytest.mark.parametrize("name", [*OF_LINES, "opencode.json"])
@pytest.mark.parametrize(
    "change",
    [
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: b"\xef\xbb\xbf\r\n" + data,
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\n" + data.replace(b"\n", b"\n\n"),
        lambda data: data.rstrip(b"\n"),
    ],
    ids=["bom", "bom-alone", "crlf", "blank-lines", "no-last-newline"],
)
def test_the_way_a_file_was_saved_changes_nothing(name, change, tmp_path):
    path = copy(name, tmp_path)
    whole = read(path)
    path.write_bytes(change(path.read_bytes()))

    assert read(path) == whole


@pytest.mark.parametrize("name", [*WITH_OUTPUT, "opencode.json"])
def test_fields_of_the_wrong_type_never_crash_or_reach_the_journal(name, tmp_path):
    chance, text = random.Random(name), (SAMPLES / name).read_text()
    rows = [json.loads(text)] if name.endswith(".json") else [json.loads(line) for line in text.splitlines()]
    odd = [None, True, -1, 1e300, 10**30, "", "x", "\ud83d", [], [1], [[]], {}, {"type": []}]

    def spoiled(value):
        if chance.random() < 0.04:
            return chance.choice(odd)
        if isinstance(value, dict):
            return {field: spoiled(inner) for field, inner in value.items() if chance.random() > 0.01}
        return [spoiled(inner) for inner in value] if isinstance(value, list) else value

    understood = 0
    for attempt in range(40):
        source = open_log(Log(write(tmp_path / f"{attempt}.jsonl", *map(spoiled, rows))))
        try:
            events = drain(source, final=True)
        except BadInput:
            continue
        understood += 1
        assert msgspec.json.decode(msgspec.json.encode(events), type=list[AnyEvent]) == events
        assert drain(open_log(source.log, source.position())) == []
    assert understood > 20


def test_a_log_that_is_missing_empty_or_half_written_waits(tmp_path):
    path, line = tmp_path / "later" / "log.jsonl", json.dumps(Claude().user("Fix it"))
    source = open_log(Log(path))
    assert (source.read(), source.behind) == ([], 0)
    write(path)
    assert (source.read(), source.behind) == ([], 0)
    path.write_text(line)
    assert (source.read(), source.behind) == ([], 0)

    path.write_text(line + "\n")

    assert source.behind
    assert prompts(source.read()) == ["Fix it"]
    assert (source.log.agent, source.log.session) == ("claude-code", "s1")


def test_broken_unknown_and_oversized_records_are_counted_once_and_skipped(tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "LONGEST", 1000)
    claude, path = Claude(), tmp_path / "log.jsonl"
    path.write_bytes(b'{"type": "us\n\xff\x00garbage\n' + b"[" * 5000 + b"\n")
    write(path, claude.user("One"), claude.row("hologram"), claude.user("x" * 3_000_000), claude.user("Two"))

    events = read(path)

    assert isinstance(events[0], SessionStarted)
    assert prompts(events) == ["One", "Two"]
    unread = [(event.reason, event.record_type) for event in of(Unread, events)]
    assert unread == [("broken", "")] * 3 + [("unknown", "hologram"), ("oversized", "")]
    assert len({event.key for event in events}) == len(events)
    assert read(path) == events


def test_half_an_emoji_and_two_records_on_one_line_are_read(tmp_path):
    claude, path = Claude(), tmp_path / "log.jsonl"
    rows = [claude.user("Cut \ud83d", score=float("nan")), claude.user("Two"), claude.user("Three")]
    path.write_text("{}\n{}{}\n".format(*map(json.dumps, rows)))

    assert prompts(read(path)) == ["Cut ?", "Two", "Three"]


@pytest.mark.parametrize("how", ["truncated", "replaced", "overwritten"])
def test_a_log_that_is_written_anew_is_read_again_with_the_same_keys(how, tmp_path):
    claude = Claude()
    first, second = claude.user("One"), claude.user("Two")
    path = write(tmp_path / "log.jsonl", first, second)
    source = open_log(Log(path))
    known = {event.key for event in drain(source)}

    rows = [first, claude.user("3")] if how == "truncated" else [first, claude.user("3"), second, second]
    fresh = write(tmp_path / "fresh", *rows)
    if how == "replaced":
        fresh.replace(path)
    else:
        path.write_bytes(fresh.read_bytes())

    assert prompts([event for event in drain(source) if event.key not in known]) == ["3"]


@pytest.mark.parametrize("position", [b"\x00nonsense", b"\xff", b"\x00"])
def test_a_position_that_cannot_be_used_means_the_start(position):
    log = Log(SAMPLES / "codex.jsonl")

    assert drain(open_log(log, position), final=True) == read(log)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"# Notes\n\nNothing here.\n", "is not an agent log"),
        (b'{"name": "shop"}\n', "is not an agent log"),
        (b'{\n  "name": "shop"\n}\n', "is not an agent log"),
        (b'{\n  "sessionId": "cut', "is not valid JSON"),
        (b"", "is empty"),
        (json.dumps(Claude().user("Hi")).encode("utf-16"), "UTF-16"),
        (json.dumps(Claude().user("Hi")).encode("utf-16-be"), "UTF-16"),
        (b"\x28\xb5\x2f\xfd" + b"\xff" * 40, "damaged zstd"),
        (b"SQLite format 3\0" + b"\xff" * 200, "OpenCode store"),
    ],
)
def test_a_file_that_is_no_log_is_refused_with_the_cause(content, cause, tmp_path):
    (tmp_path / "file").write_bytes(content)
    source = open_log(Log(tmp_path / "file"))

    with pytest.raises(BadInput, match=cause):
        source.read(final=True)
    assert source.behind == 0


def test_a_folder_a_pipe_and_a_missing_file_are_refused_without_hanging(tmp_path):
    os.mkfifo(tmp_path / "pipe")

    for name, cause in [(".", "is a folder"), ("pipe", "not a regular file"), ("gone", "does not exist")]:
        with pytest.raises(BadInput, match=cause):
            read(tmp_path / name)


@pytest.mark.parametrize("compressed", [False, True])
def test_a_long_log_streams_in_stretches_and_resumes_from_any(compressed, tmp_path):
    claude, path = Claude(), tmp_path / "log.jsonl"
    for n in range(600):
        write(path, claude.call(f"c{n}", command="make"), claude.result(f"c{n}", "line\n" * 4000))
    if compressed:
        path.write_bytes(zstd.compress(path.read_bytes()))
    source, calls = open_log(Log(path)), []

    tracemalloc.start()
    while source.behind:
        calls += counted(source.read())
        if len(calls) < 100:
            source = open_log(Log(path), source.position())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert calls == [f"c{n}" for n in range(600)]
    assert peak < 7_000_000  # the log's text is over 14 MB
