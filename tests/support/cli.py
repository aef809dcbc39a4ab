"""The real command line, in a real process."""

import json
import queue
import subprocess
import sys
import threading
import time

COMMAND = [sys.executable, "-m", "supervisor"]


def supervisor(folder, *words, status=0, **options):
    options = {"stdin": subprocess.DEVNULL, **options}
    done = subprocess.run([*COMMAND, *map(str, words)], cwd=folder, capture_output=True, text=True, **options)
    assert "Traceback" not in done.stderr or "run" in words, done.stderr
    assert status is None or done.returncode == status, done.stdout + done.stderr
    return done


def as_json(folder, *words, **options):
    return json.loads(supervisor(folder, *words, "--json", **options).stdout)


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.02)
    return value


def decisions(root):
    """The actions in decisions.log."""
    path = root / ".kiro/refactor/decisions.log"
    return [line.partition(" - ")[2] for line in path.read_text().splitlines()] if path.exists() else []


class Headless:
    """`supervisor watch --headless`, from its `ready` line on."""

    def __init__(self, folder, *words):
        self.process = subprocess.Popen(
            [*COMMAND, "watch", "--headless", *map(str, words)], cwd=folder, stdout=subprocess.PIPE, text=True
        )
        self.seen, self._lines = [], queue.SimpleQueue()
        threading.Thread(target=self._read, daemon=True).start()
        assert self._lines.get(timeout=60) == {"event": "ready"}

    def _read(self):
        with self.process.stdout:
            for line in self.process.stdout:
                self._lines.put(json.loads(line))
        self._lines.put(None)

    def wait_for(self, event, **fields):
        while record := self._lines.get(timeout=60):
            self.seen.append(record)
            if record.items() >= {"event": event, **fields}.items():
                return record
        raise AssertionError(f"it ended with no {event} {fields}: {self.seen[-5:]}")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait(60)
