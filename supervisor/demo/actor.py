"""A scripted agent: it really edits files and runs tests, and logs them as Claude Code would."""

import json
import subprocess
import sys
import threading
import uuid
from datetime import UTC, datetime
from pathlib import Path

from supervisor.demo import project


class Stopped(Exception):
    pass


class Actor:
    def __init__(self, root: Path, log: Path, pause: float) -> None:
        self.root, self.log = root, log
        self.stopping = threading.Event()
        self._pause = pause
        self._session = str(uuid.uuid4())

    def think(self) -> None:
        if self.stopping.wait(self._pause):
            raise Stopped

    def prompt(self, text: str) -> None:
        self._row("user", {"content": text}, promptSource="typed")

    def say(self, text: str, *, last: bool = False) -> None:
        self.think()
        self._respond({"type": "text", "text": text}, "end_turn" if last else None)

    def read(self, name: str) -> None:
        self._result(self._call("Read", file_path=str(self.root / name)), (self.root / name).read_text())

    def write(self, name: str, text: str) -> None:
        path = self.root / name
        if path.exists():
            call = self._call("Edit", file_path=str(path), old_string=path.read_text(), new_string=text)
        else:
            call = self._call("Write", file_path=str(path), content=text)
        path.write_text(text)
        self._result(call, f"The file {path} has been updated.")

    def ask(self, question: str) -> None:
        """Nobody answers."""
        self.think()
        self._call("AskUserQuestion", questions=[{"question": question}])

    def pretend(self, command: str, pauses: int) -> None:
        """A command that changes nothing, and takes a while."""
        call = self._call("Bash", command=command)
        for _ in range(pauses):
            self.think()
        self._result(call, "")

    def test(self) -> bool:
        self.think()
        call = self._call("Bash", command=project.TEST_COMMAND)
        # -B: two edits within a second could otherwise run from stale bytecode.
        words = [sys.executable, "-B", "-E", "-m", "unittest"]
        done = subprocess.run(
            words, cwd=self.root, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
        )
        failed = done.returncode != 0
        self._result(call, (f"Exit code {done.returncode}\n" if failed else "") + done.stdout + done.stderr, failed)
        return not failed

    def _call(self, tool: str, **arguments: object) -> str:
        call = f"toolu_{uuid.uuid4().hex[:20]}"
        self._respond({"type": "tool_use", "id": call, "name": tool, "input": arguments}, "tool_use")
        return call

    def _respond(self, block: dict[str, object], stop_reason: str | None) -> None:
        self._row("assistant", {"id": f"msg_{uuid.uuid4().hex[:20]}", "content": [block], "stop_reason": stop_reason})

    def _result(self, call: str, text: str, failed: bool = False) -> None:
        self._row(
            "user", {"content": [{"type": "tool_result", "tool_use_id": call, "content": text, "is_error": failed}]}
        )

    def _row(self, role: str, message: dict[str, object], **more: object) -> None:
        row = {
            "type": role,
            "uuid": str(uuid.uuid4()),
            "sessionId": self._session,
            "cwd": str(self.root),
            "timestamp": datetime.now(UTC).isoformat().replace("+00:00", "Z"),
            "message": {"role": role, **message},
        }
        with self.log.open("a") as file:
            file.write(json.dumps(row | more) + "\n")
