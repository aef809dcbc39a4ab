"""An engine that is upgraded in mid-session goes on from where the release before stood in each log."""

import base64
import json
from pathlib import Path

import msgspec
import pytest

from supervisor.agents import Log, open_log
from tests.agents.logs import SAMPLES, drain

# Format 1's position after the first half of each sample's lines. Like the archive, it is never made again.
RELEASED = json.loads(Path(__file__).with_name("format-1-positions.json").read_text())


@pytest.mark.parametrize("name", RELEASED)
def test_reading_goes_on_from_a_position_of_format_1(tmp_path, name):
    lines, path = (SAMPLES / name).read_bytes().splitlines(keepends=True), tmp_path / name
    path.write_bytes(b"".join(lines[: len(lines) // 2]))
    ours = open_log(Log(path))
    drain(ours)
    released = base64.b64decode(RELEASED[name])
    agent, offset, _, reader = msgspec.msgpack.decode(released[1:])
    # Only these depend on where the file lies: its fingerprint, and for aider its session and path.
    _, _, fingerprint, here = msgspec.msgpack.decode(ours.position()[1:])
    if agent == "aider":
        reader |= {field: here[field] for field in ("session", "log")}
    resumed = open_log(Log(path), released[:1] + msgspec.msgpack.encode([agent, offset, fingerprint, reader]))

    with path.open("ab") as file:
        file.writelines(lines[len(lines) // 2 :])
    rest = drain(ours, final=True)
    assert rest
    assert drain(resumed, final=True) == rest
