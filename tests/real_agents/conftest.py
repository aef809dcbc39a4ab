"""One harness for every agent: a project with our hooks, a scripted model, and an empty environment."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from supervisor.agents.dialects import DIALECTS
from supervisor.events import StateReported
from supervisor.places import Places
from supervisor.records.journal import Journal
from tests.hooks.support import attended
from tests.real_agents.drivers import DRIVERS, installed
from tests.real_agents.model import Model
from tests.support.agent import SHOP, TASK
from tests.support.cli import as_json, decisions, supervisor, until
from tests.support.git import git, make_repo

FILES = {**SHOP, "pytest.ini": "[pytest]\npythonpath = .\n", ".gitignore": "__pycache__/\n.pytest_cache/\n"}
# An administrator's settings, which each agent reads whatever its home is.
MANAGED = [f"/etc/{name}" for name in ("claude-code", "codex", "gemini-cli", "qwen-code", "opencode", "kilo")]
MANAGED += [f"/Library/Application Support/{name}" for name in ("ClaudeCode", "GeminiCli", "QwenCode", "opencode")]


def without_managed_settings(command):
    """They could run other hooks, or name a real model."""
    folders = list(filter(os.path.isdir, MANAGED))
    if not folders:
        return command
    if not shutil.which("unshare"):
        pytest.skip(f"{folders[0]} cannot be hidden from the agent")
    hide = "".join(f"mount -t tmpfs none {folder} && " for folder in folders)
    return [shutil.which("unshare"), "--map-root-user", "--mount", "sh", "-c", f'{hide}exec "$@"', "sh", *command]


class Bench:
    def __init__(self, folder, home, driver, cleanup):
        self.root, self.model, self._cleanup = make_repo(folder / "shop", FILES), Model(), cleanup
        cleanup.callback(self.model.server_close)
        cleanup.callback(self.model.shutdown)
        self.driver, self.console = driver(self.root, home, self.model.url), folder / "console.txt"
        # Only the programs that a script needs are on the path.
        tools = folder / "bin"
        tools.mkdir()
        (tools / "node").symlink_to(installed("node-*/bin/node"))
        (tools / "pytest").symlink_to(Path(sys.executable).with_name("pytest"))
        self._environment = {
            "HOME": str(home),
            "TMPDIR": str(folder),
            "PATH": f"{tools}:/usr/bin:/bin",
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "DO_NOT_TRACK": "1",
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            # Any other request comes to the model too, which refuses it.
            "HTTPS_PROXY": self.model.url,
            "NO_PROXY": "127.0.0.1",
            **self.driver.prepare(),
        }
        self.hooks("install")

    def hooks(self, action, *flags, folder=None):
        supervisor(folder or self.root, "hooks", action, self.driver.agent, *flags, "--yes")

    def move_to_a_worktree(self):
        git(self.root, "worktree", "add", "-q", "../side")
        self.root = self.driver.root = self.root.with_name("side")

    def supervise(self):
        return self._cleanup.enter_context(attended(self.root))

    def remove_our_program(self):
        file = self.root / DIALECTS[self.driver.agent].file
        assert sys.executable in file.read_text()
        file.write_text(file.read_text().replace(sys.executable, str(self.root / "gone")))

    def start(self, *turns, prompt=TASK, folder=None):
        self.model.turns[:] = turns
        with self.console.open("a") as console:
            self.process = subprocess.Popen(
                without_managed_settings(self.driver.command(prompt)),
                cwd=folder or self.root,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=console,
                stderr=console,
                start_new_session=True,
            )
        self._cleanup.callback(self._end, self.process)

    def finish(self):
        return self.process.wait(90)

    def wait_for(self, decision):
        def logged():
            return any(line.startswith(decision) for line in decisions(self.root))

        until(lambda: logged() or self.process.poll() is not None, 120)
        assert logged(), self.console.read_text()

    @property
    def status(self):
        return as_json(self.root, "status", status=None)

    @property
    def states(self):
        """Each that the agent has reported."""
        with contextlib.closing(Journal(Places(self.root), read_only=True)) as journal:
            return [event.state for event in journal.events() if isinstance(event, StateReported)]

    @property
    def checkpoints(self):
        return as_json(self.root, "checkpoints")

    @property
    def cart(self):
        return (self.root / "shop/cart.py").read_text()

    @staticmethod
    def _end(process):
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@pytest.fixture(params=DRIVERS)
def bench(request, tmp_path, home):
    with contextlib.ExitStack() as cleanup:
        yield Bench(tmp_path, home, DRIVERS[request.param], cleanup)
