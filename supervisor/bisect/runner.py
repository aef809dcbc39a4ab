"""Runs the check once in the scratch copy, and reads its output as any other check's."""

import glob
import os
import select
import shutil
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from supervisor import checks
from supervisor.bisect import confine, leftovers
from supervisor.bisect.case import Case
from supervisor.bisect.command import Command
from supervisor.bisect.isolation import confined
from supervisor.bisect.scratch import ENVIRONMENTS, Scratch, Swaps
from supervisor.errors import Refused
from supervisor.events import Check
from supervisor.text import duration, one_line

KEPT = 512 * 1024  # of the output's head, and of its tail
# These would install into the copy, or hand the work to a daemon that knows only the real tree.
_SETTINGS = {
    "UV_NO_SYNC": "1",
    "NX_DAEMON": "false",
    "TURBO_DAEMON": "false",
    "npm_config_update_notifier": "false",
    "pnpm_config_verify_deps_before_run": "false",
}
_DROPPED = ("PYTHONPYCACHEPREFIX", "OLDPWD", "BASH_ENV", "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


class Run(NamedTuple):
    check: Check
    output: str
    seconds: float


class Runner:
    def __init__(self, case: Case, scratch: Scratch, tick: Callable[[], None]) -> None:
        self._case, self._scratch, self._tick = case, scratch, tick
        self._environment = _environment(scratch)

    def run(self, command: Command, swaps: Swaps, limit: float, *, naming: bool) -> Run:
        """`naming` has pytest name each test that passed, also under a task such as `make test`."""
        scratch, moved = self._scratch, self._scratch.relocation.in_text
        scratch.show(swaps)
        environment = self._environment | {"PWD": moved(command.folder)}
        if naming:
            environment["PYTEST_ADDOPTS"] = f"{environment.get('PYTEST_ADDOPTS', '')} -rpfE"
        shell = [shutil.which("bash") or "/bin/sh", "-c", moved(command.line)]
        began = time.monotonic()
        data, code = self._output(
            confined(scratch.isolation, scratch.plan_file, environment["PWD"], shell), environment, limit
        )
        seconds = time.monotonic() - began
        output = data.decode(errors="replace").replace(scratch.seen_at, scratch.root)
        if code == confine.FAILED and output.startswith(confine.COMPLAINT):
            raise Refused(one_line(output))
        return Run(self._judged(command, output, code, seconds), output, seconds)

    def _judged(self, command: Command, output: str, code: int | None, seconds: float) -> Check:
        case = self._case
        blank = Check(case.check.kind, "unknown", case.check.tool, case.check.command)
        if code is None:
            return replace(blank, summary=f"stopped after {duration(seconds)}")
        line, cut = " ".join(command.words), len(output) >= 2 * KEPT
        for configured in (case.configured, {str(case.check.kind): line}):
            deeds = checks.judge(line, command.folder, case.root, configured, output, code, cut)
            if found := [deed for deed in deeds if isinstance(deed, Check)]:
                return next((check for check in found if check.kind == case.check.kind), found[-1])
        return blank

    def _output(self, words: list[str], environment: dict[str, str], limit: float) -> tuple[bytes, int | None]:
        """The exit code is None after a time-out."""
        output, deadline = bytearray(), time.monotonic() + limit
        with subprocess.Popen(
            words,
            env=environment,
            cwd="/",
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        ) as child:
            assert child.stdout
            pipes = [child.stdout.fileno()]
            try:
                while time.monotonic() < deadline:
                    self._tick()
                    ended = child.poll() is not None
                    if select.select(pipes, [], [], 0 if ended else 0.05 if pipes else 0.002)[0]:
                        output += (data := os.read(pipes[0], 65536))
                        del output[KEPT:-KEPT]
                        pipes = pipes if data else []
                        if ended:
                            self._end_all(child)  # or a server that it left could write for ever
                    elif ended:
                        return bytes(output), child.returncode if child.returncode >= 0 else 128 - child.returncode
                return bytes(output), None
            finally:
                self._end_all(child)

    def _end_all(self, child: "subprocess.Popen[bytes]") -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
        child.wait()
        if leftovers.ON_LINUX:
            leftovers.end_children()
        else:
            leftovers.end_marked(self._scratch.folder)


def _environment(scratch: Scratch) -> dict[str, str]:
    moved = scratch.relocation.in_text
    found = {name: moved(value) for name, value in os.environ.items() if name not in _DROPPED} | _SETTINGS
    found |= {leftovers.MARK: scratch.folder, "TMPDIR": os.path.join(scratch.folder, "tmp")}
    os.mkdir(found["TMPDIR"])
    if scratch.isolation == "namespace":
        found["UV_OFFLINE"] = "1"
    elif folders := _installed_from_tree(scratch.root):
        found["PYTHONPATH"] = ":".join(filter(None, [found.get("PYTHONPATH"), *map(moved, folders)]))
    # In a folder that the real tree shares, the real tree's next build would take ours for its own.
    if _cargo_builds_elsewhere(scratch.root):
        found["CARGO_TARGET_DIR"] = found["CARGO_BUILD_BUILD_DIR"] = os.path.join(scratch.folder, "target")
    return found


def _installed_from_tree(root: str) -> list[str]:
    """Editable installs in an environment that lies outside the tree, and so is not copied."""
    folders = []
    for prefix in filter(None, map(os.environ.get, ENVIRONMENTS)):
        for name in glob.glob(f"{glob.escape(prefix)}/lib/python*/site-packages/*.pth"):
            with suppress(OSError, UnicodeError), open(name) as file:
                folders += [line for line in file.read().splitlines() if f"{line}/".startswith(f"{root}/")]
    return folders


def _cargo_builds_elsewhere(root: str) -> bool:
    if any(os.environ.get(name) for name in ("CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR")):
        return True
    folders = [f"{folder}/.cargo" for folder in (root, *Path(root).parents)]
    for folder in (os.environ.get("CARGO_HOME") or os.path.expanduser("~/.cargo"), *folders):
        with suppress(OSError), open(f"{folder}/config.toml", "rb") as file:
            if any(line.lstrip().startswith((b"target-dir", b"build-dir")) for line in file):
                return True
    return os.path.islink(f"{root}/target")
