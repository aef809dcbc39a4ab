"""Writes the records of each agent, and reads logs to their end."""

import json
import sqlite3
from pathlib import Path

from supervisor.agents import Log, open_log
from supervisor.events import CallFinished, CallStarted, Prompted

SAMPLES = Path(__file__).parent / "samples"
TIME = "2026-03-01T10:00:00.000Z"


def write(path, *rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
    return path


def drain(source, final=False):
    events = source.read(final)
    while source.behind:
        events += source.read(final)
    return events


def read(log):
    return drain(open_log(log if isinstance(log, Log) else Log(log)), final=True)


def of(kind, events):
    return [event for event in events if isinstance(event, kind)]


def results(events):
    """Of the shell calls."""
    return [(e.call_id, e.status, e.exit_code, e.output) for e in of(CallFinished, events) if e.action == "shell"]


def prompts(events):
    return [event.text for event in of(Prompted, events)]


def counted(events):
    return [event.call_id for event in of(CallStarted, events) if event.counted]


class Claude:
    def __init__(self, session="s1", cwd="/p", **common):
        self.common, self.rows = {"sessionId": session, "cwd": cwd, "timestamp": TIME, **common}, 0

    def row(self, kind, **fields):
        self.rows += 1
        return {"type": kind, "uuid": f"{self.common['sessionId']}-{self.rows}", **self.common, **fields}

    def user(self, content, **fields):
        return self.row("user", message={"role": "user", "content": content}, **fields)

    def assistant(self, *blocks, **message):
        return self.row("assistant", message={"role": "assistant", "content": list(blocks), **message})

    def call(self, call_id, tool="Bash", **arguments):
        return self.assistant({"type": "tool_use", "id": call_id, "name": tool, "input": arguments})

    def result(self, call_id, text, error=False, **fields):
        return self.user(
            [{"type": "tool_result", "tool_use_id": call_id, "content": text, "is_error": error}], **fields
        )


def codex(kind, **payload):
    return {"timestamp": TIME, "type": kind, "payload": payload}


def codex_meta(thread="t1", cwd="/p", **more):
    return codex("session_meta", id=thread, cwd=str(cwd), **more)


def codex_call(call_id, name="exec_command", **arguments):
    return codex("response_item", type="function_call", call_id=call_id, name=name, arguments=json.dumps(arguments))


def codex_custom(call_id, name, text):
    return codex("response_item", type="custom_tool_call", call_id=call_id, name=name, input=text)


def codex_output(call_id, output):
    return codex("response_item", type="function_call_output", call_id=call_id, output=output)


class OpenCodeStore:
    def __init__(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        self.path, self.database = path, sqlite3.connect(path, isolation_level=None)
        self.database.executescript(
            """PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;
            CREATE TABLE session (id PRIMARY KEY, parent_id, directory, version, time_created, time_updated);
            CREATE TABLE message (id PRIMARY KEY, session_id, time_created, time_updated, data);
            CREATE TABLE part (id PRIMARY KEY, message_id, session_id, time_created, time_updated, data);"""
        )

    def session(self, name, directory="/p", parent=None, at=1_772_000_000_000):
        self.database.execute("INSERT INTO session VALUES (?, ?, ?, '1', ?, ?)", (name, parent, str(directory), at, at))

    def message(self, session, name, **data):
        self.database.execute("INSERT INTO message VALUES (?, ?, 0, 0, ?)", (name, session, json.dumps(data)))

    def part(self, session, message, name, **data):
        self.database.execute(
            "INSERT INTO part VALUES (?, ?, ?, 0, 0, ?) ON CONFLICT (id) DO UPDATE SET data = excluded.data",
            (name, message, session, json.dumps(data)),
        )
